#include "manager.h"

#include <errno.h>
#include <sodium.h>
#include <sys/param.h>

#include "device/pinning.h"
#include "link.h"
#include "util/clock.h"
#include "util/text.h"
#include "work.h"

#define FIRST_REPEAT_MS 50
#define LONGEST_REPEAT_MS 1000

enum datagram_kind {
	DATAGRAM_REQUEST = 1,
	DATAGRAM_ACCEPT,
	DATAGRAM_GOODBYE
};

/* All kinds have one layout, which fits the smallest MTU. Only a request needs the last two. */
enum {
	AT_DATAGRAM_KIND = 0,
	AT_ID = 4,
	AT_QP_NUMBER = 12,
	AT_PSN = 16,
	AT_ADDRESS = 20,
	AT_HEADER = AT_ADDRESS + ADDRESS_SIZE,
	DATAGRAM_SIZE = AT_HEADER + DCONN_HEADER_SIZE,
};

bool manager_open(struct dconn_transport *transport, struct dconn_error *error)
{
	struct manager *manager = &transport->manager;

	manager->qkey = randombytes_random() & QKEY_MASK;
	manager->qp = datagram_create(transport);
	if (manager->qp && datagram_start(manager->qp, &transport->device.port, manager->qkey))
		return true;
	return pinning_explain(error, "cannot make a queue pair", errno, PINNED_BY_A_QUEUE);
}

void manager_close(struct manager *manager)
{
	if (manager->qp)
		ibv_destroy_qp(manager->qp);
}

/* Sending. */

static void encode(const struct link *link, enum datagram_kind kind, uint8_t *bytes)
{
	memset(bytes, 0, DATAGRAM_SIZE);
	store_u32(bytes + AT_DATAGRAM_KIND, kind);
	store_u64(bytes + AT_ID, link->id);
	store_u32(bytes + AT_QP_NUMBER, link->qp_end.qp_number);
	store_u32(bytes + AT_PSN, link->qp_end.first_psn);
	if (kind == DATAGRAM_REQUEST) {
		memcpy(bytes + AT_ADDRESS, link->transport->encoded_address, ADDRESS_SIZE);
		memcpy(bytes + AT_HEADER, link->greeting, DCONN_HEADER_SIZE);
	}
}

/* A datagram that cannot be sent now is dropped, as if the network had lost it. */
static void send_datagram(struct link *link, enum datagram_kind kind)
{
	struct manager *manager = &link->transport->manager;

	if (manager->halted || !link->path)
		return;
	struct buffer *buffer =
		pool_take(&link->transport->pools[POOL_SEND], 0, link, FOR_DATAGRAM);

	if (!buffer)
		return;
	struct ibv_sge span = buffer_span(buffer, DATAGRAM_SIZE);
	struct ibv_send_wr *refused, work = {
		.wr_id = buffer_work_id(buffer),
		.sg_list = &span,
		.num_sge = 1,
		.opcode = IBV_WR_SEND,
		.wr.ud = { link->path, link->peer.qp_number, link->peer.qkey },
	};

	encode(link, kind, buffer->bytes);
	if (ibv_post_send(manager->qp, &work, &refused) != 0) {
		buffer_release(buffer);
		return;
	}
	manager->posted++;
	link->datagrams++;
}

/* Repeats without limit: libdconn times the connect. */
void manager_request(struct link *link)
{
	link->repeat_ms =
		link->repeat_ms ? MIN(2 * link->repeat_ms, LONGEST_REPEAT_MS) : FIRST_REPEAT_MS;
	timer_start(link->timer, link->repeat_ms);
	send_datagram(link, DATAGRAM_REQUEST);
}

void manager_say_goodbye(struct link *link)
{
	send_datagram(link, DATAGRAM_GOODBYE);
}

/*
 * A failed send halts the queue pair. Restart it, so that one bad peer does not block all others.
 */
void manager_on_error(struct dconn_transport *transport)
{
	struct manager *manager = &transport->manager;

	manager->halted = manager->posted ||
			  !datagram_start(manager->qp, &transport->device.port, manager->qkey);
}

void manager_on_sent(struct link *link, bool succeeded)
{
	struct manager *manager = &link->transport->manager;

	link->datagrams--;
	manager->posted--;
	if (!succeeded || manager->halted)
		manager_on_error(link->transport);
}

/* Dialling. */

/*
 * On RoCE the kernel looks for the neighbour here, and waits up to a second for one that does not
 * answer. The lock is dropped meanwhile, so that other threads can send.
 */
