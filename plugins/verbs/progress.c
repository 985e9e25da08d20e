#include "progress.h"

#include <errno.h>
#include <poll.h>

#include "link.h"
#include "util/clock.h"
#include "util/text.h"
#include "work.h"

#define BATCH 32

static const char device_failed[] = "the RDMA device failed";

/*
 * The descriptors of a device that was removed stay readable, so they are left alone
 * from now on.
 */
static void break_down(struct dconn_transport *transport)
{
	struct link *link;

	transport->breakdown = device_failed;
	event_del(transport->on_completion);
	event_del(transport->on_async_event);
	LIST_FOREACH(link, &transport->links, among_all)
		link_fail_to_connect(link, device_failed);
}

/* Returns an errno, or 0. */
static int post_receive(struct dconn_transport *transport, const struct buffer *buffer)
{
	struct ibv_sge span = buffer_span(buffer, PACKET_SIZE);
	struct ibv_recv_wr *refused,
		work = { .wr_id = buffer_work_id(buffer), .sg_list = &span, .num_sge = 1 };

	return ibv_post_srq_recv(transport->receives, &work, &refused);
}

/* Completions. */

static void on_received(struct dconn_transport *transport, const struct ibv_wc *completion,
			const struct buffer *buffer)
{
	const bool succeeded = completion->status == IBV_WC_SUCCESS;
	const bool is_datagram = completion->qp_num == transport->address.qp_number;
	struct link *link = link_with_number(transport, completion->qp_num);

	if (is_datagram && succeeded)
		manager_on_datagram(transport, buffer->bytes, completion->byte_len);
	else if (is_datagram)
		manager_on_error(transport);
	else if (link && !succeeded)
		link_fail(link, ibv_wc_status_str(completion->status));
	else if (link && completion->opcode == IBV_WC_RECV)
		inbox_on_packet(link, buffer->bytes, completion->byte_len);
	if (post_receive(transport, buffer) != 0)
		break_down(transport);
}

static void on_link_work(const struct buffer *buffer, enum ibv_wc_status status)
{
	struct link *link = buffer->link;

	work_on_complete(buffer);
	if (status != IBV_WC_SUCCESS)
		link_fail(link, ibv_wc_status_str(status));
	else if (buffer->purpose == FOR_GOODBYE)
		link_on_goodbye(link);
	else if (buffer->purpose == FOR_PULL && link_is_open(link))
		inbox_on_pulled(link, buffer);
	else if (buffer->purpose == FOR_ACCESS && link_is_open(link))
		accesses_on_piece(link, buffer);
}

static void dispatch(struct dconn_transport *transport, const struct ibv_wc *completion)
{
	struct buffer *buffer = buffer_of_work(transport->pools, completion->wr_id);

	if (!buffer)
		return;
	if (buffer->pool->shape.id == POOL_RECEIVE) {
		on_received(transport, completion, buffer);
		return;
	}
	if (buffer->purpose == FOR_DATAGRAM)
		manager_on_sent(buffer->link, completion->status == IBV_WC_SUCCESS);
	else
		on_link_work(buffer, completion->status);
	buffer_release(buffer);
}

/*
 * Takes at least all that the queue holds now, and not much more, so that the event loop's other
 * work gets its turn. Whatever is left came after the channel was armed.
 */
static void drain(struct dconn_transport *transport)
{
	struct ibv_wc batch[BATCH];
	int count = BATCH;

	for (int taken = 0; count == BATCH && taken < transport->completions->cqe; taken += count) {
		count = ibv_poll_cq(transport->completions, BATCH, batch);
		for (int i = 0; i < count; i++)
			dispatch(transport, &batch[i]);
		work_post_due(transport);
	}
	if (count < 0)
		break_down(transport);
}

static bool rearm(struct dconn_transport *transport)
{
	struct ibv_cq *queue;
	void *context;

	if (ibv_get_cq_event(transport->channel, &queue, &context) != 0)
		return errno == EAGAIN || errno == EINTR;
	ibv_ack_cq_events(queue, 1);
	return ibv_req_notify_cq(queue, 0) == 0;
}

