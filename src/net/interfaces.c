#include "net/interfaces.h"

#include <fnmatch.h>
#include <ifaddrs.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "util/text.h"

/* Quotes too: an environment file may leave them in. */
#define SEPARATORS ",; \t\r\n\"'"
#define IP_BITS 128
#define V4_BITS 32
#define VALID "valid are auto, or a list of interfaces and subnets, such as ib0, ib* or 10.1.0.0/16"

struct subnet {
	struct in6_addr ip;
	uint32_t bits; /* of the 128 */
};

static bool is_reachable(const struct ifaddrs *entry, struct endpoint *endpoint)
{
	return entry->ifa_addr && (entry->ifa_flags & IFF_RUNNING) &&
	       endpoint_of(entry->ifa_addr, endpoint) && !ip_is_loopback(&endpoint->ip) &&
	       !IN6_IS_ADDR_LINKLOCAL(&endpoint->ip);
}

static void add_family(struct interfaces *interfaces, const struct ifaddrs *entries, int family)
{
	struct endpoint endpoint;

	for (const struct ifaddrs *entry = entries; entry; entry = entry->ifa_next) {
		if (is_reachable(entry, &endpoint) && entry->ifa_addr->sa_family == family) {
			struct interface *added = &interfaces->all[interfaces->count++];

			text_format(added->name, sizeof(added->name), "%s", entry->ifa_name);
			added->ip = endpoint.ip;
		}
	}
}

struct interfaces interfaces_read(void)
{
	struct interfaces interfaces = { 0 };
	struct ifaddrs *entries;
	size_t most = 1;

	if (getifaddrs(&entries) != 0)
		return interfaces;
	for (const struct ifaddrs *entry = entries; entry; entry = entry->ifa_next)
		most++;
	interfaces.all = calloc(most, sizeof(*interfaces.all));
	if (interfaces.all) {
		add_family(&interfaces, entries, AF_INET);
		add_family(&interfaces, entries, AF_INET6);
	}
	freeifaddrs(entries);
	return interfaces;
}

const struct interface *interfaces_find(const struct interfaces *interfaces,
					const struct in6_addr *ip)
{
	for (size_t i = 0; i < interfaces->count; i++)
		if (IN6_ARE_ADDR_EQUAL(&interfaces->all[i].ip, ip))
			return &interfaces->all[i];
	return NULL;
}

/* Subnets. */

static bool bit_of(const struct in6_addr *ip, uint32_t index)
{
	return ip->s6_addr[index / CHAR_BIT] & (0x80U >> index % CHAR_BIT);
}

/* A netmask such as 255.255.0.0. */
static bool parse_mask(const char *text, uint32_t *bits)
{
	struct in6_addr mask;

	if (!ip_parse(text, &mask) || !IN6_IS_ADDR_V4MAPPED(&mask))
		return false;
	*bits = 0;
	for (uint32_t i = 0; i < V4_BITS; i++)
		if (bit_of(&mask, IP_BITS - V4_BITS + i) && (*bits)++ != i)
			return false;
	return true;
}

/* ADDRESS, ADDRESS/BITS or ADDRESS/NETMASK. Before a slash, 10.1 is short for 10.1.0.0. */
static bool parse_subnet(const char *item, struct subnet *subnet)
{
	const char *slash = strchr(item, '/');
	char address[INTERFACE_LIST_SIZE];

	text_format(address, sizeof(address), "%.*s", (int)strcspn(item, "/"), item);
	for (unsigned added = 0; !ip_parse(address, &subnet->ip); added++) {
		if (!slash || added == 3)
			return false;
		text_append(address, sizeof(address), ".0");
	}
	const bool is_v4 = IN6_IS_ADDR_V4MAPPED(&subnet->ip);
	const uint32_t most = is_v4 ? V4_BITS : IP_BITS;
	uint32_t bits = most;

	if (slash && !text_to_number(slash + 1, 0, most, &bits) &&
	    !(is_v4 && parse_mask(slash + 1, &bits)))
		return false;
	subnet->bits = IP_BITS - most + bits;
	return true;
}

static bool subnet_holds(const struct subnet *subnet, const struct in6_addr *ip)
{
	for (uint32_t i = 0; i < subnet->bits; i++)
		if (bit_of(&subnet->ip, i) != bit_of(ip, i))
			return false;
	return IN6_IS_ADDR_V4MAPPED(&subnet->ip) == IN6_IS_ADDR_V4MAPPED(ip);
}

/* Lists. */

static bool is_exclusion(const char *list)
{
	return list[strspn(list, SEPARATORS)] == '^';
}

/* Moves the next item of *list into `item`, less a leading ^, or NCCL's = for an exact name. */
static bool next_item(const char **list, char item[INTERFACE_LIST_SIZE])
{
	const char *start = *list + strspn(*list, SEPARATORS "^=");
	const size_t length = strcspn(start, SEPARATORS);

	text_format(item, INTERFACE_LIST_SIZE, "%.*s", (int)length, start);
	*list = start + length;
	return length > 0;
}

/* No interface's name has a slash, or only digits and dots. */
static bool is_meant_as_subnet(const char *item)
{
	return strchr(item, '/') || !item[strspn(item, "0123456789.")];
}

bool interface_list_check(const char *list, struct dconn_error *error)
{
	char item[INTERFACE_LIST_SIZE];
	struct subnet subnet;
	bool has_item = false;

	if (strlen(list) >= INTERFACE_LIST_SIZE)
		return error_set(error, "it is longer than %d bytes", INTERFACE_LIST_SIZE - 1);
	if (strchr(list, '^') && !is_exclusion(list))
		return error_set(error, "a ^ must come first, and excludes all that follow it");
	for (; next_item(&list, item); has_item = true)
		if (is_meant_as_subnet(item) && !parse_subnet(item, &subnet))
			return error_set(error, "%.64s is neither an address nor a subnet; " VALID,
					 item);
	return has_item || error_set(error, VALID);
}

static bool matches(const char *item, const struct interface *interface)
{
	struct subnet subnet;

	if (parse_subnet(item, &subnet))
		return subnet_holds(&subnet, &interface->ip);
	return fnmatch(item, interface->name, FNM_CASEFOLD) == 0 ||
	       (strchr(item, '.') && fnmatch(item, ip_text(&interface->ip).text, 0) == 0);
}

unsigned interface_list_rank(const char *list, const struct interface *interface)
{
	const bool excludes = is_exclusion(list);
	char item[INTERFACE_LIST_SIZE];

	for (unsigned rank = INTERFACE_LIST_SIZE; next_item(&list, item); rank--)
		if (matches(item, interface))
			return excludes ? 0 : rank;
	return excludes;
}

struct in6_addr interfaces_ip_for(const struct in6_addr *host)
{
	struct in6_addr own = *host;
	struct interfaces interfaces;

	if (ip_facing(host, &own) && !ip_is_loopback(&own))
		return own;
	interfaces = interfaces_read();
	if (interfaces.count)
		own = interfaces.all[0].ip;
	free(interfaces.all);
	return own;
}
