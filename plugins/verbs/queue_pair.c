#include "queue_pair.h"

#include <errno.h>
#include <sys/param.h>

/* A frame with a few words of payload, and still a work request of 128 bytes on mlx5. */
#define INLINE_SIZE 92
/* 4.096 us * 2^18 is about a second. Soft-RoCE takes a count of 7 to mean "for ever". */
#define ACK_TIMEOUT 18
#define RETRIES 6
/*
 * When many peers empty the shared receive queue at once, they wait 0.64 ms, as often
 * as it takes.
 */
#define RNR_TIMER 12
#define RNR_RETRY_FOR_EVER 7

static bool move(struct ibv_qp *qp, struct ibv_qp_attr attributes, int mask)
{
	errno = ibv_modify_qp(qp, &attributes, IBV_QP_STATE | mask);
	return errno == 0;
}

static struct ibv_qp_init_attr plan(const struct dconn_transport *transport, enum ibv_qp_type type,
				    uint32_t depth)
{
	return (struct ibv_qp_init_attr){
		.send_cq = transport->completions,
		.recv_cq = transport->completions,
		.srq = transport->receives,
		.cap = { .max_send_wr = depth, .max_send_sge = 1 },
		.qp_type = type,
		.sq_sig_all = true,
	};
}

struct ibv_qp *reliable_create(struct dconn_transport *transport, struct link *link,
			       uint32_t *inline_size)
{
	struct ibv_qp_init_attr wanted = plan(transport, IBV_QPT_RC, SEND_QUEUE_DEPTH);

	wanted.qp_context = link;
	wanted.cap.max_inline_data = INLINE_SIZE;
	struct ibv_qp *qp = ibv_create_qp(transport->domain, &wanted);

	if (!qp) { /* no query tells whether a device can send inline */
		wanted.cap.max_inline_data = 0;
		qp = ibv_create_qp(transport->domain, &wanted);
	}
	*inline_size = wanted.cap.max_inline_data;
	return qp;
}

bool reliable_connect(struct ibv_qp *qp, const struct dconn_transport *transport,
		      const struct address *peer, struct qp_end ours, struct qp_end theirs)
{
	const uint8_t reads = MIN(transport->address.reads, peer->reads);
	const struct ibv_qp_attr init = {
		.qp_state = IBV_QPS_INIT,
		.port_num = transport->device.port.number,
		.pkey_index = transport->device.port.pkey_index,
		.qp_access_flags = IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE,
	};
	const struct ibv_qp_attr receiving = {
		.qp_state = IBV_QPS_RTR,
		.ah_attr = address_path(&transport->device.port, peer),
		.path_mtu = MIN(transport->address.mtu, peer->mtu),
		.dest_qp_num = theirs.qp_number,
		.rq_psn = theirs.first_psn,
		.max_dest_rd_atomic = reads,
		.min_rnr_timer = RNR_TIMER,
	};
	const struct ibv_qp_attr sending = {
		.qp_state = IBV_QPS_RTS,
		.sq_psn = ours.first_psn,
		.max_rd_atomic = reads,
		.timeout = ACK_TIMEOUT,
		.retry_cnt = RETRIES,
		.rnr_retry = RNR_RETRY_FOR_EVER,
	};

	return move(qp, init, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS) &&
	       move(qp, receiving,
		    IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
			    IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER) &&
	       move(qp, sending,
		    IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
			    IBV_QP_RNR_RETRY);
}

/* It is refused only for a queue pair that never started, or whose device is gone. */
void reliable_halt(struct ibv_qp *qp)
{
	move(qp, (struct ibv_qp_attr){ .qp_state = IBV_QPS_ERR }, 0);
}

struct ibv_qp *datagram_create(struct dconn_transport *transport)
{
	struct ibv_qp_init_attr wanted = plan(transport, IBV_QPT_UD, SEND_BUFFERS);

	return ibv_create_qp(transport->domain, &wanted);
}

bool datagram_start(struct ibv_qp *qp, const struct port *port, uint32_t qkey)
{
	const struct ibv_qp_attr init = { .qp_state = IBV_QPS_INIT,
					  .port_num = port->number,
					  .pkey_index = port->pkey_index,
					  .qkey = qkey };

	return move(qp, (struct ibv_qp_attr){ .qp_state = IBV_QPS_RESET }, 0) &&
	       move(qp, init, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY) &&
	       move(qp, (struct ibv_qp_attr){ .qp_state = IBV_QPS_RTR }, 0) &&
	       move(qp, (struct ibv_qp_attr){ .qp_state = IBV_QPS_RTS }, IBV_QP_SQ_PSN);
}