static void on_completion(evutil_socket_t fd, short what, void *argument)
{
	struct dconn_transport *transport = argument;
	const bool armed = rearm(transport);

	pthread_mutex_lock(&transport->lock);
	if (armed)
		drain(transport);
	else
		break_down(transport);
	pthread_mutex_unlock(&transport->lock);
}

/* The device's events. */

static void handle_async_event(struct dconn_transport *transport,
			       const struct ibv_async_event *event)
{
	switch (event->event_type) {
	case IBV_EVENT_QP_FATAL:
	case IBV_EVENT_QP_REQ_ERR:
	case IBV_EVENT_QP_ACCESS_ERR:
		if (event->element.qp == transport->manager.qp)
			manager_on_error(transport);
		else
			link_fail(event->element.qp->qp_context,
				  ibv_event_type_str(event->event_type));
		break;
	case IBV_EVENT_PORT_ERR: /* links retry for some seconds, and may outlast it */
	case IBV_EVENT_PORT_ACTIVE:
		if (event->element.port_num == transport->device.port.number)
			transport->port_is_down = event->event_type == IBV_EVENT_PORT_ERR;
		break;
	case IBV_EVENT_CQ_ERR:
	case IBV_EVENT_SRQ_ERR:
	case IBV_EVENT_DEVICE_FATAL:
		break_down(transport);
		break;
	default:
		break;
	}
}

static void on_async_event(evutil_socket_t fd, short what, void *argument)
{
	struct dconn_transport *transport = argument;
	struct ibv_async_event event;

	pthread_mutex_lock(&transport->lock);
	drain(transport); /* what arrived before a link failed still counts */
	if (ibv_get_async_event(transport->device.context, &event) == 0) {
		handle_async_event(transport, &event);
		ibv_ack_async_event(&event);
	} else if (errno != EAGAIN && errno != EINTR) {
		break_down(transport);
	}
	pthread_mutex_unlock(&transport->lock);
}

/* Starting and finishing. */

static bool watch(struct dconn_transport *transport, int fd, event_callback_fn callback,
		  struct event **event)
{
	*event = event_new(transport->host->events, fd, EV_READ | EV_PERSIST, callback, transport);
	return *event && evutil_make_socket_nonblocking(fd) == 0 && event_add(*event, NULL) == 0;
}

bool progress_start(struct dconn_transport *transport, struct dconn_error *error)
{
	const struct pool *pool = &transport->pools[POOL_RECEIVE];
	int failure = ibv_req_notify_cq(transport->completions, 0);

	for (size_t i = 0; i < pool->shape.count && !failure; i++)
		failure = post_receive(transport, &pool->buffers[i]);
	if (failure)
		return error_set(error, "cannot start its queues: %s", strerror(failure));
	return (watch(transport, transport->channel->fd, on_completion,
		      &transport->on_completion) &&
		watch(transport, transport->device.context->async_fd, on_async_event,
		      &transport->on_async_event)) ||
	       error_set(error, "out of memory");
}

static bool has_unsent(const struct dconn_transport *transport)
{
	const struct link *link;

	if (transport->breakdown)
		return false;
	LIST_FOREACH(link, &transport->links, among_all)
		if (link->datagrams || (link->hung_up && link->phase != LINK_ENDED))
			return true;
	return false;
}

/* This waits for the peers' devices, which answer even for a process that is stopped. */
void progress_finish(struct dconn_transport *transport)
{
	const uint64_t deadline = clock_ms() + LINGER_MS;

	transport->closing = true;
	for (uint64_t now; has_unsent(transport) && (now = clock_ms()) < deadline;) {
		struct pollfd channel = { .fd = transport->channel->fd, .events = POLLIN };

		if (poll(&channel, 1, (int)(deadline - now)) > 0)
			on_completion(channel.fd, EV_READ, transport);
	}
	event_discard(transport->on_completion);
	event_discard(transport->on_async_event);
}
