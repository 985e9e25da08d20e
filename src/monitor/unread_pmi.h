/*
 * A rank of PMI may exit straight after its abort, and Slurm can kill the agent as soon as the
 * node's last task has exited. So the monitor keeps a copy of the agent's end of each PMI
 * connection, and sends the head what the agent has left there. It parses none of it. The monitor's
 * thread.
 */
#ifndef DCONN_MONITOR_UNREAD_PMI_H
#define DCONN_MONITOR_UNREAD_PMI_H

#include "monitor/state.h"

/* Takes the socket of a NOTE_PMI_SOCKET, in place of that rank's last. */
void unread_pmi_keep(struct monitor *monitor, uint32_t rank, int fd);
/* Once the agent or the last task has ended, and before any other news of that. It closes too. */
void unread_pmi_send(struct monitor *monitor);
/* Ranks then see that the agent has gone. */
void unread_pmi_close(struct monitor *monitor);

#endif
