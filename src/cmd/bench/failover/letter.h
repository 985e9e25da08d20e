/*
 * The failover benchmark has three parts. Rank 0's director runs the trials. For each trial, the
 * keeper of each of the first ranks starts a candidate: a process of its own, so that the job
 * survives its death. Their letters go by the star, and begin with their kind (4).
 */
#ifndef DCONN_CMD_BENCH_FAILOVER_LETTER_H
#define DCONN_CMD_BENCH_FAILOVER_LETTER_H

#include "util/wire.h"

/* Short, as the time for a stopped leader follows from it. */
#define ROUND_MS 10
#define ENTRY_SIZE 64

enum letter_kind {
	/* To a keeper. */
	LETTER_SPAWN,   /* candidates (4) */
	LETTER_COLLECT, /* kill the candidate, and send its ledger */
	/* To a candidate. */
	LETTER_OPEN,     /* its node (4), candidates (4), simulated (1), secret */
	LETTER_START,    /* all are open */
	LETTER_SIDEBAND, /* libdconn's bytes */
	LETTER_FINISH,   /* if you lead, commit a last entry */
	/* To the director. */
	LETTER_OPENED,
	LETTER_LOADED,    /* a backend's name. The load has run for long enough */
	LETTER_COMMITTED, /* index (4). A leader other than the first has committed this entry */
	LETTER_FINISHED,  /* the last entry is in the ledger */
	LETTER_LEDGER,    /* rank (4), ids (8 each) */
	LETTER_FAILED,    /* a sentence */
	LETTER_KINDS,
};

static inline struct writer letter_begin(enum letter_kind kind)
{
	struct writer letter = { 0 };

	write_u32(&letter, kind);
	return letter;
}

#endif
