/*
 * Merges the output of many writers into one, so that no line has text of two. It does no I/O, and
 * belongs to one thread.
 *
 * A writer's text is held until its line is complete. Three kinds of line go out unfinished: a
 * prompt, one that is too long to hold, and a writer's last. Such a line is then open, and other
 * writers wait for its end. If that does not come, a newline is put in, unless the text is binary.
 */
#ifndef DCONN_CMD_RUN_OUTPUT_LINES_H
#define DCONN_CMD_RUN_OUTPUT_LINES_H

#include <sys/queue.h>

#include "util/wire.h"

/* Its owner sets the first three fields, and the others start as 0. */
struct line_source {
	char label[64];  /* begins each line */
	bool may_prompt; /* an unfinished line goes out after a moment */
	struct evbuffer *held;

	size_t whole_size;  /* of `held`, up to its last newline */
	uint64_t prompt_ms; /* when the rest counts as a prompt; 0 for never */
	bool is_binary, has_ended, is_queued;
	TAILQ_ENTRY(line_source) in_queue;
};

struct lines {
	struct evbuffer *merged;         /* for the owner to write, and drain */
	unsigned patience_ms;            /* how long others wait for an open line */
	TAILQ_HEAD(, line_source) queue; /* those that hold text, the longest wait first */
	struct line_source *open;        /* whose line is unfinished in `merged`, or NULL */
	uint64_t break_ms;               /* when that line is broken; 0 while nobody waits */
};

void lines_init(struct lines *lines, unsigned patience_ms);
void lines_free(struct lines *lines);
/* `text` is what one read has given. */
void lines_add(struct lines *lines, struct line_source *source, struct bytes text, uint64_t now_ms);
/* Whether the owner should stop reading from it for now. */
bool lines_is_full(const struct line_source *source);
/* Moves what is due into `merged`. Returns when to call again; UINT64_MAX for only after news. */
uint64_t lines_advance(struct lines *lines, uint64_t now_ms);
/* Ends the open line, if there is one. */
void lines_break(struct lines *lines);

#endif
