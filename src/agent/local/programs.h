/*
 * The programs that the task of a one-task step starts, as a shell does. Each is a job of its own,
 * so its failure must not end the step. A program is known by its process id, and 0 stands for the
 * task itself, or for any rank of another kind of step. Any thread, except for the service.
 */
#ifndef DCONN_AGENT_LOCAL_PROGRAMS_H
#define DCONN_AGENT_LOCAL_PROGRAMS_H

#include "agent/core/agent.h"

/* Whether a client is such a program. `pid` is from client_process_find(), and so may be 0. */
bool program_is_apart(uint32_t pid);
/* Of any rank's process that connects to the PMIx server. The second says whether one was such a
 * program. */
void program_on_connect(uint32_t pid);
bool programs_have_run(void);

/* From now on, the steps that it spawns end if it exits before it has finalized. */
void program_on_spawn(uint32_t program);
void program_on_finalize(uint32_t program);
/* MPI libraries exit once their abort is answered. A program that does not is soon killed. */
void program_on_abort(uint32_t program);

/* The programs end with the step, so those with open spawns have failed. Main thread. */
void programs_on_task_ended(void (*done)(void *context), void *context);

/* TOPIC_END_PROGRAM. */
void program_serve_end(struct agent *agent, struct rpc_sender from, struct reader *body);

#endif
