/*
 * Links, and the frames on their way out. A link is a UCP endpoint.
 *
 * An endpoint outlives hang_up(), and the next dial to its address takes it up again. It is closed
 * only when it breaks, or with the transport. The reason: UCX pairs our nth endpoint to a worker
 * with that worker's nth to us, and does not tell the one that the other was closed. Once the two
 * counts differ, a new endpoint can be paired with a closed one, and its large messages vanish.
 *
 * A new endpoint gets no frame until a flush shows that it is connected. Given one sooner, UCX 1.13
 * queues a handshake of its own, and aborts the process if the peer ends just before that is sent.
 */
#include <string.h>

#include "transport.h"
#include "util/text.h"

/* Above this, a payload waits at the sender until the receiver has admitted its header. */
#define EAGER_LIMIT 32768

/* A frame, until UCX has no more need of it. */
struct departure {
	TAILQ_ENTRY(departure) entry;
	struct link *link;
	struct dconn_blob *payload;
	ucp_dt_iov_t vector; /* of the payload */
	uint8_t header[DCONN_HEADER_SIZE];
};

TAILQ_HEAD(departures, departure);

/* Guarded by the transport's lock. */
struct link {
	struct dconn_link base;
	struct dconn_transport *transport;
	LIST_ENTRY(link) entry;
	TAILQ_ENTRY(link) due_entry;
	struct departures held; /* not yet given to UCX */
	struct departures flying;
	ucp_ep_h endpoint;    /* NULL once closed; the link then ends with its last request */
	ucs_status_t trouble; /* yet to be reported */
	bool due;             /* it is in the transport's `due` */
	bool in_use;          /* between dial() and hang_up() */
	bool connecting;      /* the flush is pending */
	bool reached;         /* a send has completed */
	bool broken;          /* UCX has given up the endpoint */
	size_t address_size;
	uint8_t address[];
};

static void set_due(struct link *link, bool due)
{
	if (due && !link->due)
		TAILQ_INSERT_TAIL(&link->transport->due, link, due_entry);
	else if (!due && link->due)
		TAILQ_REMOVE(&link->transport->due, link, due_entry);
	link->due = due;
}

/* With UCS_OK, only has the progress thread look at the link. */
static void note_status(struct link *link, ucs_status_t status)
{
	if (link->trouble == UCS_OK)
		link->trouble = status;
	set_due(link, link->endpoint != NULL);
}

static void departure_destroy(struct departure *departure)
{
	dconn_blob_release(departure->payload);
	free(departure);
}

static void departures_destroy(struct departures *departures)
{
	for (struct departure *departure = TAILQ_FIRST(departures), *next; departure;
	     departure = next) {
		next = TAILQ_NEXT(departure, entry);
		departure_destroy(departure);
	}
	TAILQ_INIT(departures);
}

static void link_destroy(struct link *link)
{
	departures_destroy(&link->held);
	departures_destroy(&link->flying);
	LIST_REMOVE(link, entry);
	free(link);
}

static void destroy_if_ended(struct link *link)
{
	if (!link->endpoint && !link->connecting && TAILQ_EMPTY(&link->flying))
		link_destroy(link);
}

/* Waits for no peer. UCX cancels the link's requests, at once or in a later round. */
static void close_endpoint(struct link *link)
{
	const ucp_request_param_t params = {
		.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS,
		.flags = UCP_EP_CLOSE_FLAG_FORCE,
	};
	ucs_status_ptr_t request = ucp_ep_close_nbx(link->endpoint, &params);

	if (UCS_PTR_IS_PTR(request))
		ucp_request_free(request);
	set_due(link, false);
	link->endpoint = NULL;
	destroy_if_ended(link);
}

/* Dialling. */

static void on_broken(void *argument, ucp_ep_h endpoint, ucs_status_t status)
{
	struct link *link = argument;

	link->broken = true;
	note_status(link, status);
}

static void on_connected(void *request, ucs_status_t status, void *argument)
{
	struct link *link = argument;

	link->connecting = false;
	link->broken |= status != UCS_OK;
	note_status(link, status);
	destroy_if_ended(link);
	ucp_request_free(request);
}

