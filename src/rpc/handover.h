/*
 * What an agent leaves behind, since Slurm kills it with its node's last task: the messages that
 * the head has not acknowledged, and its ranks' committed data. It writes both to a file in memory.
 * Its monitor, which outlives it, passes them on in requests of TOPIC_HANDOVER.
 *
 * A request has a step (1), whether it is the last piece of that step (1), and the piece.
 */
#ifndef DCONN_RPC_HANDOVER_H
#define DCONN_RPC_HANDOVER_H

#define HANDOVER_PIECE_SIZE (UINT32_C(1) << 20)

enum handover_step {
	HANDOVER_MESSAGES,     /* from session_export(). The node's last exits follow them */
	HANDOVER_ALL_MESSAGES, /* the same, from an agent that has sent nothing since */
	HANDOVER_OFFER,        /* empty. The reply is RPC_OK if the data is wanted */
	HANDOVER_DATA,         /* for each rank: its number, its version, and its record as bytes */
	HANDOVER_STEPS,
};

#endif
