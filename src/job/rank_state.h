/* How far a rank has got, and how it ended. */
#ifndef DCONN_JOB_RANK_STATE_H
#define DCONN_JOB_RANK_STATE_H

#include <stdbool.h>
#include <stdint.h>

enum rank_phase {
	RANK_NEW,       /* has not called PMIx_Init */
	RANK_ACTIVE,    /* between PMIx_Init and PMIx_Finalize */
	RANK_FINALIZED, /* may yet call PMIx_Init again */
	RANK_LOST,      /* its connection closed while it was active */
	RANK_PHASES,
};

#define NO_STATUS (-1)

struct rank_exit {
	uint32_t rank;
	enum rank_phase phase;
	int status;        /* as from wait(), or NO_STATUS */
	uint8_t signalled; /* the launcher had told the tasks to end */
	uint8_t task_runs; /* the rank is lost, but its task, such as a script, goes on */
	uint32_t age_ms;   /* how long the monitor has kept the news */
};

/* What ranks speak to their agent. Messages name its calls. */
enum protocol {
	PROTOCOL_PMIX,
	PROTOCOL_PMI,
	PROTOCOLS,
};

static inline const char *protocol_name(enum protocol protocol)
{
	return protocol == PROTOCOL_PMI ? "PMI" : "PMIx";
}

/* Counts of a node's ranks. */
struct progress {
	uint32_t started; /* have ever called PMIx_Init */
	uint32_t active;
	uint32_t finalized;
	enum protocol protocol; /* of the latest to start */
	bool is_listening; /* one has listened for losses, since the last time that none was active
			    */
};

#endif