static void await_connection(struct link *link)
{
	const ucp_request_param_t params = {
		.op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA,
		.cb.send = on_connected,
		.user_data = link,
	};
	ucs_status_ptr_t request = ucp_ep_flush_nbx(link->endpoint, &params);

	link->connecting = UCS_PTR_IS_PTR(request);
	if (UCS_PTR_IS_ERR(request))
		on_broken(link, link->endpoint, UCS_PTR_STATUS(request));
}

static bool open_endpoint(struct link *link, struct dconn_error *error)
{
	const ucp_ep_params_t params = {
		.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS |
			      UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE | UCP_EP_PARAM_FIELD_ERR_HANDLER,
		.address = (const ucp_address_t *)link->address,
		.err_mode = UCP_ERR_HANDLING_MODE_PEER,
		.err_handler = { .cb = on_broken, .arg = link },
	};
	const ucs_status_t status =
		ucp_ep_create(link->transport->context.worker, &params, &link->endpoint);

	if (status != UCS_OK)
		return error_set(error, "link: %s", log_first_error(ucs_status_string(status)));
	await_connection(link);
	return true;
}

static struct link *link_create(struct dconn_transport *transport, const uint8_t *address,
				size_t size, struct dconn_error *error)
{
	struct link *link = calloc(1, sizeof(*link) + size);

	if (!link) {
		error_set(error, "link: out of memory");
		return NULL;
	}
	link->transport = transport;
	LIST_INSERT_HEAD(&transport->links, link, entry);
	TAILQ_INIT(&link->held);
	TAILQ_INIT(&link->flying);
	link->address_size = size;
	memcpy(link->address, address, size);
	if (open_endpoint(link, error))
		return link;
	link_destroy(link);
	return NULL;
}

static struct link *find_spare(const struct dconn_transport *transport, const uint8_t *address,
			       size_t size)
{
	struct link *link;

	LIST_FOREACH(link, &transport->links, entry)
		if (!link->in_use && !link->broken && link->address_size == size &&
		    memcmp(link->address, address, size) == 0)
			return link;
	return NULL;
}

struct dconn_link *link_dial(struct dconn_transport *transport, const uint8_t *address, size_t size,
			     struct dconn_error *error)
{
	struct link *link;

	transport_lock(transport);
	link = find_spare(transport, address, size);
	if (!link)
		link = link_create(transport, address, size, error);
	if (link) {
		link->base.node = DCONN_NO_NODE;
		link->in_use = true;
	}
	transport_unlock(transport);
	progress_wake(transport);
	return link ? &link->base : NULL;
}

void link_hang_up(struct dconn_link *base)
{
	struct link *link = CONTAINER_OF(base, struct link, base);
	struct dconn_transport *transport = link->transport;

	transport_lock(transport);
	link->in_use = false;
	departures_destroy(&link->held);
	if (link->broken)
		close_endpoint(link);
	transport_unlock(transport);
	progress_wake(transport);
}

/* Sending. */

static void end_departure(struct departure *departure, ucs_status_t status)
{
	struct link *link = departure->link;

	if (status == UCS_OK)
		link->reached = true;
	else
		note_status(link, status);
	TAILQ_REMOVE(&link->flying, departure, entry);
	departure_destroy(departure);
}

static void on_sent(void *request, ucs_status_t status, void *argument)
{
	struct departure *departure = argument;
	struct link *link = departure->link;

	end_departure(departure, status);
	destroy_if_ended(link);
	ucp_request_free(request);
}

static ucs_status_ptr_t post(struct departure *departure)
{
	const ucp_dt_iov_t *vector = &departure->vector;
	const bool eager = vector->length <= EAGER_LIMIT;
	const ucp_request_param_t params = {
		.op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA |
				UCP_OP_ATTR_FIELD_FLAGS | UCP_OP_ATTR_FIELD_DATATYPE,
		.flags = eager ? UCP_AM_SEND_FLAG_EAGER : UCP_AM_SEND_FLAG_RNDV,
		.datatype = eager ? ucp_dt_make_contig(1) : ucp_dt_make_iov(),
		.cb.send = on_sent,
		.user_data = departure,
	};

	return ucp_am_send_nbx(departure->link->endpoint, FRAME_MESSAGE_ID, departure->header,
			       DCONN_HEADER_SIZE, eager ? vector->buffer : vector,
			       eager ? vector->length : 1, &params);
}

