/*
 * The job's description, in PMIx's attributes. Each function adds one part to a list. Any
 * thread, once the tasks' bindings are known.
 */
#ifndef DCONN_AGENT_STORE_ATTRIBUTES_H
#define DCONN_AGENT_STORE_ATTRIBUTES_H

#include "agent/codec/info_list.h"
#include "job/layout.h"

/* These take the layout of any step of the family. */
void attributes_add_outline(struct info_list list, const char *step_name,
			    const struct layout *layout);
void attributes_add_hosts(struct info_list list, const struct layout *layout);
/* One PMIX_APP_INFO_ARRAY for each application. */
void attributes_add_apps(struct info_list list, const struct layout *layout);
/* Where a rank runs, with its own number first. */
void attributes_add_place(struct info_list list, const struct layout *layout, uint32_t rank);
/* The rest of its attributes. */
void attributes_add_numbers(struct info_list list, const struct layout *layout, uint32_t rank);

/* These are of this step. */
void attributes_add_session(struct info_list list);
/* With its outline. */
void attributes_add_job(struct info_list list);
/* The application of the node's first rank. */
void attributes_add_own_app(struct info_list list);
void attributes_add_node(struct info_list list, dconn_node node);
/* A local rank's binding and parent. libpmix's thread, since it may read the topology. */
void attributes_add_local(struct info_list list, uint32_t rank);
/* From which libpmix derives what it knows of other nodes. */
void attributes_add_maps(struct info_list list);

#endif
