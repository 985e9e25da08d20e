/* The two kinds of queue pair, and the steps from one state to the next. Failures set errno. */
#ifndef DCONN_VERBS_QUEUE_PAIR_H
#define DCONN_VERBS_QUEUE_PAIR_H

#include "transport.h"

#define SEND_QUEUE_DEPTH 32

/* One end of a reliable connection. */
struct qp_end {
	uint32_t qp_number, first_psn;
};

/* *inline_size is the most that a work request can carry in itself. */
struct ibv_qp *reliable_create(struct dconn_transport *transport, struct link *link,
			       uint32_t *inline_size);
bool reliable_connect(struct ibv_qp *qp, const struct dconn_transport *transport,
		      const struct address *peer, struct qp_end ours, struct qp_end theirs);
/* Stops its traffic, and has the device give back its work requests. */
void reliable_halt(struct ibv_qp *qp);

struct ibv_qp *datagram_create(struct dconn_transport *transport);
/* From any state, and with its number unchanged. */
bool datagram_start(struct ibv_qp *qp, const struct port *port, uint32_t qkey);

#endif
