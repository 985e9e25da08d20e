/*
 * The failover benchmark has three parts. Rank 0's coordinator runs the trials. For each trial, the
 * supervisor of each of the first ranks starts a candidate: a process of its own, so that the job
 * survives its death. Their messages go by the star, and begin with their kind (4).
 */
#ifndef DCONN_CMD_BENCH_FAILOVER_MESSAGE_H
#define DCONN_CMD_BENCH_FAILOVER_MESSAGE_H

#include "util/wire.h"

/* Short, because the time to replace a stopped leader is a multiple of it. */
#define ROUND_MS 10
#define ENTRY_SIZE 64

enum message_kind {
	/* To a supervisor. */
	MESSAGE_SPAWN,   /* candidates (4) */
	MESSAGE_COLLECT, /* kill the candidate, and send its history */
	/* To a candidate. */
	MESSAGE_OPEN,     /* its node (4), candidates (4), simulated (1), secret */
	MESSAGE_START,    /* all are open */
	MESSAGE_SIDEBAND, /* libdconn's bytes */
	MESSAGE_FINISH,   /* if you lead, commit a last entry */
	/* To the coordinator. */
	MESSAGE_OPENED,
	MESSAGE_LOADED,    /* a backend's name. The load has run for long enough */
	MESSAGE_COMMITTED, /* index (4). A leader other than the first has committed this entry */
	MESSAGE_FINISHED,  /* the last entry is in the history */
	MESSAGE_HISTORY,   /* rank (4), ids (8 each) */
	MESSAGE_FAILED,    /* a sentence */
	MESSAGE_KINDS,
};

static inline struct writer message_begin(enum message_kind kind)
{
	struct writer message = { 0 };

	write_u32(&message, kind);
	return message;
}

#endif
