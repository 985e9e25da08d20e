/* Frames and accesses on their way out. The caller's own thread gives them to UCX. */
#include <string.h>

#include "link.h"
#include "util/macros.h"
#include "util/wire.h"

/* Above this, a payload waits at the sender until the receiver has admitted its header. */
#define EAGER_LIMIT 32768

enum errand {
	ERRAND_FRAME,
	ERRAND_READ,
	ERRAND_WRITE,
};

/* It lasts until UCX has no more need of it. */
struct departure {
	TAILQ_ENTRY(departure) entry;
	struct link *link;
	enum errand errand;
	struct dconn_blob *payload;
	ucp_dt_iov_t vector; /* of the payload */
	unsigned requests;   /* that have not ended */
	ucs_status_t status; /* their first failure */

	/* Of an access. */
	bool awaited; /* libdconn wants to hear of its end */
	uint64_t ticket, remote_address;
	ucp_rkey_h rkey;

	uint8_t bytes[]; /* a frame's header, or the packed key of an access */
};

static void departure_destroy(struct departure *departure)
{
	dconn_blob_release(departure->payload);
	free(departure);
}

void departures_destroy(struct departures *departures)
{
	for (struct departure *departure = TAILQ_FIRST(departures), *next; departure;
	     departure = next) {
		next = TAILQ_NEXT(departure, entry);
		departure_destroy(departure);
	}
	TAILQ_INIT(departures);
}

void departures_abandon(struct link *link)
{
	struct departure *departure;

	departures_destroy(&link->held);
	departures_destroy(&link->landed);
	TAILQ_FOREACH(departure, &link->flying, entry)
		departure->awaited = false;
}

bool departures_take_landing(struct link *link, struct landing *landing)
{
	struct departure *departure = TAILQ_FIRST(&link->landed);

	if (!departure)
		return false;
	*landing = (struct landing){ departure->ticket, departure->status == UCS_OK };
	TAILQ_REMOVE(&link->landed, departure, entry);
	departure_destroy(departure);
	return true;
}

/* Ending. */

static void land(struct departure *departure)
{
	struct link *link = departure->link;

	TAILQ_REMOVE(&link->flying, departure, entry);
	if (departure->rkey)
		ucp_rkey_destroy(departure->rkey);
	if (departure->status == UCS_OK)
		link->reached = true;
	else if (departure->errand == ERRAND_FRAME)
		link_note_status(link, departure->status);
	if (departure->awaited) {
		TAILQ_INSERT_TAIL(&link->landed, departure, entry);
		link_note_status(link, UCS_OK);
	} else {
		departure_destroy(departure);
	}
}

static void end_request(struct departure *departure, ucs_status_t status)
{
	if (departure->status == UCS_OK)
		departure->status = status;
	if (--departure->requests == 0)
		land(departure);
}

static void on_request_ended(void *request, ucs_status_t status, void *argument)
{
	struct departure *departure = argument;
	struct link *link = departure->link;

	end_request(departure, status);
	link_destroy_if_ended(link);
	ucp_request_free(request);
}

/* Starting. */

static ucp_request_param_t request_params(struct departure *departure)
{
	return (ucp_request_param_t){
		.op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA,
		.cb.send = on_request_ended,
		.user_data = departure,
	};
}

/* Counts a request that is pending. Returns the failure of one that is not. */
static ucs_status_t track(struct departure *departure, ucs_status_ptr_t request)
{
	if (!UCS_PTR_IS_PTR(request))
		return UCS_PTR_STATUS(request);
	departure->requests++;
	return UCS_OK;
}

static ucs_status_t post_frame(struct departure *departure)
{
	const ucp_dt_iov_t *vector = &departure->vector;
	const bool eager = vector->length <= EAGER_LIMIT;
	ucp_request_param_t params = request_params(departure);

	params.op_attr_mask |= UCP_OP_ATTR_FIELD_FLAGS | UCP_OP_ATTR_FIELD_DATATYPE;
	params.flags = eager ? UCP_AM_SEND_FLAG_EAGER : UCP_AM_SEND_FLAG_RNDV;
	params.datatype = eager ? ucp_dt_make_contig(1) : ucp_dt_make_iov();
	return track(departure,
		     ucp_am_send_nbx(departure->link->endpoint, FRAME_MESSAGE_ID, departure->bytes,
				     DCONN_HEADER_SIZE, eager ? vector->buffer : vector,
				     eager ? vector->length : 1, &params));
}

