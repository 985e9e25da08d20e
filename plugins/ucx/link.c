/*
 * Links, and the frames on their way out. A link is a UCP endpoint.
 *
 * An endpoint outlives hang_up(), and the next dial to its address takes it up again. It is closed
 * only when it breaks, or with the transport. The reason: UCX pairs our nth endpoint to a worker
 * with that worker's nth to us, and does not tell the one that the other was closed. Once the two
 * counts differ, a new endpoint can be paired with a closed one, and its large messages vanish.
 */
#include <string.h>

#include "transport.h"
#include "util/text.h"

/* Above this, a payload waits at the sender until the receiver has admitted its header. */
#define EAGER_LIMIT (32 * 1024)

/* What UCX reads from until a send completes. */
struct departure {
	LIST_ENTRY(departure) entry;
	struct link *link;
	struct dconn_blob *payload;
	uint8_t header[DCONN_HEADER_SIZE];
};

/* Guarded by the transport's lock. */
struct link {
	struct dconn_link base;
	struct dconn_transport *transport;
	LIST_ENTRY(link) entry;
	TAILQ_ENTRY(link) trouble_entry;
	LIST_HEAD(, departure) departures;
	ucp_ep_h endpoint;    /* NULL once closed; the link then ends with its last departure */
	ucs_status_t trouble; /* UCS_OK unless the link is in the transport's `troubled` */
	bool in_use;          /* between dial() and hang_up() */
	bool reached;         /* a send has completed */
	bool broken;          /* UCX has given up the endpoint */
	size_t address_size;
	uint8_t address[];
};

static void note_trouble(struct link *link, ucs_status_t status)
{
	if (link->trouble != UCS_OK || !link->endpoint)
		return;
	link->trouble = status;
	TAILQ_INSERT_TAIL(&link->transport->troubled, link, trouble_entry);
}

static void clear_trouble(struct link *link)
{
	if (link->trouble != UCS_OK)
		TAILQ_REMOVE(&link->transport->troubled, link, trouble_entry);
	link->trouble = UCS_OK;
}

static void on_broken(void *argument, ucp_ep_h endpoint, ucs_status_t status)
{
	struct link *link = argument;

	link->broken = true;
	note_trouble(link, status);
}

static void free_if_ended(struct link *link)
{
	if (link->endpoint || !LIST_EMPTY(&link->departures))
		return;
	LIST_REMOVE(link, entry);
	free(link);
}

/* Waits for no peer. UCX cancels the departures, at once or in a later round. */
static void close_endpoint(struct link *link)
{
	const ucp_request_param_t params = {
		.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS,
		.flags = UCP_EP_CLOSE_FLAG_FORCE,
	};
	ucs_status_ptr_t request = ucp_ep_close_nbx(link->endpoint, &params);

	if (UCS_PTR_IS_PTR(request))
		ucp_request_free(request);
	clear_trouble(link);
	link->endpoint = NULL;
	free_if_ended(link);
}

static ucs_status_t open_endpoint(struct link *link)
{
	const ucp_ep_params_t params = {
		.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS |
			      UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE | UCP_EP_PARAM_FIELD_ERR_HANDLER,
		.address = (const ucp_address_t *)link->address,
		.err_mode = UCP_ERR_HANDLING_MODE_PEER,
		.err_handler = { .cb = on_broken, .arg = link },
	};

	return ucp_ep_create(link->transport->context.worker, &params, &link->endpoint);
}

static struct link *link_create(struct dconn_transport *transport, const uint8_t *address,
				size_t size, struct dconn_error *error)
{
	struct link *link = calloc(1, sizeof(*link) + size);

	if (!link) {
		error_set(error, "out of memory");
		return NULL;
	}
	link->transport = transport;
	LIST_INIT(&link->departures);
	link->address_size = size;
	memcpy(link->address, address, size);
	const ucs_status_t status = open_endpoint(link);

	if (status != UCS_OK) {
		error_set(error, "%s", log_first_error(ucs_status_string(status)));
		clear_trouble(link);
		free(link);
		return NULL;
	}
	LIST_INSERT_HEAD(&transport->links, link, entry);
	return link;
}

static struct link *find_spare(const struct dconn_transport *transport, const uint8_t *address,
			       size_t size)
{
	struct link *link;

	LIST_FOREACH(link, &transport->links, entry)
		if (!link->in_use && link->endpoint && !link->broken &&
		    link->address_size == size && memcmp(link->address, address, size) == 0)
			return link;
	return NULL;
}

struct dconn_link *link_dial(struct dconn_transport *transport, const uint8_t *address, size_t size,
			     struct dconn_error *error)
{
	transport_lock(transport);
	struct link *link = find_spare(transport, address, size);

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
	if (link->broken)
		close_endpoint(link);
	transport_unlock(transport);
	progress_wake(transport);
}

static void departure_destroy(struct departure *departure)
{
	dconn_blob_release(departure->payload);
	free(departure);
}

