/* Registered memory and a device's queues are pinned, and count against "ulimit -l". Any thread. */
#ifndef DCONN_VERBS_PINNING_H
#define DCONN_VERBS_PINNING_H

#include <dconn/dconn.h>

/* More than a driver pins for any one of our queues. */
#define PINNED_BY_A_QUEUE ((size_t)128 << 10)

/*
 * Says that `what` failed with the errno `failure`, and names the limit if it left no room for
 * `size` more bytes. Returns false.
 */
bool pinning_explain(struct dconn_error *error, const char *what, int failure, size_t size);

#endif
