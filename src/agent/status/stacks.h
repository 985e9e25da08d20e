/*
 * Has the program dconn-stacks read the local ranks' call stacks. As a process of its own it keeps
 * libdw out of the agent, and it can be killed if it hangs, which lets a rank that it holds go on.
 * One runs at a time, since a process can have only one tracer. Main thread.
 */
#ifndef DCONN_AGENT_STATUS_STACKS_H
#define DCONN_AGENT_STATUS_STACKS_H

#include "status/gather.h"

/* Adds those that it gets within the limit. */
describe_fn stacks_add;
bool stacks_are_being_read(void);

#endif
