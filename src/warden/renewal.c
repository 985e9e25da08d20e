/* Keeps the node's voucher fresh, for the warden's own words and for an agent that joins late. */
#include <sys/socket.h>

#include "util/clock.h"
#include "warden/state.h"

/* If the launcher cannot make a new one, the old one may still do. */
const struct pass *warden_fresh_pass(struct warden *warden)
{
	const struct warden_host *host = warden->plan->host;
	struct writer voucher = { 0 };

	if (host->vouch && pass_is_stale(&warden->pass) &&
	    host->vouch(pass_claim(&warden->pass).text, &voucher)) {
		writer_free(&warden->voucher);
		warden->voucher = voucher;
		warden->pass.voucher = writer_bytes(&warden->voucher);
		warden->pass.vouched_ms = clock_ms();
	} else {
		writer_free(&voucher);
	}
	return &warden->pass;
}

void warden_send_voucher(struct warden *warden)
{
	const struct bytes voucher = warden_fresh_pass(warden)->voucher;

	send(warden->fds[FD_VOUCHER], voucher.data, voucher.size, MSG_DONTWAIT | MSG_NOSIGNAL);
}