static void depart(struct departure *departure)
{
	ucs_status_ptr_t request;

	TAILQ_INSERT_TAIL(&departure->link->flying, departure, entry);
	request = post(departure);
	if (!UCS_PTR_IS_PTR(request))
		end_departure(departure, UCS_PTR_STATUS(request));
}

static void release_held(struct link *link)
{
	for (struct departure *departure = TAILQ_FIRST(&link->held), *next;
	     departure && !link->connecting && !link->broken; departure = next) {
		next = TAILQ_NEXT(departure, entry);
		TAILQ_REMOVE(&link->held, departure, entry);
		depart(departure);
	}
}

static void hold(struct link *link, const uint8_t *header, struct dconn_blob *payload)
{
	struct departure *departure = malloc(sizeof(*departure));

	if (!departure) {
		note_status(link, UCS_ERR_NO_MEMORY);
		return;
	}
	*departure = (struct departure){ .link = link, .payload = dconn_blob_hold(payload) };
	if (payload)
		departure->vector = (ucp_dt_iov_t){ payload->bytes, payload->size };
	memcpy(departure->header, header, DCONN_HEADER_SIZE);
	TAILQ_INSERT_TAIL(&link->held, departure, entry);
}

void link_send(struct dconn_link *base, const uint8_t header[DCONN_HEADER_SIZE],
	       struct dconn_blob *payload)
{
	struct link *link = CONTAINER_OF(base, struct link, base);
	bool unfinished;

	transport_lock(link->transport);
	hold(link, header, payload);
	release_held(link);
	unfinished = link->due || !TAILQ_EMPTY(&link->flying);
	transport_unlock(link->transport);
	if (unfinished)
		progress_wake(link->transport);
}

/* Acting on what the callbacks noted. */

struct drop {
	struct link *link; /* NULL for none */
	ucs_status_t status;
	bool reached;
};

/* Either returns a drop to report, or calls UCX, which then needs another round. */
static struct drop attend(struct link *link)
{
	const struct drop drop = { link, link->trouble, link->reached };

	set_due(link, false);
	link->trouble = UCS_OK;
	if (link->in_use && drop.status != UCS_OK)
		return drop;
	progress_wake(link->transport);
	if (link->broken && !link->in_use)
		close_endpoint(link);
	else
		release_held(link);
	return (struct drop){ 0 };
}

static struct drop next_drop(struct dconn_transport *transport)
{
	struct drop drop = { 0 };

	transport_lock(transport);
	while (!drop.link && !TAILQ_EMPTY(&transport->due))
		drop = attend(TAILQ_FIRST(&transport->due));
	transport_unlock(transport);
	return drop;
}

/* UCX calls a refused connect a time-out, and names no address. */
static void report(struct dconn_host *host, struct drop drop)
{
	const char *reason = drop.reached ? "connection lost" : "connection refused or unanswered";
	struct dconn_error why;

	if (drop.status != UCS_ERR_ENDPOINT_TIMEOUT)
		reason = ucs_status_string(drop.status);
	error_set(&why, "link: %s", reason);
	host->dropped(host, &drop.link->base, drop.reached, why.text);
}

/* One at a time, since an upcall may hang up any link. */
void links_attend(struct dconn_transport *transport)
{
	for (struct drop drop = next_drop(transport); drop.link; drop = next_drop(transport))
		report(transport->host, drop);
}

void links_drop_all(struct dconn_transport *transport, ucs_status_t status)
{
	struct link *link;

	LIST_FOREACH(link, &transport->links, entry)
		note_status(link, status);
}

void links_close(struct dconn_transport *transport)
{
	for (struct link *link = LIST_FIRST(&transport->links), *next; link; link = next) {
		next = LIST_NEXT(link, entry);
		if (link->endpoint)
			close_endpoint(link);
	}
}

void links_free(struct dconn_transport *transport)
{
	for (struct link *link = LIST_FIRST(&transport->links), *next; link; link = next) {
		next = LIST_NEXT(link, entry);
		link_destroy(link);
	}
}
