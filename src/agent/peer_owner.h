/* Asks the kernel (sock_diag) who made the far end of a TCP connection. Never blocks. */
#ifndef DCONN_AGENT_PEER_OWNER_H
#define DCONN_AGENT_PEER_OWNER_H

#include <stdbool.h>
#include <sys/types.h>

/* A descriptor to ask through, for one thread at a time. -1 if the kernel cannot tell. */
int peer_owner_open(int listener);
/* False also if the far end has closed, or is outside this network namespace. */
bool peer_owner_is(int kernel, int connection, uid_t user);

#endif
