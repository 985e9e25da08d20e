/* Keeps the node's credential fresh, for the monitor's own words and for an agent that joins late.
 */
#include <sys/socket.h>

#include "monitor/state.h"
#include "util/clock.h"

/* If the launcher cannot make a new one, the old one may still do. */
const struct auth *monitor_fresh_auth(struct monitor *monitor)
{
	const struct monitor_host *host = monitor->plan->host;
	struct writer credential = { 0 };

	if (host->vouch && auth_is_stale(&monitor->auth) &&
	    host->vouch(auth_claim(&monitor->auth).text, &credential)) {
		writer_free(&monitor->credential);
		monitor->credential = credential;
		monitor->auth.credential = writer_bytes(&monitor->credential);
		monitor->auth.vouched_ms = clock_ms();
	} else {
		writer_free(&credential);
	}
	return &monitor->auth;
}

void monitor_send_credential(struct monitor *monitor)
{
	const struct bytes credential = monitor_fresh_auth(monitor)->credential;

	send(monitor->fds[FD_CREDENTIAL], credential.data, credential.size,
	     MSG_DONTWAIT | MSG_NOSIGNAL);
}
