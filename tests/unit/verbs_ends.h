/*
 * The verbs backend with no libdconn above it. An end is one transport, and its event loop runs on
 * the test's thread, inside assert_soon().
 */
#ifndef DCONN_TESTS_VERBS_ENDS_H
#define DCONN_TESTS_VERBS_ENDS_H

#include "../../plugins/verbs/link.h"
#include "unit.h"

#define MOST_ENDS 3
#define MOST_LINKS 256

#define assert_soon(condition) assert_eventually(ends_run() && (condition))
#define ends_test(test) cmocka_unit_test_teardown(test, ends_close_all)

struct end {
	struct dconn_host host;
	struct dconn_transport *transport;
	bool stopped;    /* its loop does not run */
	bool suspicious; /* it admits no header */

	/* Both ends know a link by the number that ends_dial() was given. */
	struct dconn_link *links[MOST_LINKS];
	unsigned refusals, frames, accesses, drops;
	unsigned bad_frames; /* whose payload was not what ends_send() made */
	bool reached;        /* of the latest drop */
	struct dconn_error why;
};

/* `device` and `address` may be NULL. NULL on failure. */
struct end *ends_try_open(const char *device, const char *address, struct dconn_error *error);
struct end *ends_open(void);
void ends_close(struct end *end);
int ends_close_all(void **state);
/* One round of each loop. Returns true. */
bool ends_run(void);

void ends_dial(struct end *from, const struct end *to, unsigned number);
/* Dials, and waits until the link is ready at both ends. */
void ends_connect(struct end *from, struct end *to, unsigned number);
struct link *ends_link(const struct end *end, unsigned number);
void ends_hang_up(struct end *end, unsigned number);
/* A frame whose payload is a pattern. */
void ends_send(struct end *from, unsigned number, size_t size);

#endif
