/*
 * An agent's end of the sideband. On an event loop's thread.
 *
 * The head of a large step keeps only the connections that were used last, and parks the others.
 * A parked agent calls in again when it has something to say, or when the head rings its bell, a
 * UDP port. Only an agent that has heard its bell is parked, so a firewall costs a descriptor and
 * never a message.
 */
#ifndef DCONN_RPC_LINE_H
#define DCONN_RPC_LINE_H

#include "job/auth.h"
#include "rpc/channel.h"

struct line;

struct line_plan {
	struct event_base *events;
	const struct auth *auth;
	unsigned connect_seconds;
	uint32_t most_links; /* 0 in a step that is too small for a bell */
	struct port_range ports;

	/* Before each attempt to join. It may change `pass`, and may be NULL. */
	void (*renew_auth)(void);
	/* The line is up. `secret` is NULL but for the first time, and lasts for the call. */
	void (*on_up)(struct line *line, const uint8_t *secret);
	/* False breaks the line. */
	bool (*on_message)(struct line *line, enum sideband_type type, struct reader *body);
	/* For good. */
	void (*on_lost)(struct line *line, const char *why);
};

enum line_state {
	LINE_CALLING,
	LINE_UP,
	LINE_LEAVING, /* until the head has closed the connection */
	LINE_PARKED,
	LINE_LOST,
};

/* Its owner only reads it. */
struct line {
	struct line_plan plan;
	enum line_state state;
	struct channel channel;
	struct endpoint local; /* our end */
	struct bell bell;      /* its port is 0 if there is none */
	bool has_joined, has_heard_bell;
	bool is_wanted; /* while leaving */
	unsigned refusals, failed_dials;
	struct dconn_error
		refusal; /* why the head last refused our credential; empty if it has not */
	uint32_t returns;
	struct event *bell_event, *redial;
};

/* Joins. A line lasts as long as its process. */
void line_open(struct line *line, const struct line_plan *plan);
/* Whether it is up. If it is parked, it calls in. */
bool line_need(struct line *line);
/* It has tried to call in for long, and goes on trying. */
bool line_seems_cut(const struct line *line);
/* Takes the writer. It sends nothing unless the line is up. */
void line_send(struct line *line, enum sideband_type type, struct writer *body);

#endif
