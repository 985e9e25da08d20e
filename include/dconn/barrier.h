/*
 * Barriers on remote memory. Each member has epoch counters, which others write and it polls.
 *
 * Each member prepares the barrier, gets the handles of all members by any means (such as
 * dconn_group_allgather()), links, and then waits as often as it likes. Other nodes take no part.
 * One thread at a time may use a barrier. Call dconn_flush() before dconn_close(): a member may
 * leave a barrier while its signals to others are still on their way.
 */
#ifndef DCONN_BARRIER_H
#define DCONN_BARRIER_H

#include <dconn/dconn.h>

#ifdef __cplusplus
extern "C" {
#endif

#define DCONN_BARRIER_HANDLE_SIZE 64

struct dconn_barrier;

/* One member's end of one barrier. Plain bytes: send them by any means. */
struct dconn_barrier_handle {
	uint8_t bytes[DCONN_BARRIER_HANDLE_SIZE];
};

enum dconn_barrier_algorithm {
	DCONN_BARRIER_LINEAR,        /* the lowest id collects all, then releases all */
	DCONN_BARRIER_TREE,          /* up and down a binary tree */
	DCONN_BARRIER_DISSEMINATION, /* in round k, each signals the member 2^k places on */
};

/* `members` is ascending and includes the caller. No message is sent. */
dconn_status dconn_barrier_prepare(struct dconn *dc, enum dconn_barrier_algorithm algorithm,
				   const dconn_node *members, uint32_t count,
				   struct dconn_barrier **barrier);
struct dconn_barrier_handle dconn_barrier_handle(const struct dconn_barrier *barrier);
/*
 * Takes the handles of all members, in the order of the list, and starts to connect. It succeeds
 * once. DCONN_EMISMATCH if a handle is not that member's, for the same list and algorithm.
 */
dconn_status dconn_barrier_link(struct dconn_barrier *barrier,
				const struct dconn_barrier_handle *handles, uint32_t count);

/*
 * Blocks until every member has called it as often as this one: it spins briefly, then sleeps. A
 * `timeout_ms` of 0 sets no limit. With one member it returns at once, linked or not.
 *
 * DCONN_ETIMEDOUT and DCONN_EUNREACH, like any failure to signal, poison the barrier: later calls
 * return that status at once, and so do the calls of other members that needed this one. To go on,
 * all prepare a new barrier.
 *
 * Misuse poisons nothing: DCONN_EINVAL if the barrier is NULL or not linked, or from a callback;
 * DCONN_EBUSY if another thread is waiting in it.
 */
dconn_status dconn_barrier_wait(struct dconn_barrier *barrier, unsigned timeout_ms);
/* The same without the checks for misuse, which is then undefined. Members may mix the two. */
dconn_status dconn_barrier_wait_unchecked(struct dconn_barrier *barrier, unsigned timeout_ms);

/*
 * Signals that are on their way still arrive. Accepts NULL. dconn_close() frees the barriers that
 * remain. No thread may be waiting in a barrier that is freed.
 */
void dconn_barrier_destroy(struct dconn_barrier *barrier);

#ifdef __cplusplus
}
#endif

#endif
