/*
 * The groups that exist and have a member here. Groups with no member in common may have the same
 * name, so a group is known by its name and one of its ranks. Any thread.
 */
#ifndef DCONN_AGENT_PMIX_REQUESTS_GROUP_TABLE_H
#define DCONN_AGENT_PMIX_REQUESTS_GROUP_TABLE_H

#include "agent/codec/proc_list.h"

/* Copies both. */
void group_table_add(const char *name, const pmix_proc_t members[], size_t count);
/* Adds the group if this event announces one, which is how those made by invitation are known. */
void group_table_on_event(pmix_status_t code, const pmix_info_t info[], size_t count);
void group_table_remove(const char *name, uint32_t rank);
/* A copy of the members, sorted. Its `items` are NULL if there is no such group. */
struct proc_list group_table_find(const char *name, uint32_t rank);
/* Puts members in place of the names of this rank's groups. False if the list has none. */
bool group_table_expand(struct proc_list *procs, uint32_t rank);

#endif
