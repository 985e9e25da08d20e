/* The steps of the family, by namespace. */
#ifndef DCONN_AGENT_PMIX_QUERIES_NAMESPACES_H
#define DCONN_AGENT_PMIX_QUERIES_NAMESPACES_H

#include "agent/codec/info_list.h"
#include "rpc/rpc.h"

/* Any thread. As rpc_call(), to the head of a namespace. An unknown one gives RPC_NOT_FOUND. */
void namespaces_ask(const char *nspace, const char *topic, struct writer *body, unsigned timeout_ms,
		    rpc_reply_fn *done, void *context);
/* From the reply to TOPIC_NAMESPACES, our own first. Only the wanted one, unless that is "". */
struct writer namespaces_list(struct reader steps, const char *wanted);
/* These two add the answer to a query, from such a list that is not empty. */
void namespaces_add_names(struct info_list list, struct reader steps);
void namespaces_add_details(struct info_list list, struct reader steps);

#endif