static void end_departure(struct departure *departure, ucs_status_t status)
{
	if (status == UCS_OK)
		departure->link->reached = true;
	else
		note_trouble(departure->link, status);
	LIST_REMOVE(departure, entry);
	departure_destroy(departure);
}

static void on_sent(void *request, ucs_status_t status, void *argument)
{
	struct departure *departure = argument;
	struct link *link = departure->link;

	end_departure(departure, status);
	free_if_ended(link);
	ucp_request_free(request);
}

/* True if the frame is gone already. */
static bool depart(struct departure *departure)
{
	const struct dconn_blob *payload = departure->payload;
	const size_t size = payload ? payload->size : 0;
	const ucp_request_param_t params = {
		.op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA |
				UCP_OP_ATTR_FIELD_FLAGS,
		.flags = size > EAGER_LIMIT ? UCP_AM_SEND_FLAG_RNDV : UCP_AM_SEND_FLAG_EAGER,
		.cb.send = on_sent,
		.user_data = departure,
	};

	LIST_INSERT_HEAD(&departure->link->departures, departure, entry);
	ucs_status_ptr_t request =
		ucp_am_send_nbx(departure->link->endpoint, FRAME_MESSAGE_ID, departure->header,
				DCONN_HEADER_SIZE, payload ? payload->bytes : NULL, size, &params);

	if (!UCS_PTR_IS_PTR(request))
		end_departure(departure, UCS_PTR_STATUS(request));
	return request == NULL;
}

static struct departure *departure_create(struct link *link, const uint8_t *header,
					  struct dconn_blob *payload)
{
	struct departure *departure = malloc(sizeof(*departure));

	if (!departure)
		return NULL;
	departure->link = link;
	departure->payload = dconn_blob_hold(payload);
	memcpy(departure->header, header, DCONN_HEADER_SIZE);
	return departure;
}

/* True if the progress thread has nothing to do for this frame. */
static bool try_send(struct link *link, const uint8_t *header, struct dconn_blob *payload)
{
	if (link->broken)
		return false;
	struct departure *departure = departure_create(link, header, payload);

	if (!departure) {
		note_trouble(link, UCS_ERR_NO_MEMORY);
		return false;
	}
	return depart(departure) && !link->broken;
}

void link_send(struct dconn_link *base, const uint8_t header[DCONN_HEADER_SIZE],
	       struct dconn_blob *payload)
{
	struct link *link = CONTAINER_OF(base, struct link, base);

	transport_lock(link->transport);
	const bool settled = try_send(link, header, payload);

	transport_unlock(link->transport);
	if (!settled)
		progress_wake(link->transport);
}

void links_drop_all(struct dconn_transport *transport, ucs_status_t status)
{
	struct link *link;

	LIST_FOREACH(link, &transport->links, entry)
		note_trouble(link, status);
}

struct drop {
	struct link *link; /* NULL for none */
	ucs_status_t status;
	bool reached;
};

/* The next trouble on a link in use. Those on spare links are dealt with on the way. */
static struct drop next_drop(struct dconn_transport *transport)
{
	struct drop drop = { 0 };

	transport_lock(transport);
	while (!drop.link && !TAILQ_EMPTY(&transport->troubled)) {
		struct link *link = TAILQ_FIRST(&transport->troubled);
		const ucs_status_t status = link->trouble;

		clear_trouble(link);
		if (link->in_use) {
			drop = (struct drop){ link, status, link->reached };
		} else if (link->broken) {
			close_endpoint(link);
			progress_wake(transport);
		}
	}
	transport_unlock(transport);
	return drop;
}

/* UCX calls a refused connect a time-out, and names no address. */
static const char *drop_reason(struct drop drop)
{
	if (drop.status != UCS_ERR_ENDPOINT_TIMEOUT)
		return ucs_status_string(drop.status);
	return drop.reached ? "connection lost" : "connection refused or not answered";
}

/* One at a time, since an upcall may hang up any link. */
void links_report(struct dconn_transport *transport)
{
	for (struct drop drop = next_drop(transport); drop.link; drop = next_drop(transport))
		transport->host->dropped(transport->host, &drop.link->base, drop.reached,
					 drop_reason(drop));
}

void links_close(struct dconn_transport *transport)
{
	struct link *next = LIST_FIRST(&transport->links);

	while (next) {
		struct link *link = next;

		next = LIST_NEXT(link, entry);
		if (link->endpoint)
			close_endpoint(link);
	}
}

static void link_free(struct link *link)
{
	struct departure *next = LIST_FIRST(&link->departures);

	while (next) {
		struct departure *departure = next;

		next = LIST_NEXT(departure, entry);
		departure_destroy(departure);
	}
	free(link);
}

void links_free(struct dconn_transport *transport)
{
	struct link *next = LIST_FIRST(&transport->links);

	while (next) {
		struct link *link = next;

		next = LIST_NEXT(link, entry);
		link_free(link);
	}
}
