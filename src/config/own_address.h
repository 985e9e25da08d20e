/* At which address a node offers itself to the others. Any thread. */
#ifndef DCONN_CONFIG_OWN_ADDRESS_H
#define DCONN_CONFIG_OWN_ADDRESS_H

#include "config/settings.h"

/* The agent tells its tasks the address that it prefers, for dconn check and dconn bench. */
#define NODE_ADDRESS_VARIABLE "SLURM_PMIX_NODE_ADDRESS"

/* A text is empty if there is no such address. */
struct own_address {
	struct endpoint_text address;   /* the one that faces the launcher, or DCONN_INTERFACE's */
	struct endpoint_text preferred; /* NodeAddr, which tcp tries before that */
	bool is_only;                   /* it is DCONN_INTERFACE's, and no other may be used */
};

/* For nodes that are all this machine. */
#define OWN_ADDRESS_LOOPBACK ((struct own_address){ .address.text = "127.0.0.1" })

/*
 * `node_address` is NodeAddr, and `facing` our end of a connection to the launcher. Either may be
 * NULL, and is ignored if it is loopback or not this node's. False if DCONN_INTERFACE matches
 * nothing; *own is then as without that setting.
 */
bool own_address_choose(struct own_address *own, const struct settings *settings,
			const char *node_address, const struct in6_addr *facing,
			struct dconn_error *error);
/* The same in a task of srun's, which has those two from its environment. */
bool own_address_of_task(struct own_address *own, const struct settings *settings,
			 struct dconn_error *error);

#endif
