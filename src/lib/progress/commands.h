/* On the progress thread: carries out what others have asked for by peer_post_command(). */
#ifndef DCONN_LIB_PROGRESS_COMMANDS_H
#define DCONN_LIB_PROGRESS_COMMANDS_H

#include <event2/util.h>

/* The callback of `peer->wake`. It also delivers the messages that the pool has checked. */
void commands_on_wake(evutil_socket_t fd, short what, void *argument);

#endif
