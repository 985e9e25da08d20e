/*
 * A backend for two nodes in one process. Its frames go by tcp. Its windows can be revoked, and its
 * accesses go nowhere until the test lands them and reports them, in any order and at any time.
 */
#ifndef DCONN_TESTS_MANUAL_BACKEND_H
#define DCONN_TESTS_MANUAL_BACKEND_H

#include <stdatomic.h>
#include <stdbool.h>

/* Exported as `manual`. Accesses are numbered from 0, as they begin. */
struct manual {
	atomic_uint accesses, exposes, windows;
	atomic_bool refuses_to_expose, refuses_to_dial;

	/* Moves the bytes, also for a link that is gone. False if the window has been withdrawn. */
	bool (*land)(unsigned access);
	/* Has the progress thread call accessed(), unless the link is gone by then. */
	void (*report)(unsigned access, bool done);
	/* Forgets all. No node may be open. */
	void (*reset)(void);
};

#endif
