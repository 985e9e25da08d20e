/*
 * Part of the workaround in encodings.h. libpmix's reply to an init cannot be encoded anew, so a
 * rank's connection waits here while one of the other encoding has yet to get that reply. With one
 * encoding on a node, none ever waits. Any thread.
 */
#ifndef DCONN_AGENT_PMIX_COMPAT_ENTRY_QUEUE_H
#define DCONN_AGENT_PMIX_COMPAT_ENTRY_QUEUE_H

#include "agent/codec/message.h"
#include "net/socket.h"

struct entrant {
	int fd;
	uint32_t inode; /* as for connection_open() */
	enum encoding encoding;
};

/* Once. The queue connects to libpmix's port when it needs accept() to be called again. */
void entry_queue_init(const struct endpoint *port);
void entry_queue_add(struct entrant entrant);
/* From accept(): the next connection that libpmix may have. False if there is none. */
bool entry_queue_take(struct entrant *entrant);
/* That connection's init has been answered, or it is closing. Harmless for any other. */
void entry_queue_on_started(int fd);

#endif