/* A put ends when its source is free again. Only the flush shows that the peer has it. */
static ucs_status_t post_access(struct departure *departure)
{
	const ucp_request_param_t params = request_params(departure);
	const ucp_dt_iov_t local = departure->vector;
	ucp_ep_h endpoint = departure->link->endpoint;
	ucp_rkey_h rkey;
	ucs_status_t status = ucp_ep_rkey_unpack(endpoint, departure->bytes, &rkey);

	if (status != UCS_OK)
		return status;
	departure->rkey = rkey;
	if (departure->errand == ERRAND_READ)
		return track(departure, ucp_get_nbx(endpoint, local.buffer, local.length,
						    departure->remote_address, rkey, &params));
	status = track(departure, ucp_put_nbx(endpoint, local.buffer, local.length,
					      departure->remote_address, rkey, &params));
	return status == UCS_OK ? track(departure, ucp_ep_flush_nbx(endpoint, &params)) : status;
}

static void depart(struct departure *departure)
{
	TAILQ_INSERT_TAIL(&departure->link->flying, departure, entry);
	departure->requests = 1; /* ours, so that it cannot land between two of UCX's */
	end_request(departure, departure->errand == ERRAND_FRAME ? post_frame(departure)
								 : post_access(departure));
}

void departures_release(struct link *link)
{
	for (struct departure *departure = TAILQ_FIRST(&link->held), *next;
	     departure && !link->connecting && !link->broken; departure = next) {
		next = TAILQ_NEXT(departure, entry);
		TAILQ_REMOVE(&link->held, departure, entry);
		depart(departure);
	}
}

/* The handlers. */

static struct departure *departure_create(enum errand errand, struct bytes bytes,
					  struct dconn_blob *payload)
{
	struct departure *departure = malloc(sizeof(*departure) + bytes.size);

	if (!departure)
		return NULL;
	*departure = (struct departure){ .errand = errand, .payload = dconn_blob_hold(payload) };
	if (payload)
		departure->vector = (ucp_dt_iov_t){ payload->bytes, payload->size };
	memcpy(departure->bytes, bytes.data, bytes.size);
	return departure;
}

/* Drops the link with `failure` if there is no departure. */
static void submit(struct dconn_link *base, struct departure *departure, ucs_status_t failure)
{
	struct link *link = CONTAINER_OF(base, struct link, base);
	bool unfinished;

	transport_lock(link->transport);
	if (departure) {
		departure->link = link;
		TAILQ_INSERT_TAIL(&link->held, departure, entry);
		departures_release(link);
	} else {
		link_note_status(link, failure);
	}
	unfinished = !link->transport->driving && (link->due || !TAILQ_EMPTY(&link->flying));
	transport_unlock(link->transport);
	if (unfinished)
		progress_wake(link->transport);
}

void link_send(struct dconn_link *base, const uint8_t header[DCONN_HEADER_SIZE],
	       struct dconn_blob *payload)
{
	const struct bytes bytes = { header, DCONN_HEADER_SIZE };

	submit(base, departure_create(ERRAND_FRAME, bytes, payload), UCS_ERR_NO_MEMORY);
}

void link_access(struct dconn_link *base, const struct dconn_access *access)
{
	const struct dconn_key *key = access->key;

	if (key->size <= KEY_RKEY_AT) {
		submit(base, NULL, UCS_ERR_INVALID_PARAM);
		return;
	}
	const struct bytes rkey = { key->bytes + KEY_RKEY_AT, key->size - KEY_RKEY_AT };
	struct departure *departure =
		departure_create(access->write ? ERRAND_WRITE : ERRAND_READ, rkey, access->local);

	if (departure) {
		departure->awaited = true;
		departure->ticket = access->ticket;
		departure->remote_address = load_u64(key->bytes) + access->offset;
	}
	submit(base, departure, UCS_ERR_NO_MEMORY);
}
