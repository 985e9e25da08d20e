/* Creates, dials and hangs up links, and reports their events to libdconn. */
#include "link.h"

#include <search.h>

#include "util/clock.h"
#include "util/text.h"

/* A link begins with its peer's id, so a bare id serves as a key. */
static int compare_ids(const void *a, const void *b)
{
	const uint64_t *left = a, *right = b;

	return (*left > *right) - (*left < *right);
}

_Static_assert(offsetof(struct link, peer.id) == 0, "compare_ids() reads the id there");

struct link *link_find(struct dconn_transport *transport, uint64_t id)
{
	struct link **found = tfind(&id, &transport->links, compare_ids);

	return found ? *found : NULL;
}

static void link_destroy(void *argument)
{
	struct link *link = argument;

	outbox_on_taken(link, UINT64_MAX);
	transfers_free(link);
	event_discard(link->audit.timer);
	event_discard(link->stall.timer);
	free(link);
}

static struct link *link_create(struct dconn_transport *transport, uint64_t id)
{
	struct link *link = malloc(sizeof(*link));

	if (!link)
		return NULL;
	*link = (struct link){ .peer.id = id, .handle = FI_ADDR_NOTAVAIL, .transport = transport };
	STAILQ_INIT(&link->outbox.waiting);
	STAILQ_INIT(&link->outbox.offered);
	TAILQ_INIT(&link->traffic.waiting);
	TAILQ_INIT(&link->traffic.active);
	TAILQ_INIT(&link->traffic.completed);
	TAILQ_INIT(&link->traffic.abandoned);
	if (audit_init(link) && stall_init(link) && tsearch(link, &transport->links, compare_ids))
		return link;
	link_destroy(link);
	return NULL;
}

struct link *link_get(struct dconn_transport *transport, uint64_t id)
{
	struct link *link = link_find(transport, id);

	return link ? link : link_create(transport, id);
}

void links_free(struct dconn_transport *transport)
{
	tdestroy(transport->links, link_destroy);
}

/* Dialling. libfabric connects when the first packet is posted. */

static bool resolve(struct link *link, const struct address *peer)
{
	fi_addr_t handle;

	if (link->handle != FI_ADDR_NOTAVAIL)
		return true;
	if (fi_av_insert(link->transport->fabric.addresses, peer->name, 1, &handle, 0, NULL) != 1)
		return false;
	link->peer = *peer;
	link->handle = handle;
	return true;
}

/*
 * ofi_rxm closes a connection when it is told of a disconnect, but keeps one whose queue pair has
 * merely failed. It also closes it when the address is removed.
 */
void link_renew(struct link *link)
{
	const struct fabric *fabric = &link->transport->fabric;

	if (provider_uses_sockets(fabric->info) ||
	    fabric->info->ep_attr->protocol != FI_PROTO_RXM ||
	    fi_av_remove(fabric->addresses, &link->handle, 1, 0) != 0)
		return;
	link->handle = FI_ADDR_NOTAVAIL;
	if (!resolve(link, &link->peer))
		link_fail(link, FI_EADDRNOTAVAIL);
}

static bool take_up(struct link *link, const struct address *peer, struct dconn_error *error)
{
	if (!link)
		return error_set(error, "link: out of memory");
	if (link->in_use)
		return error_set(error, "link: two nodes gave the same address");
	if (!resolve(link, peer))
		return error_set(error, "link: libfabric does not take the peer's address");
	link->base.node = DCONN_NO_NODE;
	link->in_use = true;
	link->heard = false;
	audit_on_dial(link);
	return true;
}

struct dconn_link *link_dial(struct dconn_transport *transport, const uint8_t *address, size_t size,
			     struct dconn_error *error)
{
	struct address peer;

	if (!address_read(&peer, (struct bytes){ address, size }, &transport->own,
			  &transport->fabric, error))
		return NULL;
	pthread_mutex_lock(&transport->lock);
	struct link *link = link_get(transport, peer.id);
	const bool taken = take_up(link, &peer, error);

	pthread_mutex_unlock(&transport->lock);
	return taken ? &link->base : NULL;
}

void link_hang_up(struct dconn_link *base)
{
	struct link *link = CONTAINER_OF(base, struct link, base);

	pthread_mutex_lock(&link->transport->lock);
	link->in_use = false;
	link->failure = 0;
	outbox_hang_up(link);
	transfers_hang_up(link);
	audit_hang_up(link);
	stall_end(link);
	pthread_mutex_unlock(&link->transport->lock);
}

/* Posting. */

void link_set_due(struct link *link)
{
	if (!link->due)
		TAILQ_INSERT_TAIL(&link->transport->due, link, due_entry);
	link->due = true;
	progress_wake(link->transport);
}

void link_fail(struct link *link, int error)
{
	if (!link->in_use || link->failure)
		return;
	link->failure = error;
	link_set_due(link);
}

void link_pump(struct link *link)
{
	if (link->failure)
		return;
	int result = audit_pump(link);

	if (!result && !link->audit.reconnecting)
		result = transfers_pump(link);
	if (!result && !link->audit.reconnecting)
		result = outbox_pump(link);
	if (result == -FI_EAGAIN && link->in_use)
		stall_begin(link);
	else if (result)
		link_fail(link, -result);
}

/* Reporting. */

static struct dconn_error describe_failure(const struct link *link)
{
	const struct fabric *fabric = &link->transport->fabric;
	struct dconn_error why;
	struct endpoint endpoint;
	const bool has_ip =
		provider_endpoint(fabric->info, link->peer.name, link->peer.name_size, &endpoint);

	error_set(&why, "%s: %s", has_ip ? endpoint_text(&endpoint).text : "link",
		  fabric_memory_failure(fabric, -link->failure).text);
	return why;
}

static void report_drop(struct link *link)
{
	struct dconn_transport *transport = link->transport;
	const struct dconn_error why = describe_failure(link);
	const bool reached = link->heard || !probe_is_refusal(link->failure);

	pthread_mutex_unlock(&transport->lock);
	transport->host->dropped(transport->host, &link->base, reached, why.text);
	pthread_mutex_lock(&transport->lock);
}

static void report_completions(struct link *link)
{
	struct dconn_transport *transport = link->transport;
	struct completion completion;

	while (transfers_take_completion(link, &completion)) {
		pthread_mutex_unlock(&transport->lock);
		transport->host->accessed(transport->host, &link->base, completion.ticket,
					  completion.done);
		pthread_mutex_lock(&transport->lock);
	}
}

void links_service(struct dconn_transport *transport)
{
	while (!TAILQ_EMPTY(&transport->due)) {
		struct link *link = TAILQ_FIRST(&transport->due);

		TAILQ_REMOVE(&transport->due, link, due_entry);
		link->due = false;
		link_pump(link);
		report_completions(link);
		if (link->failure)
			report_drop(link);
	}
}
