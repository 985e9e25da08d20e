/* One rank's PMI connection, and the calls that it has made. Main thread. */
#ifndef DCONN_AGENT_PMI_SESSION_H
#define DCONN_AGENT_PMI_SESSION_H

#include <sys/queue.h>
#include <sys/types.h>

#include "agent/local/calls.h"
#include "agent/pmi/store.h"
#include "pmi/message.h"
#include "util/macros.h"

struct pmi_call;

/* It is freed once the connection has closed, and its last call has ended. */
struct pmi_session {
	uint32_t rank;
	void (*on_call)(struct pmi_call *call);
	void (*on_closed)(const struct pmi_session *session);

	/* Only for a connection to the port. */
	char *job_name; /* else NULL */
	bool is_apart;  /* see local/programs.h for these two */
	uint32_t program;
	struct pmi_store keys, node_attributes; /* a program's own, if it is apart */
	size_t put_size; /* likewise: what it has put since its last barrier */

	struct bufferevent *stream; /* for writing; NULL once closed */
	struct event *reader;
	struct writer partial; /* the start of a message, if a read has ended in one */
	bool has_queued;       /* the latest answer had to wait; else the stream needs no look */
	pid_t sender;          /* of the latest request; 0 if unknown */
	uint32_t open_calls;
	bool active;  /* between its init and its finalize */
	bool is_deaf; /* all further input is dropped */
};

/* It lasts until it is answered, refused or dropped. */
struct pmi_call {
	struct pmi_session *session;
	struct pmi_message request;
	const char *answer_name;       /* NULL if the request's name gives it */
	const char *tag;               /* for the answer, if not NULL; within the request */
	bool follows_own;              /* the same process sent the request before this one */
	bool is_noted;                 /* in local/calls.h */
	TAILQ_ENTRY(pmi_call) waiting; /* for whoever holds it */
};

TAILQ_HEAD(pmi_calls, pmi_call);

static inline struct call_id pmi_call_id(const struct pmi_call *call)
{
	return (struct call_id){ call->session->rank, (uintptr_t)call->session, (uintptr_t)call };
}

/* Takes the session and the socket. The caller has set the fields before `keys`. */
void pmi_session_open(struct pmi_session *session, int fd);
/* The client reads the end of its connection, and the session closes later, from the loop. */
void pmi_session_hang_up(struct pmi_session *session);
/* For a request that ends the step. It stays in the socket, and the session never closes. */
void pmi_session_stop_reading(struct pmi_session *session);
/* Gives the monitor a copy of the socket: see monitor/unread_pmi.h. */
void pmi_session_share(const struct pmi_session *session);

struct pmi_number {
	char text[sizeof("4294967295")];
};

struct pmi_number pmi_number(uint32_t number);

/* The last two arguments of pmi_answer(): PMI_FIELDS({ "size", "4" }, ...). */
#define PMI_FIELDS(...)                            \
	(const struct pmi_field[]){ __VA_ARGS__ }, \
		COUNT_OF(((const struct pmi_field[]){ __VA_ARGS__ }))

/* These four end the call. */
void pmi_answer(struct pmi_call *call, const struct pmi_field *fields, size_t count);
/* Answers with an error, which names the rank. The step goes on. */
void pmi_refuse(struct pmi_call *call, const char *format, ...) PRINTF_LIKE(2, 3);
/* For a request that breaks the protocol: ends the step, or only a program's connection. */
void pmi_reject(struct pmi_call *call, const char *why);
void pmi_drop(struct pmi_call *call);

#endif
