/*
 * PMI_PORT, which a step of one task has in place of PMI_FD. Each program then makes a connection
 * of its own, so it needs no inherited descriptor, and cannot disturb another's. Main thread.
 */
#ifndef DCONN_AGENT_PMI_PORT_H
#define DCONN_AGENT_PMI_PORT_H

/*
 * Listens on loopback, for the job's user alone. Returns the variable's value, or NULL on a kernel
 * that cannot say which user made a connection, and if the job's Intel MPI could not connect.
 */
const char *pmi_port_open(void);

#endif
