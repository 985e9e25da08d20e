/*
 * The messages between the nodes and the head. Each is framed as size (4), type (1), body.
 *
 * An agent has one connection, but see rpc/line.h. A monitor makes one for each word that it has to
 * say.
 */
#ifndef DCONN_RPC_SIDEBAND_H
#define DCONN_RPC_SIDEBAND_H

#include <stdbool.h>
#include <stdint.h>

/* Room for a wait on every other rank of the largest job. */
#define MAX_SIDEBAND_BODY (UINT32_C(320) << 20)
/* So that a word of exits stays within MAX_SEALED_WORD. */
#define EXITS_PER_WORD 512

enum sideband_type {
	SIDEBAND_WORD,  /* the first frame: a sealed word, of one of the next three types */
	SIDEBAND_JOIN,  /* from an agent: struct bell, if it has one */
	SIDEBAND_END,   /* an ending. From a monitor, or later from an agent */
	SIDEBAND_EXITS, /* from a monitor: one or more of struct rank_exit */

	/* From the head. */
	SIDEBAND_WELCOME,   /* the wrapped secret */
	SIDEBAND_HEARD,     /* to a monitor: its ending has been dealt with */
	SIDEBAND_NODE_GONE, /* node: a message for it could not be passed on */
	SIDEBAND_RANK_GONE, /* the id of a wait: the rank that it fetches from has finished */
	SIDEBAND_KILL,      /* 1 for SIGTERM, 0 for SIGKILL: the launcher may miss this node */
	SIDEBAND_PING,      /* zero: others cannot hear this node */
	SIDEBAND_CONVENE,   /* to the council: 1 to start its log, 0 to stop it */
	SIDEBAND_TESTIMONY, /* to the council: struct loss */

	SIDEBAND_ROUTE,    /* both ways: the node at the far end, and libdconn's bytes */
	SIDEBAND_DECISION, /* both ways: struct decision. Only the head's word is acted on */
	SIDEBAND_POST,     /* both ways, and between heads: struct letter */

	/* From an agent. */
	SIDEBAND_PROGRESS,    /* struct progress */
	SIDEBAND_WAIT,        /* struct wait_name, and the ranks that it needs */
	SIDEBAND_WAIT_OVER,   /* the id of a wait */
	SIDEBAND_FENCES_DONE, /* a group, and how many of its fences have ended here */
	SIDEBAND_UNREACHABLE, /* node, why */
	SIDEBAND_TIMINGS,     /* struct timings */
	SIDEBAND_WARNING,     /* text */
	SIDEBAND_SILENCE,     /* a node that we wait for, its silence and our limit, in ms */
	SIDEBAND_PONG, /* to a ping; also once the backend is open, and while relayed data comes */

	/* For parking. Only the first has a body. */
	SIDEBAND_RETURN,     /* the first frame of an agent that was parked: struct return_slip */
	SIDEBAND_BELL_HEARD, /* from an agent: it can be parked */
	SIDEBAND_PARK,       /* the head's last frame on a connection */
	SIDEBAND_PARKED,     /* the agent's */

	SIDEBAND_REFUSED, /* from the head, to a word: a text that says why its credential is no
			   * good
			   */
};

/* Where a datagram with the token makes an agent call in. */
struct bell {
	uint16_t port;
	uint64_t token;
	uint32_t most_links; /* DCONN_HEAD_LINKS, which srun cannot read from mpi.conf */
};

struct reader;
struct writer;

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
	int status;      /* as from wait(), or NO_STATUS */
	bool signalled;  /* the launcher had told the tasks to end */
	uint32_t age_ms; /* how long the monitor has kept the news */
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
};

/* A hash of a fence's ranks. */
struct fence_group {
	uint8_t bytes[16];
};

struct wait_name {
	uint32_t id; /* unique on its node */
	bool is_fetch;
	struct fence_group group; /* of a fence */
	uint64_t generation;      /* of a fence: how many came before it in its group */
	bool is_broken;           /* a fence that can no longer end, since a link has failed */
};

/* Of a node's start-up. */
enum moment {
	MOMENT_STARTED,     /* the agent runs */
	MOMENT_SERVING,     /* the tasks may run */
	MOMENT_DIALLED,     /* the head */
	MOMENT_JOINED,      /* the head has answered */
	MOMENT_OPENED,      /* the backend */
	MOMENT_CONNECTED,   /* to a node with a lower id: as a rule, the parent in the tree */
	MOMENT_INITIALIZED, /* the last rank has called PMIx_Init */
	MOMENT_FENCING,     /* the last rank is in the first fence */
	MOMENT_FENCED,      /* that fence has ended */
	MOMENTS,
};

struct timings {
	const char *asked;    /* DCONN_BACKEND; empty if the node wants no report, only a trace */
	const char *backend;  /* that the connections used; empty if there were none */
	uint32_t connections; /* to nodes with a lower id, so that each counts once */
	uint64_t at_us[MOMENTS]; /* by the node's wall clock; 0 for one that has not come */
};

void rank_exit_write(const struct rank_exit *exit, struct writer *writer);
struct rank_exit rank_exit_read(struct reader *reader, uint32_t rank_count);
void progress_write(const struct progress *progress, struct writer *writer);
struct progress progress_read(struct reader *reader);
void wait_name_write(const struct wait_name *name, struct writer *writer);
struct wait_name wait_name_read(struct reader *reader);
void bell_write(const struct bell *bell, struct writer *writer);
struct bell bell_read(struct reader *reader);
void timings_write(const struct timings *timings, struct writer *writer);
struct timings timings_read(struct reader *reader);

#endif
