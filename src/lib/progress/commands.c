#include "lib/progress/commands.h"

#include "lib/progress/connect.h"
#include "lib/progress/receive.h"

void commands_on_wake(evutil_socket_t fd, short what, void *argument)
{
	struct peer *peer = argument;
	unsigned wishes;

	pthread_mutex_lock(&peer->lock);
	wishes = peer->wishes;
	peer->wishes = 0;
	pthread_mutex_unlock(&peer->lock);
	receive_catch_up(peer); /* first: a peer may end as soon as the pool has confirmed all */
	if (wishes & WISH_GONE)
		connect_on(peer, WIREUP_GONE, "it has ended");
	if (wishes & WISH_CONNECT)
		connect_on(peer, WIREUP_WANT, "");
	if (wishes & WISH_DISCONNECT)
		connect_close_when_drained(peer);
}
