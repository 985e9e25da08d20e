#include "address.h"

#include <errno.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <string.h>

#include "util/text.h"

static bool contains(const struct tcp_address *address, const struct in6_addr *ip)
{
	for (unsigned i = 0; i < address->count; i++)
		if (IN6_ARE_ADDR_EQUAL(&address->ips[i], ip))
			return true;
	return false;
}

static void add(struct tcp_address *address, const struct in6_addr *ip)
{
	if (address->count < TCP_MAX_IPS && !contains(address, ip))
		address->ips[address->count++] = *ip;
}

static void add_interfaces(struct tcp_address *address, const struct ifaddrs *all, bool loopback)
{
	struct endpoint endpoint;

	for (const struct ifaddrs *one = all; one; one = one->ifa_next)
		if (one->ifa_addr && (one->ifa_flags & IFF_UP) &&
		    endpoint_of(one->ifa_addr, &endpoint) &&
		    ip_is_loopback(&endpoint.ip) == loopback &&
		    !IN6_IS_ADDR_LINKLOCAL(&endpoint.ip))
			add(address, &endpoint.ip);
}

/* `text` may be NULL. */
static void add_text(struct tcp_address *address, const char *text)
{
	struct in6_addr ip;

	if (text && ip_parse(text, &ip))
		add(address, &ip);
}

bool tcp_address_gather(struct tcp_address *address, const struct dconn_host *host,
			struct dconn_error *error)
{
	struct ifaddrs *interfaces;

	add_text(address, host->address_only ? NULL : host->preferred_address);
	add_text(address, host->address);
	if (host->address_only)
		return true;
	if (getifaddrs(&interfaces) != 0)
		return error_set(error, "cannot list the interfaces: %s", strerror(errno));
	add_interfaces(address, interfaces, false);
	if (!address->count)
		add_interfaces(address, interfaces, true);
	freeifaddrs(interfaces);
	return address->count || error_set(error, "no interface is up");
}

size_t tcp_address_size(const struct tcp_address *address)
{
	return offsetof(struct tcp_address, ips) + address->count * sizeof(address->ips[0]);
}

/*
 * Skips an address that both nodes have, such as a container bridge's, since it would lead back
 * here. If the peer has no other address, it is on this machine.
 */
bool tcp_address_read(struct tcp_address *address, const uint8_t *bytes, size_t size,
		      const struct tcp_address *own)
{
	struct tcp_address sent = { 0 };

	if (size > sizeof(sent))
		return false;
	memcpy(&sent, bytes, size);
	if (!sent.count || tcp_address_size(&sent) != size)
		return false;
	*address = (struct tcp_address){ .port = sent.port };
	for (unsigned i = 0; i < sent.count; i++)
		if (!contains(own, &sent.ips[i]))
			add(address, &sent.ips[i]);
	if (!address->count)
		add(address, &sent.ips[0]);
	return true;
}
