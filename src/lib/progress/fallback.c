#include "lib/progress/fallback.h"

#include "lib/backend/relay.h"
#include "util/text.h"

/*
 * The routes to skip because they have timed out twice and never connected. None unless fallback is
 * on, since the relay is then sure to remain.
 */
static route_set hopeless(const struct dconn *dc)
{
	route_set set = 0;

	for (unsigned i = 0; dc->options.fallback && i < dc->routes->count; i++)
		if (dc->routes->all[i].timeouts >= 2 && !dc->routes->all[i].has_connected)
			set |= route_bit(&dc->routes->all[i]);
	return set;
}

struct route *fallback_choose(struct peer *peer)
{
	struct routes *routes = peer->dc->routes;
	struct route *route = routes_choose(routes, peer->fallback.ruled_out | hopeless(peer->dc));

	return route ? route : routes_choose(routes, peer->fallback.ruled_out);
}

/*
 * Whether this node tells its own user that the route did not start. It does not if that route is
 * optional, or was first only by its score: most nodes lack some fabric.
 */
static bool is_told_here(const struct dconn *dc, const struct route *route)
{
	return route == &dc->routes->all[0] && route->broken && !route_is_optional(route) &&
	       (route->named || dc->options.needs == 0);
}

enum failure fallback_classify_refusal(const struct peer *peer)
{
	const struct route *route = peer->route;

	if (route && route->broken && (route_is_optional(route) || is_told_here(peer->dc, route)))
		return FAILURE_OF_OPTIONAL;
	if (peer->dc->options.fallback && route && route->transport &&
	    peer->wireup.phase == WIREUP_GREETED && !peer->wireup.route.one_sided &&
	    !(peer->fallback.turned & route_bit(route)))
		return FAILURE_OF_DIRECTION;
	return FAILURE_OF_ROUTE;
}

enum wireup_recourse fallback_recourse(const struct peer *peer, enum failure failure)
{
	route_set spent = peer->fallback.ruled_out | (peer->route ? route_bit(peer->route) : 0);

	if (failure == FAILURE_OF_DIRECTION)
		return WIREUP_TURN;
	if (failure != FAILURE_FOR_GOOD && routes_remain(peer->dc->routes, spent))
		return WIREUP_NEXT_ROUTE;
	return WIREUP_NO_RECOURSE;
}

const char *fallback_explain_drop(struct peer *peer, enum wireup_event_kind kind, const char *why)
{
	char **peer_reason = &peer->fallback.peer_reason;

	if (kind == WIREUP_PEER_CLOSED || !peer->wireup.restarts) {
		free(*peer_reason);
		*peer_reason = peer->wireup.restarts ? strdup(why) : NULL;
	}
	return *peer_reason ? *peer_reason : why;
}

const char *fallback_on_failure(struct peer *peer, enum failure failure, const char *why)
{
	struct fallback *fallback = &peer->fallback;
	struct route *route = peer->route;
	const route_set bit = route ? route_bit(route) : 0;
	const bool is_first = !((fallback->ruled_out | fallback->turned) & bit);

	*(failure == FAILURE_OF_DIRECTION ? &fallback->turned : &fallback->ruled_out) |= bit;
	if (route && failure == FAILURE_BY_TIMEOUT)
		route->timeouts++;
	if (failure == FAILURE_OF_OPTIONAL)
		fallback->told |= bit;
	if (!fallback->reasons)
		fallback->reasons = calloc(1, sizeof(*fallback->reasons));
	if (!fallback->reasons)
		return why;
	if (is_first)
		text_append(fallback->reasons->text, sizeof(fallback->reasons->text), "%s%s",
			    fallback->reasons->text[0] ? "; " : "", why);
	return fallback->reasons->text;
}

/* Reports, once, that the first route did not start. */
static void tell_of_broken_route(struct dconn *dc, const struct route *used)
{
	const struct route *first = &dc->routes->all[0];

	if (dc->routes->told_of_broken || !is_told_here(dc, first))
		return;
	dc->routes->told_of_broken = true;
	dc->options.on_fallback(dc->options.context, dc->options.self, used->name, first->why.text);
}

void fallback_on_connected(struct peer *peer)
{
	const struct dconn_options *options = &peer->dc->options;
	struct fallback *fallback = &peer->fallback;

	peer->route->has_connected = true;
	fallback->ruled_out &= (route_set)~route_bit(peer->route);
	fallback->turned &= (route_set)~route_bit(peer->route);
	if (!fallback->ruled_out && !peer->wireup.restarts)
		fallback_reset(fallback);
	if (!options->on_fallback)
		return;
	if ((fallback->ruled_out & ~fallback->told) && fallback->reasons)
		options->on_fallback(options->context, peer->node, peer->route->name,
				     fallback->reasons->text);
	fallback->told = fallback->ruled_out;
	tell_of_broken_route(peer->dc, peer->route);
}

void fallback_reset(struct fallback *fallback)
{
	free(fallback->reasons);
	free(fallback->peer_reason);
	*fallback = (struct fallback){ 0 };
}
