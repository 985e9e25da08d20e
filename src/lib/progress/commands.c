#include "lib/progress/commands.h"

#include "lib/progress/connect.h"
#include "lib/progress/control_queue.h"
#include "lib/progress/receive.h"

void commands_on_wake(evutil_socket_t fd, short what, void *argument)
{
	struct peer *peer = argument;
	unsigned commands;

	pthread_mutex_lock(&peer->lock);
	commands = peer->commands;
	peer->commands = 0;
	pthread_mutex_unlock(&peer->lock);
	/*
	 * Before COMMAND_GONE: a peer may exit as soon as the pool has confirmed its last message.
	 */
	receive_catch_up(peer);
	if (commands & COMMAND_GONE) {
		control_queue_drain(peer->dc->control_queue); /* or have sent it by the sideband */
		connect_on(peer, WIREUP_GONE, "it has ended");
	}
	if (commands & COMMAND_CONNECT)
		connect_on(peer, WIREUP_WANT, "");
	if (commands & COMMAND_DISCONNECT)
		connect_close_when_drained(peer);
}