static bool find_path(struct link *link, struct dconn_error *error)
{
	struct dconn_transport *transport = link->transport;
	struct ibv_ah_attr path = address_path(&transport->device.port, &link->peer);

	if (transport->breakdown)
		return error_set(error, "%s", transport->breakdown);
	if (transport->port_is_down)
		return error_set(error, "port %u of %s is down", transport->device.port.number,
				 device_name(&transport->device));
	if (!address_reaches(&transport->address, &link->peer, error))
		return false;
	pthread_mutex_unlock(&transport->lock);
	link->path = ibv_create_ah(transport->domain, &path);
	const int failure = errno;

	pthread_mutex_lock(&transport->lock);
	return link->path || error_set(error, "no path from %s: %s",
				       device_name(&transport->device), strerror(failure));
}

static struct link *dial(struct dconn_transport *transport, const struct address *peer,
			 struct dconn_error *error)
{
	uint64_t id;

	randombytes_buf(&id, sizeof(id));
	struct link *link = link_create(transport, id, peer, LINK_DIALLING);

	if (!link) {
		error_set(error, "out of memory");
		return NULL;
	}
	if (find_path(link, error) && link_make_queue_pair(link, error))
		return link;
	link_destroy(link);
	return NULL;
}

struct dconn_link *verbs_dial(struct dconn_transport *transport, const uint8_t *address,
			      size_t size, struct dconn_error *error)
{
	struct dconn_error why;
	struct address peer;

	if (!address_decode(&peer, address, size)) {
		error_set(error, "link: the peer's address is malformed");
		return NULL;
	}
	pthread_mutex_lock(&transport->lock);
	struct link *link = dial(transport, &peer, &why);

	pthread_mutex_unlock(&transport->lock);
	if (link)
		return &link->base;
	error_set(error, "%s: %s", address_text(&peer).text, why.text);
	return NULL;
}

/* Receiving. */

static bool connect_to_sender(struct link *link, const uint8_t *datagram, struct dconn_error *error)
{
	const struct qp_end theirs = { load_u32(datagram + AT_QP_NUMBER) & NUMBER_MASK,
				       load_u32(datagram + AT_PSN) & NUMBER_MASK };

	return reliable_connect(link->qp, link->transport, &link->peer, link->qp_end, theirs) ||
	       error_set(error, "cannot connect a queue pair: %s", strerror(errno));
}

/* Gives libdconn the link before making its queue pair, so that a failure there can be reported. */
static void on_new_request(struct dconn_transport *transport, const uint8_t *datagram)
{
	struct dconn_host *host = transport->host;
	struct dconn_error why;
	struct address peer;

	if (transport->closing || !host->admits(host, datagram + AT_HEADER) ||
	    !address_decode(&peer, datagram + AT_ADDRESS, ADDRESS_SIZE))
		return;
	struct link *link =
		link_create(transport, load_u64(datagram + AT_ID), &peer, LINK_ACCEPTED);

	if (!link)
		return;
	const bool has_path = find_path(link, &why);

	link_deliver(link, datagram + AT_HEADER, NULL);
	if (!link_is_open(link))
		return;
	if (has_path && link_make_queue_pair(link, &why) && connect_to_sender(link, datagram, &why))
		send_datagram(link, DATAGRAM_ACCEPT);
	else
		link_fail_to_connect(link, why.text);
}

static void on_accept(struct link *link, const uint8_t *datagram)
{
	struct dconn_error why;

	if (!connect_to_sender(link, datagram, &why)) {
		link_fail_to_connect(link, why.text);
		return;
	}
	evtimer_del(link->timer);
	link->phase = LINK_READY;
	/* The listener starts with no credit, so ours is the first packet. */
	link->outbox.credits = link->inbox.credits_owed = MOST_CREDITS;
	work_post(link);
}

void manager_on_datagram(struct dconn_transport *transport, const uint8_t *bytes, size_t size)
{
	/* The device leaves room for a routing header, whether one came or not. */
	if (size != sizeof(struct ibv_grh) + DATAGRAM_SIZE)
		return;
	const uint8_t *datagram = bytes + sizeof(struct ibv_grh);
	const uint32_t kind = load_u32(datagram + AT_DATAGRAM_KIND);
	struct link *link = link_with_id(transport, load_u64(datagram + AT_ID));

	if (!link) {
		if (kind == DATAGRAM_REQUEST)
			on_new_request(transport, datagram);
	} else if (kind == DATAGRAM_GOODBYE) {
		link_on_goodbye(link);
	} else if (kind == DATAGRAM_REQUEST && link->phase == LINK_ACCEPTED && link_is_open(link)) {
		send_datagram(link, DATAGRAM_ACCEPT);
	} else if (kind == DATAGRAM_ACCEPT && link->phase == LINK_DIALLING && link_is_open(link)) {
		on_accept(link, datagram);
	}
}
