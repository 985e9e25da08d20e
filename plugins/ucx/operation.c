/* Frames and accesses on their way out. The caller's own thread gives them to UCX. */
#include <string.h>

#include "link.h"
#include "util/macros.h"
#include "util/wire.h"

/* Above this, a payload waits at the sender until the receiver has admitted its header. */
#define EAGER_LIMIT 32768

enum operation_kind {
	OPERATION_FRAME,
	OPERATION_READ,
	OPERATION_WRITE,
};

/* One frame, read or write. It lasts until UCX has finished with it. */
struct operation {
	TAILQ_ENTRY(operation) entry;
	struct link *link;
	enum operation_kind kind;
	struct dconn_blob *payload;
	ucp_dt_iov_t vector; /* of the payload */
	unsigned requests;   /* that have not ended */
	ucs_status_t status; /* their first failure */

	/* Of an access. */
	bool awaited; /* its end is to be reported to libdconn */
	uint64_t ticket, remote_address;
	ucp_rkey_h rkey;

	uint8_t bytes[]; /* a frame's header, or the packed key of an access */
};

static void operation_destroy(struct operation *operation)
{
	dconn_blob_release(operation->payload);
	free(operation);
}

void operations_destroy(struct operations *operations)
{
	for (struct operation *operation = TAILQ_FIRST(operations), *next; operation;
	     operation = next) {
		next = TAILQ_NEXT(operation, entry);
		operation_destroy(operation);
	}
	TAILQ_INIT(operations);
}

void operations_abandon(struct link *link)
{
	struct operation *operation;

	operations_destroy(&link->held);
	operations_destroy(&link->completed);
	TAILQ_FOREACH(operation, &link->posted, entry)
		operation->awaited = false;
}

bool operations_take_completion(struct link *link, struct completion *completion)
{
	struct operation *operation = TAILQ_FIRST(&link->completed);

	if (!operation)
		return false;
	*completion = (struct completion){ operation->ticket, operation->status == UCS_OK };
	TAILQ_REMOVE(&link->completed, operation, entry);
	operation_destroy(operation);
	return true;
}

/* Ending. */

static void complete(struct operation *operation)
{
	struct link *link = operation->link;

	TAILQ_REMOVE(&link->posted, operation, entry);
	if (operation->rkey)
		ucp_rkey_destroy(operation->rkey);
	if (operation->status == UCS_OK)
		link->reached = true;
	else if (operation->kind == OPERATION_FRAME)
		link_set_status(link, operation->status);
	if (operation->awaited) {
		TAILQ_INSERT_TAIL(&link->completed, operation, entry);
		link_set_status(link, UCS_OK);
	} else {
		operation_destroy(operation);
	}
}

static void end_request(struct operation *operation, ucs_status_t status)
{
	if (operation->status == UCS_OK)
		operation->status = status;
	if (--operation->requests == 0)
		complete(operation);
}

static void on_request_ended(void *request, ucs_status_t status, void *argument)
{
	struct operation *operation = argument;
	struct link *link = operation->link;

	end_request(operation, status);
	link_destroy_if_ended(link);
	ucp_request_free(request);
}

/* Starting. */

static ucp_request_param_t request_params(struct operation *operation)
{
	return (ucp_request_param_t){
		.op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA,
		.cb.send = on_request_ended,
		.user_data = operation,
	};
}

/* Counts a request that is pending. Returns the failure of one that is not. */
static ucs_status_t track(struct operation *operation, ucs_status_ptr_t request)
{
	if (!UCS_PTR_IS_PTR(request))
		return UCS_PTR_STATUS(request);
	operation->requests++;
	return UCS_OK;
}

static ucs_status_t post_frame(struct operation *operation)
{
	const ucp_dt_iov_t *vector = &operation->vector;
	const bool eager = vector->length <= EAGER_LIMIT;
	ucp_request_param_t params = request_params(operation);

	params.op_attr_mask |= UCP_OP_ATTR_FIELD_FLAGS | UCP_OP_ATTR_FIELD_DATATYPE;
	params.flags = eager ? UCP_AM_SEND_FLAG_EAGER : UCP_AM_SEND_FLAG_RNDV;
	params.datatype = eager ? ucp_dt_make_contig(1) : ucp_dt_make_iov();
	return track(operation,
		     ucp_am_send_nbx(operation->link->endpoint, FRAME_MESSAGE_ID, operation->bytes,
				     DCONN_HEADER_SIZE, eager ? vector->buffer : vector,
				     eager ? vector->length : 1, &params));
}

