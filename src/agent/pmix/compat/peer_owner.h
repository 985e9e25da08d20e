/* Asks the kernel (sock_diag) who made the far end of a TCP connection. Never blocks. */
#ifndef DCONN_AGENT_PMIX_COMPAT_PEER_OWNER_H
#define DCONN_AGENT_PMIX_COMPAT_PEER_OWNER_H

#include <stdint.h>
#include <sys/types.h>

/* A descriptor to ask through, for one thread at a time. -1 if the kernel cannot tell. */
int peer_owner_open(int listener);
/* The inode of the other end's socket, if that is this user's; else 0. */
uint32_t peer_owner_socket(int kernel, int connection, uid_t user);

#endif
