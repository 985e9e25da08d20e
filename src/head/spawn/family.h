/*
 * The heads of a family: see rpc/post.h. The root's head starts the launcher of every other step,
 * and has a socket pair to its head. The head's thread, unless a function says otherwise.
 */
#ifndef DCONN_HEAD_SPAWN_FAMILY_H
#define DCONN_HEAD_SPAWN_FAMILY_H

#include <sys/queue.h>

#include "rpc/channel.h"
#include "rpc/post.h"

struct head;

/* How a step's ranks have used PMIx, at its end. */
enum conduct {
	CONDUCT_FAILED, /* the step was ended, or a rank left without PMIx_Finalize */
	CONDUCT_UNUSED,
	CONDUCT_FINALIZED,
	CONDUCT_ENDED_WITH_ZERO,
	CONDUCTS,
};

/* Starts as { 0 }. */
struct family {
	uint32_t step;          /* our own number */
	struct channel to_root; /* unless we are the root */

	/* The root's. */
	uint32_t last_step;
	LIST_HEAD(, child) children;
	_Atomic uint32_t child_count; /* any thread may read it */
	uint32_t introductions;       /* that agents have yet to answer */
	int status;                   /* the highest exit code of a child */
	bool root_has_ended;
	LIST_HEAD(, member) roster; /* empty until the first spawn */
	LIST_HEAD(, meeting) meetings;
};

/* Before the head's thread starts. False if out of memory. */
bool family_open(struct head *head);
/*
 * The launcher's thread, once its step is over and the head's thread has stopped. A child says
 * farewell. The root waits for its children, and ends them if it failed or is told to end.
 */
void family_close(struct head *head);

/* Before our ranks are signalled, so that the root hears of the cause before its effects. */
void family_tell_ending(struct head *head);
/* Passes on a letter for another step, or for all others. False if there is no such step. */
bool family_pass(struct head *head, const struct letter *letter);
/* Tells the root that these ranks of ours will join no more meetings. */
void family_on_rank_ended(struct head *head, uint32_t rank);
void family_on_node_gone(struct head *head, uint32_t node);

#endif
