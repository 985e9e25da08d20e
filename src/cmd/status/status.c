#include "cmd/status/status.h"

#include <signal.h>
#include <unistd.h>

#include "cmd/status/ask.h"
#include "cmd/status/slurm_steps.h"
#include "config/limits.h"
#include "status/gather.h"
#include "status/print.h"
#include "util/clock.h"
#include "util/must.h"
#include "util/text.h"

/* The step's monitors would refuse another user too, but could not say why. */
static bool are_own(const struct steps *steps, struct dconn_error *error)
{
	for (size_t i = 0; i < steps->count; i++)
		if (steps->all[i].owner != geteuid() && geteuid() != 0)
			return error_set(error, "step %s belongs to another user",
					 steps->all[i].name);
	return true;
}

/* A Slurm that is down must not hide the dconn runs, so it then gets only a part of the time. */
static bool find_steps(struct steps *steps, const char *wanted, uint64_t deadline_ms,
		       struct dconn_error *error)
{
	steps_add_runs(steps, wanted, false);
	if (!steps->count) {
		if (!steps_add_slurms(steps, wanted, deadline_ms, error))
			return false;
	} else if (!wanted && !steps_add_slurms(steps, NULL, clock_ms() + LIMIT_SQUEUE_MS, error)) {
		say("only dconn runs are shown: %s", error->text);
	}
	if (wanted &&
	    !steps->count) /* last, as another user's process id may be our job's number */
		steps_add_runs(steps, wanted, true);
	if (wanted && !steps->count && !strchr(wanted, '.'))
		return error_set(error,
				 "no step of job %s is running, and no dconn run has that id",
				 wanted);
	if (wanted && !steps->count)
		return error_set(error, "no step %s is running", wanted);
	return are_own(steps, error);
}

static void print_answer(const json_t *status, const struct status_options *options, bool is_first)
{
	if (options->json) {
		json_dumpf(status, stdout, JSON_COMPACT | JSON_ENSURE_ASCII);
		putchar('\n');
		return;
	}
	if (!is_first)
		say_to(stdout, "%s", "");
	status_print(stdout, status, options->full);
}

/* Steps that do not use dconn are passed over, unless the user has named nothing else. */
static bool print_answers(const struct steps *steps, const struct step_answer *answers,
			  const struct status_options *options)
{
	size_t printed = 0, foreign = 0;

	for (size_t i = 0; i < steps->count; i++)
		foreign += answers[i].is_foreign;
	if (foreign == steps->count && !options->step)
		say("you have no running step that uses dconn");
	if (foreign == steps->count && options->step)
		foreign = 0;
	for (size_t i = 0; i < steps->count; i++) {
		if (answers[i].status)
			print_answer(answers[i].status, options, printed++ == 0);
		else if (!foreign || !answers[i].is_foreign)
			say("step %s %s", steps->all[i].name, answers[i].why_not.text);
	}
	return fflush(stdout) == 0 && !ferror(stdout) && printed + foreign == steps->count;
}

int show_status(const struct status_options *options)
{
	const uint64_t deadline_ms = clock_ms() + LIMIT_ASKING_MS;
	const uint32_t wants = WANT_STATES | (options->stacks ? WANT_STACKS : 0) |
			       (options->full ? WANT_FULL_STACKS : 0);
	struct step_answer *answers;
	struct steps steps = { 0 };
	struct dconn_error error;
	bool succeeded;

	signal(SIGCHLD, SIG_DFL); /* if it were ignored, our children's statuses would be lost */
	succeeded = find_steps(&steps, options->step, deadline_ms, &error);
	answers = must(calloc(steps.count + 1, sizeof(*answers)));
	if (succeeded && steps.count)
		succeeded = ask_steps(&steps, wants, deadline_ms, answers, &error);
	if (succeeded)
		succeeded = print_answers(&steps, answers, options);
	else
		say("%s", error.text);
	for (size_t i = 0; i < steps.count; i++)
		json_decref(answers[i].status);
	free(answers);
	steps_free(&steps);
	return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
