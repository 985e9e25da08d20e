/*
 * What the monitor, the agent and the tasks of one node say to each other, over socket pairs that
 * nobody else can reach. All three have one protocol, so the structs travel as they are.
 *
 * An agent of another protocol relies on these, which every release keeps: the descriptors up to
 * AGENT_FD_CHECK_IN, a check-in and its answer, and AGENT_REFUSAL.
 */
#ifndef DCONN_JOB_LOCAL_H
#define DCONN_JOB_LOCAL_H

#include <sys/types.h>

#include "job/auth.h"
#include "job/ending.h"
#include "job/rank_state.h"

/* The descriptors that an agent starts with. */
enum agent_fd {
	AGENT_FD_JOB = 3,    /* a file with the job description */
	AGENT_FD_CONTROL,    /* notes, to and from the monitor. Either stops if the other closes */
	AGENT_FD_CHECK_IN,   /* where tasks check in */
	AGENT_FD_CREDENTIAL, /* where the monitor answers NOTE_CREDENTIAL_WANTED */
	AGENT_FD_HANDOVER,   /* a file for what the agent leaves behind: see rpc/handover.h */
	AGENT_FD_CLEANUP,    /* a file for what the ranks register: see cleanup/record.h */
	AGENT_FD_COUNT,
};

/* In every release, it begins the last words of an agent that cannot start. */
#define AGENT_REFUSAL "dconn-agent: "

/* The most that is read from a rank's PMI socket at once. */
#define PMI_READ_SIZE 16384

enum note_kind {
	NOTE_TASKS_FORKED,      /* to the monitor, from the task that starts the agent */
	NOTE_AGENT_STARTS,      /* to the monitor, from the agent before its exec */
	NOTE_JOINED,            /* to the monitor: the head knows this node's key */
	NOTE_PHASE,             /* to the monitor: exit.rank, exit.phase */
	NOTE_FAULT,             /* to the monitor: ending, which the agent cannot get to the head */
	NOTE_DECIDED,           /* to the monitor: ending, which the agents' leader has committed */
	NOTE_CREDENTIAL_WANTED, /* to the monitor */
	NOTE_HANDOVER,          /* to the monitor: handover */
	NOTE_SETTLED,           /* to the monitor: exit.rank. All that it sent has been read */
	NOTE_WATCH_CLIENT,      /* to the monitor: exit.rank, client */
	NOTE_PMI_SOCKET,        /* to the monitor: exit.rank, and a socket */
	NOTE_TASK_ENDED,        /* to the agent: exit */
	NOTE_CHECK_CLIENT,      /* to the agent: exit.rank, client. It sleeps on a mutex */
};

/* Where a handover lies in its file. The data follows the messages. */
struct handover_place {
	uint64_t offset, messages_size, data_size;
	uint32_t limit_ms; /* DCONN_LOST_AFTER: how long the monitor tries to pass it on */
	uint32_t is_final; /* the agent sends nothing more */
};

struct note {
	uint32_t kind; /* an enum note_kind */
	struct rank_exit exit;
	pid_t client; /* the process that has called PMIx_Init as that rank */
	struct handover_place handover;
	struct ending ending; /* last: most notes end before it */
};

enum receipt {
	RECEIVED,
	NOTHING_YET,
	CLOSED,
};

/* Blocks if the descriptor does. */
bool note_send(int fd, const struct note *note);
/* A NOTE_PMI_SOCKET, with a copy of `socket_fd`. */
bool note_send_socket(int fd, uint32_t rank, int socket_fd);
/*
 * Leaves the data in the socket, and never blocks. With SO_PASSCRED the kernel names the sender;
 * else that is 0.
 */
ssize_t peek_with_sender(int fd, void *data, size_t room, pid_t *sender);
/*
 * Takes a note, in the same way. Its texts are terminated; its numbers are the caller's to check.
 * `passed_fd` may be NULL, and else needs SO_PASSCRED. It gets the descriptor that came with the
 * note, which the caller then owns, or -1.
 */
enum receipt note_receive_from(int fd, struct note *note, pid_t *sender, int *passed_fd);

/* In the agent: gets a fresh credential from the monitor. Blocks, for some seconds at most. Returns
 * its size, or 0. */
size_t credential_fetch(uint8_t credential[MAX_CREDENTIAL]);

struct check_in {
	uint32_t rank;
	pid_t pid;
};

/*
 * A task checks in, and passes a socket for the answer: its size (4), and for each variable whether
 * it overwrites (1), its name and its value. The socket then stays open, as the task's PMI_FD.
 */
bool check_in_send(int fd, struct check_in check_in, int answer_fd);
/* Never blocks. On RECEIVED the caller owns *answer_fd. */
enum receipt check_in_receive(int fd, struct check_in *check_in, int *answer_fd);

#endif
