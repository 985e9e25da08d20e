/*
 * Links. A link is a UCP endpoint.
 *
 * An endpoint outlives hang_up(), and the next dial to its address takes it up again. It is closed
 * only when it breaks, or with the transport. The reason: UCX pairs our nth endpoint to a worker
 * with that worker's nth to us, and does not tell the one that the other was closed. Once the two
 * counts differ, a new endpoint can be paired with a closed one, and its large messages vanish.
 *
 * A new endpoint gets no frame until a flush shows that it is connected. Given one sooner, UCX 1.13
 * queues a handshake of its own, and aborts the process if the peer ends just before that is sent.
 */
#include "link.h"

#include <string.h>

#include "util/text.h"

static void set_due(struct link *link, bool due)
{
	if (due && !link->due)
		TAILQ_INSERT_TAIL(&link->transport->due, link, due_entry);
	else if (!due && link->due)
		TAILQ_REMOVE(&link->transport->due, link, due_entry);
	link->due = due;
}

void link_set_status(struct link *link, ucs_status_t status)
{
	if (link->failure == UCS_OK)
		link->failure = status;
	set_due(link, link->endpoint != NULL);
}

static void link_destroy(struct link *link)
{
	operations_destroy(&link->held);
	operations_destroy(&link->posted);
	operations_destroy(&link->completed);
	LIST_REMOVE(link, entry);
	free(link);
}

void link_destroy_if_ended(struct link *link)
{
	if (!link->endpoint && !link->connecting && TAILQ_EMPTY(&link->posted))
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
	link_destroy_if_ended(link);
}

/* Dialling. */

static void on_broken(void *argument, ucp_ep_h endpoint, ucs_status_t status)
{
	struct link *link = argument;

	link->broken = true;
	link_set_status(link, status);
}

static void on_connected(void *request, ucs_status_t status, void *argument)
{
	struct link *link = argument;

	link->connecting = false;
	link->broken |= status != UCS_OK;
	link_set_status(link, status);
	link_destroy_if_ended(link);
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
	TAILQ_INIT(&link->posted);
	TAILQ_INIT(&link->completed);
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
	operations_abandon(link);
	if (link->broken)
		close_endpoint(link);
	transport_unlock(transport);
	progress_wake(transport);
}

/* Acting on what UCX's callbacks have recorded. */

/* An event to report to libdconn: the end of an access, or else that the link has dropped. */
struct link_event {
	struct link *link; /* NULL for none */
	bool completed;
	struct completion completion;
	ucs_status_t status;
	bool reached;
};

/* Returns the link's next event, if any. Otherwise it may call UCX, and schedules more progress. */
static struct link_event service(struct link *link)
{
	struct dconn_transport *transport = link->transport;
	struct link_event event = { link, .status = link->failure, .reached = link->reached };

	event.completed = operations_take_completion(link, &event.completion);
	if (event.completed)
		return event;
	set_due(link, false);
	link->failure = UCS_OK;
	if (link->in_use && event.status != UCS_OK)
		return event;
	if (link->broken && !link->in_use)
		close_endpoint(link);
	else if (!TAILQ_EMPTY(&link->held))
		operations_release(link);
	else
		return (struct link_event){ 0 };
	progress_wake(transport);
	return (struct link_event){ 0 };
}

static struct link_event next_event(struct dconn_transport *transport)
{
	struct link_event event = { 0 };

	transport_lock(transport);
	while (!event.link && !TAILQ_EMPTY(&transport->due))
		event = service(TAILQ_FIRST(&transport->due));
	transport_unlock(transport);
	return event;
}

/* UCX reports a refused connect as a time-out, and names no address. */
static void report_drop(struct dconn_host *host, struct link_event event)
{
	const char *reason = event.reached ? "connection lost" : "connection refused or unanswered";
	struct dconn_error why;

	if (event.status != UCS_ERR_ENDPOINT_TIMEOUT)
		reason = ucs_status_string(event.status);
	error_set(&why, "link: %s", reason);
	host->dropped(host, &event.link->base, event.reached, why.text);
}

/* One at a time, since an upcall may hang up any link. */
void links_service(struct dconn_transport *transport)
{
	struct dconn_host *host = transport->host;

	for (struct link_event event = next_event(transport); event.link;
	     event = next_event(transport))
		if (event.completed)
			host->accessed(host, &event.link->base, event.completion.ticket,
				       event.completion.done);
		else
			report_drop(host, event);
}

void links_drop_all(struct dconn_transport *transport, ucs_status_t status)
{
	struct link *link;

	LIST_FOREACH(link, &transport->links, entry)
		link_set_status(link, status);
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
