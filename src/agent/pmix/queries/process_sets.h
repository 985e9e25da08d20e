/* Process sets: if a step has several applications, each is one, "app://NUMBER". Any thread. */
#ifndef DCONN_AGENT_PMIX_QUERIES_PROCESS_SETS_H
#define DCONN_AGENT_PMIX_QUERIES_PROCESS_SETS_H

#include "agent/codec/info_list.h"

/* Each adds the answer to one query, under its key. */
void process_sets_add_count(struct info_list list);
void process_sets_add_names(struct info_list list);
pmix_status_t process_sets_add_members(struct info_list list, const char *name);

#endif
