#include "head/spawn/family.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <signal.h>

#include "head/services.h"
#include "head/spawn/children.h"
#include "head/state.h"

#define LONGEST_PAUSE_MS 128

static bool on_message(struct channel *channel, enum sideband_type type, struct reader *body)
{
	struct head *head = CONTAINER_OF(channel, struct head, family.to_root);
	const struct letter letter = letter_read(body);

	if (type != SIDEBAND_POST || body->failed || letter.to.step != head->family.step)
		return false;
	office_route(head, letter);
	return true;
}

/* The root has gone, or has dismissed us. Either way the user has had the reason. */
static void on_closed(struct channel *channel, const char *why)
{
	struct head *head = CONTAINER_OF(channel, struct head, family.to_root);

	head_kill(head, 1);
	office_on_gone(head, EVERY_AGENT);
}

bool family_open(struct head *head)
{
	struct family *family = &head->family;

	family->step = head->plan->lineage.step;
	family->to_root = (struct channel){ NULL, MAX_SIDEBAND_BODY, on_message, on_closed };
	return family->step == POST_ROOT ||
	       channel_open(&family->to_root, head->worker.events, head->plan->lineage.link_fd);
}

static bool send_on(struct channel *link, const struct letter *letter)
{
	struct writer message = { 0 };

	letter_write(letter, &message);
	channel_send_written(link, SIDEBAND_POST, &message);
	return link->stream != NULL;
}

bool family_pass(struct head *head, const struct letter *letter)
{
	struct letter copy = *letter;
	struct child *child;
	bool passed = false;

	if (head->family.step != POST_ROOT)
		return send_on(&head->family.to_root, letter);
	LIST_FOREACH(child, &head->family.children, in_family) {
		copy.to.step = child->step;
		if (letter->to.step == child->step || letter->to.step == POST_ALL)
			passed = send_on(&child->link, &copy);
	}
	return passed;
}

static void tell_ended(struct head *head, struct rank_list list)
{
	struct writer body = { 0 };

	if (head->family.step == POST_ROOT && LIST_EMPTY(&head->family.roster))
		return;
	for (uint32_t i = 0; i < list.count; i++)
		write_u32(&body, list.ranks[i]);
	office_tell(head, ROOT_HEAD, POST_RANKS_ENDED, &body);
}

void family_on_rank_ended(struct head *head, uint32_t rank)
{
	tell_ended(head, (struct rank_list){ &rank, 1 });
}

void family_on_node_gone(struct head *head, uint32_t node)
{
	office_on_gone(head, (struct address){ head->family.step, node });
	tell_ended(head, layout_ranks_on(head->plan->layout, node));
}

static enum conduct own_conduct(const struct head *head)
{
	const struct progress total = judge_total_progress(head->judge);

	if (head->status == ENDED_WITH_ZERO)
		return CONDUCT_ENDED_WITH_ZERO;
	if (head->status ||
	    (total.finalized < total.started && !(head->plan->goes_on && total.finalized)))
		return CONDUCT_FAILED;
	return total.started ? CONDUCT_FINALIZED : CONDUCT_UNUSED;
}

static void say_farewell(struct head *head)
{
	struct channel *link = &head->family.to_root;
	struct writer body = { 0 };

	write_u32(&body, own_conduct(head));
	office_tell(head, ROOT_HEAD, POST_FAREWELL, &body);
	while (link->stream && evbuffer_get_length(bufferevent_get_output(link->stream)))
		event_base_loop(head->worker.events, EVLOOP_ONCE);
}

void family_tell_ending(struct head *head)
{
	struct writer body = { 0 };

	if (head->family.step == POST_ROOT)
		return;
	write_u32(&body, (uint32_t)head->status);
	office_tell(head, ROOT_HEAD, POST_ENDING, &body);
}

/* Both launchers block these signals, and have no step left to pass them to. Returns one, or 0. */
static int await_children(const struct head *head)
{
	sigset_t endings;
	long pause_ms = 1;

	sigemptyset(&endings);
	sigaddset(&endings, SIGHUP);
	sigaddset(&endings, SIGINT);
	sigaddset(&endings, SIGQUIT);
	sigaddset(&endings, SIGTERM);
	while (head->family.child_count) {
		const struct timespec pause = { .tv_nsec = pause_ms * 1000000 };
		const int signal_number = sigtimedwait(&endings, NULL, &pause);

		if (signal_number > 0)
			return signal_number;
		if (pause_ms < LONGEST_PAUSE_MS)
			pause_ms += 1 + pause_ms / 8;
	}
	return 0;
}

static void outlive_children(struct head *head)
{
	const struct head_host *host = head->plan->host;
	const bool waits = !head->status && own_conduct(head) != CONDUCT_FAILED &&
			   !(host->was_signalled && host->was_signalled());
	int signal_number = 0;

	head->family.root_has_ended = true;
	for (dconn_node node = 0; node < head->plan->layout->node_count; node++)
		if (!head->seats[node].left)
			seat_leave(head, &head->seats[node]);
	services_on_step_ended(head, POST_ROOT);
	if (waits && worker_start(&head->worker, "dconn-head", NULL))
		signal_number = await_children(head);
	worker_stop(&head->worker);
	if (signal_number)
		head->family.status = 128 + signal_number;
	children_dismiss(head);
	while (head->family.child_count)
		event_base_loop(head->worker.events, EVLOOP_ONCE);
}

void family_close(struct head *head)
{
	if (head->family.step != POST_ROOT)
		say_farewell(head);
	else if (head->family.child_count)
		outlive_children(head);
}
