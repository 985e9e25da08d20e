/* Whether a client can see the step's scratch directory, which in a container it may not. */
#ifndef DCONN_AGENT_SIGHT_H
#define DCONN_AGENT_SIGHT_H

#include <stdint.h>

enum sight {
	SIGHT_UNKNOWN, /* the client is no descendant of its task, or the kernel will not say */
	SIGHT_SEES,    /* by the path that ranks are told, and it can write there */
	SIGHT_BLIND,
};

/* Of the client that has this socket, as a local rank. Any thread, once the tasks run. */
enum sight sight_of(uint32_t rank, uint32_t socket_inode);

#endif
