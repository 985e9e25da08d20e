/*
 * The world in which an input runs, which makes it replay alike. The clock stands still until it
 * is moved. Random numbers are small and in order, so that a mutation can hit on an id. No thread
 * runs until it is joined, so the fuzzer turns the event loops itself. A large malloc() fails.
 */
#ifndef DCONN_FUZZ_WORLD_H
#define DCONN_FUZZ_WORLD_H

#include <stdint.h>

struct event_base;

/* Once. It also empties the environment of dconn's settings. */
void world_create(void);
/* Around each input. All that it prints must be whole lines for the user. */
void world_enter(void);
void world_leave(void);

void world_pass_ms(unsigned ms);
/* Returns how many random numbers were drawn, and goes on as if that were `count`. */
uint32_t world_swap_draws(uint32_t count);
/* Runs the loop until it has nothing to do. */
void world_turn(struct event_base *events);

/* Two connected stream sockets, which do not block. */
void world_connect(int pair[2]);

#endif
