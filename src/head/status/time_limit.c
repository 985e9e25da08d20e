#include "head/status/time_limit.h"

#include "config/limits.h"
#include "head/core/output.h"
#include "head/spawn/children.h"
#include "head/status/survey.h"
#include "status/print.h"

#define EXIT_TIMED_OUT 110 /* as Open MPI's mpirun */

static void print_status(struct head *head, const json_t *answer)
{
	char *text = NULL, *rest;
	size_t size;
	FILE *stream = must(open_memstream(&text, &size));

	status_print(stream, answer, false);
	fclose(stream);
	for (rest = text; rest && *rest;)
		head_print(head, stderr, "%s", strsep(&rest, "\n"));
	free(text);
}

/* Once our own tasks have ended, the error manager has too, and only spawned steps can be left. */
static void on_answer(struct head *head, void *context, json_t *answer)
{
	struct ending ending = ending_of("", "the time limit of %u s has passed",
					 head->plan->time_limit_ms / 1000);

	if (!head->time_limit || head_status(head))
		return;
	ending.status = EXIT_TIMED_OUT;
	if (!head->is_closing) {
		print_status(head, answer);
		head_fault(head, &ending);
	} else if (!LIST_EMPTY(&head->children)) {
		head_say(head, ENDING_FORMAT, ENDING_WORDS(&ending, head->plan->step_name));
		head->children_status = ending.status;
		children_dismiss(head);
	}
}

static void on_time_limit(evutil_socket_t fd, short what, void *argument)
{
	struct head *head = argument;
	const uint32_t wants = WANT_STATES | (head->plan->time_limit_stacks ? WANT_STACKS : 0);

	status_ask(head, (struct status_question){ wants, LIMIT_ANSWER_MS }, on_answer, NULL);
}

void time_limit_start(struct head *head)
{
	if (!head->plan->time_limit_ms)
		return;
	head->time_limit = must(evtimer_new(head->system.events, on_time_limit, head));
	timer_start(head->time_limit, head->plan->time_limit_ms);
}

void time_limit_stop(struct head *head)
{
	event_discard(head->time_limit);
	head->time_limit = NULL;
}
