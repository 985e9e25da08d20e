/*
 * This machine's IP addresses, and the lists of interfaces or subnets that users type. Any thread.
 */
#ifndef DCONN_NET_INTERFACES_H
#define DCONN_NET_INTERFACES_H

#include <net/if.h>

#include "net/socket.h"

#define INTERFACE_LIST_SIZE 256

struct interface {
	char name[IF_NAMESIZE];
	struct in6_addr ip;
};

/* An entry for each address that another machine could reach: up, not loopback, not link-local. */
struct interfaces {
	size_t count;
	struct interface *all; /* IPv4 first */
};

/* Empty if they cannot be read. The caller frees `all`. */
struct interfaces interfaces_read(void);
/*
 * The address to give a cluster that includes `host`: the one that faces it. If that is loopback,
 * as when this machine is that host, another one is better, if there is any.
 */
struct in6_addr interfaces_ip_for(const struct in6_addr *host);
/* NULL if no interface has this address. */
const struct interface *interfaces_find(const struct interfaces *interfaces,
					const struct in6_addr *ip);

/*
 * A list has names (ib0), patterns (ib*, 10.1.*), addresses and subnets (10.1.0.0/16), best first.
 * After a leading ^ it names what to avoid. This checks its form alone.
 */
bool interface_list_check(const char *list, struct dconn_error *error);
/* How well an interface suits a valid list: 0 if it does not, and else the higher the better. */
unsigned interface_list_rank(const char *list, const struct interface *interface);

#endif