/* A put ends when its source is free again. Only the flush shows that the peer has it. */
static ucs_status_t post_access(struct operation *operation)
{
	const ucp_request_param_t params = request_params(operation);
	const ucp_dt_iov_t local = operation->vector;
	ucp_ep_h endpoint = operation->link->endpoint;
	ucp_rkey_h rkey;
	ucs_status_t status = ucp_ep_rkey_unpack(endpoint, operation->bytes, &rkey);

	if (status != UCS_OK)
		return status;
	operation->rkey = rkey;
	if (operation->kind == OPERATION_READ)
		return track(operation, ucp_get_nbx(endpoint, local.buffer, local.length,
						    operation->remote_address, rkey, &params));
	status = track(operation, ucp_put_nbx(endpoint, local.buffer, local.length,
					      operation->remote_address, rkey, &params));
	return status == UCS_OK ? track(operation, ucp_ep_flush_nbx(endpoint, &params)) : status;
}

static void post(struct operation *operation)
{
	TAILQ_INSERT_TAIL(&operation->link->posted, operation, entry);
	/* our own count, so that it cannot complete between two requests */
	operation->requests = 1;
	end_request(operation, operation->kind == OPERATION_FRAME ? post_frame(operation)
								  : post_access(operation));
}

void operations_release(struct link *link)
{
	for (struct operation *operation = TAILQ_FIRST(&link->held), *next;
	     operation && !link->connecting && !link->broken; operation = next) {
		next = TAILQ_NEXT(operation, entry);
		TAILQ_REMOVE(&link->held, operation, entry);
		post(operation);
	}
}

/* The handlers. */

static struct operation *operation_create(enum operation_kind kind, struct bytes bytes,
					  struct dconn_blob *payload)
{
	struct operation *operation = malloc(sizeof(*operation) + bytes.size);

	if (!operation)
		return NULL;
	*operation = (struct operation){ .kind = kind, .payload = dconn_blob_hold(payload) };
	if (payload)
		operation->vector = (ucp_dt_iov_t){ payload->bytes, payload->size };
	memcpy(operation->bytes, bytes.data, bytes.size);
	return operation;
}

/* Drops the link with `failure` if there is no operation. */
static void submit(struct dconn_link *base, struct operation *operation, ucs_status_t failure)
{
	struct link *link = CONTAINER_OF(base, struct link, base);
	bool unfinished;

	transport_lock(link->transport);
	if (operation) {
		operation->link = link;
		TAILQ_INSERT_TAIL(&link->held, operation, entry);
		operations_release(link);
	} else {
		link_set_status(link, failure);
	}
	unfinished = !link->transport->driving && (link->due || !TAILQ_EMPTY(&link->posted));
	transport_unlock(link->transport);
	if (unfinished)
		progress_wake(link->transport);
}

void link_send(struct dconn_link *base, const uint8_t header[DCONN_HEADER_SIZE],
	       struct dconn_blob *payload)
{
	const struct bytes bytes = { header, DCONN_HEADER_SIZE };

	submit(base, operation_create(OPERATION_FRAME, bytes, payload), UCS_ERR_NO_MEMORY);
}

void link_access(struct dconn_link *base, const struct dconn_access *access)
{
	const struct dconn_key *key = access->key;

	if (key->size <= KEY_RKEY_AT) {
		submit(base, NULL, UCS_ERR_INVALID_PARAM);
		return;
	}
	const struct bytes rkey = { key->bytes + KEY_RKEY_AT, key->size - KEY_RKEY_AT };
	struct operation *operation = operation_create(
		access->write ? OPERATION_WRITE : OPERATION_READ, rkey, access->local);

	if (operation) {
		operation->awaited = true;
		operation->ticket = access->ticket;
		operation->remote_address = load_u64(key->bytes) + access->offset;
	}
	submit(base, operation, UCS_ERR_NO_MEMORY);
}
