/* The table of processes, by which a debugger finds the ranks. Main thread. */
#ifndef DCONN_AGENT_PMIX_QUERIES_PROCESS_TABLE_H
#define DCONN_AGENT_PMIX_QUERIES_PROCESS_TABLE_H

#include "agent/codec/info_list.h"
#include "agent/core/agent.h"

/* Gives the head this node's rows. */
agent_service_fn process_table_serve;
/* Adds the head's rows as an array of pmix_proc_info_t, by rank. PMIX_ERR_NOT_FOUND for none. */
pmix_status_t process_table_add(struct info_list list, const char *key, const char *nspace,
				struct reader rows);

#endif
