/*
 * The monitor's Unix socket, which takes invitations (rpc/invitation.h) from the job's user, and
 * passes them to the head unread. From another host they come by slurm_forward_data(): slurmd
 * connects as the user who has sent them. The monitor's thread.
 */
#ifndef DCONN_MONITOR_INVITATIONS_H
#define DCONN_MONITOR_INVITATIONS_H

#include "monitor/state.h"

/* A failure is only logged: the step runs without it. Before the thread starts. */
void invitations_open(struct monitor *monitor);
/* Any thread. */
void invitations_remove_socket(const struct monitor *monitor);
/* After the thread has stopped. */
void invitations_close(struct monitor *monitor);

#endif
