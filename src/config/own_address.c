#include "config/own_address.h"

#include <stdlib.h>

#include "util/text.h"

/* Among equals NodeAddr's is best, then the one that faces the launcher, then the first. */
static const struct interface *best_match(const struct interfaces *interfaces, const char *list,
					  const struct interface *node,
					  const struct interface *facing)
{
	const struct interface *best = NULL;
	unsigned best_merit = 0;

	for (size_t i = 0; i < interfaces->count; i++) {
		const struct interface *one = &interfaces->all[i];
		const unsigned rank = interface_list_rank(list, one);
		const unsigned merit = 4 * rank + 2U * (one == node) + (one == facing);

		if (rank && merit > best_merit) {
			best = one;
			best_merit = merit;
		}
	}
	return best;
}

static void explain_mismatch(const struct interfaces *interfaces, const char *list,
			     struct dconn_error *error)
{
	char found[200] = "";

	for (size_t i = 0; i < interfaces->count; i++)
		text_append(found, sizeof(found), "%s%s %s", i ? ", " : "", interfaces->all[i].name,
			    ip_text(&interfaces->all[i].ip).text);
	error_set(error, "\"%.100s\", of DCONN_INTERFACE or DconnInterface, matches none of: %s",
		  list, found[0] ? found : "(loopback alone is up)");
}

bool own_address_choose(struct own_address *own, const struct settings *settings,
			const char *node_address, const struct in6_addr *facing,
			struct dconn_error *error)
{
	const char *list = settings->interfaces;
	struct in6_addr node_ip;

	*own = (struct own_address){ 0 };
	/* The launcher's own host may reach it by loopback, which says nothing of the peers. */
	if (facing && !ip_is_loopback(facing))
		own->address = ip_text(facing);
	const bool has_other = node_address && ip_parse(node_address, &node_ip) &&
			       !(facing && IN6_ARE_ADDR_EQUAL(facing, &node_ip));

	if (!list[0] && !has_other)
		return true;
	const struct interfaces interfaces = interfaces_read();
	const struct interface *node = has_other ? interfaces_find(&interfaces, &node_ip) : NULL;
	const struct interface *match = best_match(
		&interfaces, list, node, facing ? interfaces_find(&interfaces, facing) : NULL);

	if (match)
		*own = (struct own_address){ .address = ip_text(&match->ip), .is_only = true };
	else if (node)
		own->preferred = ip_text(&node->ip);
	if (list[0] && !match)
		explain_mismatch(&interfaces, list, error);
	free(interfaces.all);
	return !list[0] || own->is_only;
}

bool own_address_of_task(struct own_address *own, const struct settings *settings,
			 struct dconn_error *error)
{
	const char *launcher = getenv("SLURM_LAUNCH_NODE_IPADDR");
	struct in6_addr launcher_ip, facing;
	const bool has_route =
		launcher && ip_parse(launcher, &launcher_ip) && ip_facing(&launcher_ip, &facing);

	return own_address_choose(own, settings, getenv(NODE_ADDRESS_VARIABLE),
				  has_route ? &facing : NULL, error);
}
