#include "head/services/signals.h"

#include <signal.h>

#include "head/state.h"

static enum post_status check(struct reader letter, uint32_t rank_count)
{
	read_below(&letter, NSIG);
	while (letter.rest.size && !letter.failed) {
		const uint32_t rank = read_u32(&letter);

		if (rank >= rank_count && rank != POST_ALL)
			return POST_NOT_FOUND;
	}
	return letter.failed ? POST_MALFORMED : POST_OK;
}

void signals_serve(struct head *head, struct sender from, struct reader *body)
{
	const enum post_status status = check(*body, head->plan->layout->rank_count);
	struct writer copy = { 0 };

	if (status == POST_OK) {
		write_raw(&copy, body->rest.data, body->rest.size);
		office_tell(head, (struct address){ POST_OWN_STEP, POST_ALL }, POST_SIGNAL, &copy);
	}
	office_reply(head, from, status, NULL);
}
