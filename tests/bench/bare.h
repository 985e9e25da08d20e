/*
 * A bare program: what "dconn bench pingpong" measures, on one transport and without libdconn.
 * bare.c runs two processes and keeps time. bare-NAME.c moves the bytes over TCP on the loopback
 * device, and sleeps whenever it waits. Any failure ends the process.
 */
#ifndef DCONN_BENCH_BARE_H
#define DCONN_BENCH_BARE_H

#include <stdbool.h>
#include <stddef.h>

/* The most messages in one call. */
#define BARE_WINDOW 16

/* Of each transport. */

void bare_open(bool leads);
/* `count` messages, all from or to the same memory. These return once it may be used again. */
void bare_send(const void *data, size_t size, unsigned count);
void bare_receive(void *data, size_t size, unsigned count);
void bare_close(void);

/* Of bare.c. */

/* Gives the other process our address, and gets its own. */
void bare_swap(const void *ours, size_t size, void *theirs, size_t room);
/* Sleeps until the descriptor is readable. */
void bare_await(int fd);

#endif
