/* A simulated process with a main loop: the head, an agent or a monitor. */
#ifndef DCONN_SIM_STEP_PROCESS_H
#define DCONN_SIM_STEP_PROCESS_H

#include "node.h"

/* Later than the end of any run. Unlike NEVER, a delay can be added to it. */
#define FOR_GOOD (10000000 * SECOND)

struct process {
	struct node *node; /* its life, pauses and clock. Its id is that of its host */
	struct event_base *events;
	char name[16];
};

/* `on_break` runs if the loop is ever broken, and may be NULL. */
void process_start(struct process *process, struct node *node, const char *name,
		   void (*on_break)(void));
/* Runs a function on its loop, unless it dies first. Those with no delay keep their order. */
void process_post(struct process *process, void (*run)(void *argument), void *argument,
		  sim_time delay);
void process_pause(struct process *process, sim_time until);
/* It runs no more. The caller closes its connections. */
void process_end(struct process *process, enum life how);
/* The one whose code runs. */
struct process *process_running(void);

/* Runs a function outside every process, so no pause holds it. */
void run_later(void (*run)(void *argument), void *argument, sim_time delay);

#endif
