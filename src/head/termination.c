/* Ends the step: one line, one status, and for the ranks SIGTERM and then SIGKILL. */
#include <event2/event.h>
#include <signal.h>

#include "head/spawn/children.h"
#include "head/state.h"
#include "util/clock.h"
#include "util/process.h"
#include "util/text.h"

/* Longer than a monitor keeps the news of a failed rank. */
#define FAILURE_NEWS_MS 200
#define EXIT_MS 500
#define CHECK_MS 200

static void signal_ranks(struct head *head, int signal_number)
{
	if (head->plan->host->signal_step(signal_number, head->status == ENDED_WITH_ZERO))
		return;
	for (dconn_node node = 0; node < head->plan->layout->node_count; node++)
		seat_send_u32(&head->seats[node], SIDEBAND_KILL, signal_number == SIGTERM);
}

static void enter(struct head *head, enum termination_stage stage, unsigned delay_ms)
{
	head->termination.stage = stage;
	timer_start(head->termination.timer, delay_ms);
}

static void start_grace(struct head *head)
{
	head->termination.kill_at_ms = clock_ms() + (uint64_t)head->plan->grace_seconds * 1000;
	enter(head, TERMINATION_GRACE, CHECK_MS);
	signal_ranks(head, SIGTERM);
}

/*
 * A node that is lost, or has yet to start, gets no grace: only SIGKILL makes srun give it up. That
 * all ranks have ended does not yet end the step, as a script may outlive its rank.
 */
static void check_grace(struct head *head)
{
	bool all_ended = true, some_can_end = false;

	for (dconn_node node = 0; node < head->plan->layout->node_count; node++) {
		const struct seat *seat = &head->seats[node];
		const bool ended = !seat->lost && judge_has_ended(head->judge, node);

		all_ended &= ended;
		some_can_end |= !ended && !seat->lost && seat->has_joined;
	}
	if ((all_ended || some_can_end) && clock_ms() < head->termination.kill_at_ms) {
		timer_start(head->termination.timer, CHECK_MS);
		return;
	}
	head->termination.stage = TERMINATION_DONE;
	signal_ranks(head, SIGKILL);
}

/* An abort with 0 does not hide a rank that had failed before it. */
static void record(struct head *head, int status)
{
	const int failure = status == ENDED_WITH_ZERO ? judge_highest_exit_code(head->judge) : 0;

	head->status = failure ? failure : status;
	head->termination.decided_ms = clock_ms();
	children_dismiss(head);
	family_tell_ending(head);
}

void head_kill(struct head *head, int status)
{
	if (head->status)
		return;
	record(head, status);
	if (head->termination.stage != TERMINATION_DONE)
		start_grace(head);
}

static void announce(struct head *head, const struct ending *ending)
{
	ending_say(ending, head->plan->step_name);
	head_kill(head, ending->status);
}

static void await_exit(struct head *head, const struct ending *ending)
{
	head->termination.ending = *ending;
	ending_say(ending, head->plan->step_name);
	record(head, ending->status);
	enter(head, TERMINATION_EXITING, EXIT_MS);
	termination_on_exits(head);
}

void head_end(struct head *head, const struct ending *ending)
{
	const bool tasks_run = head->termination.stage != TERMINATION_DONE;

	if (head->status)
		return;
	if (tasks_run && ending->has_exiting_rank &&
	    ending->exiting_rank < head->plan->layout->rank_count) {
		await_exit(head, ending);
	} else if (!tasks_run || ending->status != ENDED_WITH_ZERO) {
		announce(head, ending);
	} else if (head->termination.stage == TERMINATION_NONE) {
		head->termination.ending = *ending;
		enter(head, TERMINATION_HELD, FAILURE_NEWS_MS);
	}
}

void head_end_for_memory(struct head *head)
{
	struct ending ending = ending_of("", "the launcher is out of memory");

	head_end(head, &ending);
}

/*
 * The news of a failure can come after an abort with 0 that followed it. A failure that came after
 * the abort does not count: the rank may have failed because the one that aborted has gone.
 */
void termination_on_exit(struct head *head, const struct rank_exit *exit)
{
	if (head->status == ENDED_WITH_ZERO && exit->status != NO_STATUS && exit->status &&
	    !exit->signalled && clock_ms() < head->termination.decided_ms + exit->age_ms)
		head->status = exit_code_of(exit->status);
}

void termination_on_exits(struct head *head)
{
	if (head->termination.stage == TERMINATION_EXITING &&
	    judge_task_has_exited(head->judge, head->termination.ending.exiting_rank))
		start_grace(head);
}

void termination_on_timer(evutil_socket_t fd, short what, void *argument)
{
	struct head *head = argument;

	if (head->termination.stage == TERMINATION_HELD)
		announce(head, &head->termination.ending);
	else if (head->termination.stage == TERMINATION_EXITING)
		start_grace(head);
	else if (head->termination.stage == TERMINATION_GRACE)
		check_grace(head);
}

void termination_finish(struct head *head)
{
	const bool was_held = head->termination.stage == TERMINATION_HELD;

	head->termination.stage = TERMINATION_DONE;
	if (was_held)
		announce(head, &head->termination.ending);
}
