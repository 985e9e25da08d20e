#include "link.h"

#include <errno.h>
#include <search.h>
#include <sodium.h>

#include "device/pinning.h"
#include "util/clock.h"
#include "util/text.h"
#include "work.h"

/*
 * The time from halting a queue pair to destroying it, in which the device returns the buffers that
 * it took from the shared receive queue. Soft-RoCE does not send the event that says when it has.
 */
#define FLUSH_MS 100

static void on_timer(evutil_socket_t fd, short what, void *argument);

static int compare_ids(const void *a, const void *b)
{
	const uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;

	return (left > right) - (left < right);
}

static int compare_numbers(const void *a, const void *b)
{
	const uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;

	return (left > right) - (left < right);
}

struct link *link_with_id(struct dconn_transport *transport, uint64_t id)
{
	void *const *found = tfind(&id, &transport->links_by_id, compare_ids);

	return found ? CONTAINER_OF(*found, struct link, id) : NULL;
}

struct link *link_with_number(struct dconn_transport *transport, uint32_t qp_number)
{
	void *const *found = tfind(&qp_number, &transport->links_by_number, compare_numbers);

	return found ? CONTAINER_OF(*found, struct link, qp_end.qp_number) : NULL;
}

struct link *link_create(struct dconn_transport *transport, uint64_t id, const struct address *peer,
			 enum link_phase phase)
{
	struct link *link = malloc(sizeof(*link));

	if (!link)
		return NULL;
	*link = (struct link){ .base.node = DCONN_NO_NODE,
			       .transport = transport,
			       .id = id,
			       .peer = *peer,
			       .phase = phase };
	TAILQ_INIT(&link->outbox.frames);
	TAILQ_INIT(&link->accesses.in_order);
	LIST_INSERT_HEAD(&transport->links, link, among_all);
	link->timer = evtimer_new(transport->host->events, on_timer, link);
	if (link->timer && tsearch(&link->id, &transport->links_by_id, compare_ids))
		return link;
	link_destroy(link);
	return NULL;
}

bool link_make_queue_pair(struct link *link, struct dconn_error *error)
{
	struct dconn_transport *transport = link->transport;

	link->qp = reliable_create(transport, link, &link->inline_size);
	if (!link->qp)
		return pinning_explain(error, "cannot make a queue pair", errno, PINNED_BY_A_QUEUE);
	/*
	 * A random first PSN, so that a late packet for an old queue pair with this number is
	 * dropped.
	 */
	link->qp_end = (struct qp_end){ link->qp->qp_num, randombytes_random() & NUMBER_MASK };
	return tsearch(&link->qp_end.qp_number, &transport->links_by_number, compare_numbers) ||
	       error_set(error, "out of memory");
}

/* The device touches only the pools' buffers, so payloads can go at any time. */
static void discard_payloads(struct link *link)
{
	outbox_keep_headers(&link->outbox);
	inbox_clear(&link->inbox);
	accesses_clear(&link->accesses);
}

void link_destroy(struct link *link)
{
	struct dconn_transport *transport = link->transport;

	if (link->qp) {
		tdelete(&link->qp_end.qp_number, &transport->links_by_number, compare_numbers);
		ibv_destroy_qp(link->qp);
	}
	if (link->path)
		ibv_destroy_ah(link->path);
	pool_reclaim(&transport->pools[POOL_SEND], link);
	pool_reclaim(&transport->pools[POOL_CHUNKS], link);
	discard_payloads(link);
	outbox_clear(&link->outbox);
	if (link->is_due)
		TAILQ_REMOVE(&transport->due, link, among_due);
	tdelete(&link->id, &transport->links_by_id, compare_ids);
	LIST_REMOVE(link, among_all);
	event_discard(link->timer);
	free(link);
}

/* An idle queue pair never notices that its peer is gone, so the peer is told. */
static void end(struct link *link)
{
	link->phase = LINK_ENDED;
	link->hung_up = true;
	if (link->qp)
		reliable_halt(link->qp);
	if (!link->parted)
		manager_say_goodbye(link);
	timer_start(link->timer, FLUSH_MS);
}

/*
 * A node may exit as soon as it has sent its last receipt, so a healthy link lingers until the
 * peer's device has that. It does not linger with an access under way: libdconn repeats the access,
 * and the original must not land late.
 */
void verbs_hang_up(struct dconn_link *base)
{
	struct link *link = CONTAINER_OF(base, struct link, base);

	pthread_mutex_lock(&link->transport->lock);
	const bool lingers =
		link->phase == LINK_READY && !link->failed && TAILQ_EMPTY(&link->accesses.in_order);

	link->hung_up = true;
	discard_payloads(link);
	if (lingers) {
		timer_start(link->timer, LINGER_MS);
		work_post(link);
	} else {
		end(link);
	}
	pthread_mutex_unlock(&link->transport->lock);
}

void link_fail(struct link *link, const char *why)
{
	if (link->failed || link->phase == LINK_ENDED)
		return;
	link->failed = true;
	text_format(link->failure, sizeof(link->failure), "%s", why);
	if (link->hung_up)
		end(link);
	else
		timer_start(link->timer, 0);
}

void link_fail_to_connect(struct link *link, const char *why)
{
	link->unreached |= !link->failed;
	link_fail(link, why);
}

void link_on_goodbye(struct link *link)
{
	link->parted = true;
	link_fail(link, "closed by the peer");
}

void link_deliver(struct link *link, const uint8_t header[DCONN_HEADER_SIZE],
		  struct dconn_blob *payload)
{
	struct dconn_transport *transport = link->transport;

	pthread_mutex_unlock(&transport->lock);
	const bool fits = transport->host->received(transport->host, &link->base, header, payload);

	pthread_mutex_lock(&transport->lock);
	if (!fits || link->base.node == DCONN_NO_NODE)
		link_fail(link, "the peer sent a frame out of place");
}

static void report_failure(struct link *link)
{
	struct dconn_transport *transport = link->transport;
	const bool reached = !link->unreached;
	struct dconn_error why;

	error_set(&why, "%s: %s", address_text(&link->peer).text, link->failure);
	pthread_mutex_unlock(&transport->lock);
	transport->host->dropped(transport->host, &link->base, reached, why.text);
	pthread_mutex_lock(&transport->lock);
}

static void on_timer(evutil_socket_t fd, short what, void *argument)
{
	struct link *link = argument;
	struct dconn_transport *transport = link->transport;

	pthread_mutex_lock(&transport->lock);
	if (link->phase == LINK_ENDED && link->datagrams && !transport->breakdown)
		timer_start(link->timer, FLUSH_MS); /* they still need the path */
	else if (link->phase == LINK_ENDED)
		link_destroy(link);
	else if (link->hung_up || link->base.node == DCONN_NO_NODE)
		end(link);
	else if (link->failed)
		report_failure(link);
	else
		manager_request(link);
	work_post_due(transport);
	pthread_mutex_unlock(&transport->lock);
}
