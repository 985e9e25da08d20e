/* Frames on their way in. A small payload comes with its header, and a large one is fetched. */
#include <string.h>

#include "transport.h"
#include "util/text.h"

struct arrival {
	TAILQ_ENTRY(arrival) entry; /* in `fetching` or `arrived` */
	struct dconn_transport *transport;
	struct dconn_blob *payload; /* NULL if empty */
	ucp_dt_iov_t vector;        /* of the payload, while it is fetched */
	uint8_t header[DCONN_HEADER_SIZE];
};

static struct arrival *arrival_create(struct dconn_transport *transport, const void *header,
				      size_t size)
{
	struct arrival *arrival = malloc(sizeof(*arrival));

	if (!arrival)
		return NULL;
	arrival->transport = transport;
	memcpy(arrival->header, header, DCONN_HEADER_SIZE);
	arrival->payload = size ? dconn_blob_create(size) : NULL;
	if (size && !arrival->payload) {
		free(arrival);
		return NULL;
	}
	return arrival;
}

static void arrival_destroy(struct arrival *arrival)
{
	dconn_blob_release(arrival->payload);
	free(arrival);
}

/* A fetch that fails also fails at the sender, whose link then drops. */
static void end_fetch(struct arrival *arrival, ucs_status_t status)
{
	TAILQ_REMOVE(&arrival->transport->fetching, arrival, entry);
	if (status == UCS_OK)
		TAILQ_INSERT_TAIL(&arrival->transport->arrived, arrival, entry);
	else
		arrival_destroy(arrival);
}

static void on_fetched(void *request, ucs_status_t status, size_t size, void *argument)
{
	end_fetch(argument, status);
	ucp_request_free(request);
}

static void fetch(struct arrival *arrival, void *descriptor)
{
	const ucp_request_param_t params = {
		.op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA |
				UCP_OP_ATTR_FIELD_DATATYPE,
		.datatype = ucp_dt_make_iov(),
		.cb.recv_am = on_fetched,
		.user_data = arrival,
	};
	ucs_status_ptr_t request;

	arrival->vector = (ucp_dt_iov_t){ arrival->payload->bytes, arrival->payload->size };
	TAILQ_INSERT_TAIL(&arrival->transport->fetching, arrival, entry);
	request = ucp_am_recv_data_nbx(arrival->transport->context.worker, descriptor,
				       &arrival->vector, 1, &params);
	if (!UCS_PTR_IS_PTR(request))
		end_fetch(arrival, UCS_PTR_STATUS(request));
}

/* Returning without a fetch discards the message. */
static ucs_status_t on_message(void *argument, const void *header, size_t header_size, void *data,
			       size_t size, const ucp_am_recv_param_t *params)
{
	struct dconn_transport *transport = argument;

	if (header_size != DCONN_HEADER_SIZE || size > DCONN_MAX_PAYLOAD ||
	    !transport->host->admits(transport->host, header))
		return UCS_OK;
	struct arrival *arrival = arrival_create(transport, header, size);

	if (!arrival) {
		/* We cannot tell whose frame is lost. Every peer that reconnects sends again. */
		links_drop_all(transport, UCS_ERR_NO_MEMORY);
	} else if (size && (params->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV)) {
		fetch(arrival, data);
	} else {
		if (size)
			memcpy(arrival->payload->bytes, data, size);
		TAILQ_INSERT_TAIL(&transport->arrived, arrival, entry);
	}
	return UCS_OK;
}

bool inbox_open(struct dconn_transport *transport, struct dconn_error *error)
{
	const ucp_am_handler_param_t params = {
		.field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_FLAGS |
			      UCP_AM_HANDLER_PARAM_FIELD_CB | UCP_AM_HANDLER_PARAM_FIELD_ARG,
		.id = FRAME_MESSAGE_ID,
		.flags = UCP_AM_FLAG_WHOLE_MSG,
		.cb = on_message,
		.arg = transport,
	};
	const ucs_status_t status =
		ucp_worker_set_am_recv_handler(transport->context.worker, &params);

	return status == UCS_OK ||
	       error_set(error, "UCX takes no active messages: %s", ucs_status_string(status));
}

static void destroy_all(struct arrivals *arrivals)
{
	struct arrival *next = TAILQ_FIRST(arrivals);

	while (next) {
		struct arrival *arrival = next;

		next = TAILQ_NEXT(arrival, entry);
		arrival_destroy(arrival);
	}
}

void inbox_deliver(struct dconn_transport *transport)
{
	struct arrivals batch = TAILQ_HEAD_INITIALIZER(batch);
	struct arrival *arrival;

	if (TAILQ_EMPTY(&transport->arrived))
		return;
	TAILQ_CONCAT(&batch, &transport->arrived, entry);
	transport_unlock(transport);
	/* Frames are not tied to a link here, so a refused frame has no link to drop. */
	TAILQ_FOREACH(arrival, &batch, entry)
		(void)transport->host->received(transport->host, NULL, arrival->header,
						arrival->payload);
	destroy_all(&batch);
	transport_lock(transport);
}

void inbox_free(struct dconn_transport *transport)
{
	destroy_all(&transport->fetching);
	destroy_all(&transport->arrived);
}
