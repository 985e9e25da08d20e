/*
 * Which ranks of the family are on which host. Since 5.0.7 libpmix asks this for
 * PMIx_Resolve_peers and PMIx_Resolve_nodes. By itself it knows no other step's peers.
 */
#ifndef DCONN_AGENT_PMIX_QUERIES_RESOLVE_H
#define DCONN_AGENT_PMIX_QUERIES_RESOLVE_H

#include "agent/codec/info_list.h"
#include "util/wire.h"

/* Older headers lack the keys, which a newer client may still send. */
#ifndef PMIX_QUERY_RESOLVE_PEERS
#define PMIX_QUERY_RESOLVE_PEERS "pmix.qry.peers"
#define PMIX_QUERY_RESOLVE_NODE "pmix.qry.node"
#endif

/* These add the answer for a list of namespaces, as texts. PMIX_ERR_NOT_FOUND if it is empty. */
pmix_status_t resolve_add_peers(struct info_list list, struct reader steps, const char *host);
pmix_status_t resolve_add_hosts(struct info_list list, struct reader steps);

#endif
