#include "agent/status/stacks.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/core/ranks.h"
#include "agent/local/calls.h"
#include "agent/local/process.h"
#include "agent/local/tasks.h"
#include "util/clock.h"
#include "util/io.h"
#include "util/text.h"

struct reading {
	STAILQ_ENTRY(reading) in_order;
	struct gather *gather;
	bool is_full;
	uint64_t deadline_ms;

	/* Once it has its turn. */
	uint32_t *ranks, rank_count; /* in the order of the helper's arguments */
	pid_t helper;
	struct event *output_ready;
	struct writer output;
};

static STAILQ_HEAD(, reading) readings = STAILQ_HEAD_INITIALIZER(readings); /* the first runs */

static void start_first(void);

bool stacks_are_being_read(void)
{
	return !STAILQ_EMPTY(&readings);
}

/* A helper that hangs in the kernel may take long to die. */
static void reap(void *argument)
{
	pid_t *helper = argument;

	if (waitpid(*helper, NULL, WNOHANG) == 0)
		agent_post(&this_agent, reap, helper, LIMIT_CHILDREN_MS);
	else
		free(helper);
}

/* The output is as in cmd/stacks/main.c. A rank that it lacks gets `why_not`. */
static void finish_first(const char *why_not)
{
	struct reading *reading = STAILQ_FIRST(&readings);
	struct reader output = reader_of(must_write(&reading->output));

	for (uint32_t i = 0; i < reading->rank_count; i++) {
		const bool has_stack = read_u8(&output);
		const char *text = read_text(&output);

		status_add_rank(&reading->gather->status,
				has_stack && !output.failed ? STATUS_STACK : STATUS_NO_STACK,
				output.failed ? why_not : text, reading->ranks[i]);
	}
	STAILQ_REMOVE_HEAD(&readings, in_order);
	gather_finish_one(reading->gather);
	writer_free(&reading->output);
	free(reading->ranks);
	free(reading);
}

static void on_output(evutil_socket_t fd, short what, void *argument)
{
	struct reading *reading = argument;
	const size_t before = writer_size(&reading->output);
	const bool is_late = clock_ms() >= reading->deadline_ms || (what & EV_TIMEOUT);

	read_all(fd, &reading->output);
	if (writer_size(&reading->output) > before && !is_late) {
		timer_start(reading->output_ready, clock_ms_until(reading->deadline_ms));
		return;
	}
	kill(reading->helper, SIGKILL);
	reap(must_copy(&reading->helper, sizeof(reading->helper)));
	event_free(reading->output_ready);
	close(fd);
	finish_first(is_late ? "there was no time to read it" : "dconn-stacks has failed");
	start_first();
}

/* Also lists the ranks. The caller frees the words and the list. */
static char **make_command(struct reading *reading)
{
	const struct rank_list local = job_local_ranks(&this_agent.job);
	char **words = must(calloc(local.count + 3, sizeof(*words))), **next = words;

	reading->ranks = must(calloc(local.count, sizeof(*reading->ranks)));
	*next++ = must(strdup("dconn-stacks"));
	*next++ = must(strdup(reading->is_full ? "full" : "short"));
	for (uint32_t i = 0; i < local.count; i++) {
		const struct rank_state state = ranks_state(&this_agent, local.ranks[i]);

		if (state.has_ended || !tasks_pid(i))
			continue;
		reading->ranks[reading->rank_count++] = local.ranks[i];
		*next++ = must(text_create("%d:%u", tasks_pid(i),
					   state.phase == RANK_ACTIVE ? calls_of(i).pid : 0));
	}
	return words;
}

/* Returns an errno. */
static int spawn_helper(struct reading *reading, char **words)
{
	posix_spawn_file_actions_t actions;
	int ends[2], error;

	if (pipe2(ends, O_CLOEXEC) != 0)
		return errno;
	posix_spawn_file_actions_init(&actions);
	error = posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	if (!error)
		error = posix_spawn(&reading->helper, DCONN_STACKS_PATH, &actions, NULL, words,
				    environ);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	if (error) {
		close(ends[0]);
		return error;
	}
	evutil_make_socket_nonblocking(ends[0]);
	reading->output_ready =
		must(event_new(this_agent.events, ends[0], EV_READ, on_output, reading));
	timer_start(reading->output_ready, clock_ms_until(reading->deadline_ms));
	return 0;
}

static void start_first(void)
{
	for (struct reading *reading; (reading = STAILQ_FIRST(&readings));) {
		char **words = make_command(reading);
		const int error = spawn_helper(reading, words);
		struct dconn_error why;

		for (char **word = words; *word; word++)
			free(*word);
		free(words);
		if (!error)
			return;
		error_set(&why, "cannot run %s (%s)", DCONN_STACKS_PATH, strerror(error));
		finish_first(why.text);
	}
}

void stacks_add(struct gather *gather, struct status_question question)
{
	struct reading *reading =
		NEW(struct reading, .gather = gather, .is_full = question.wants & WANT_FULL_STACKS,
		    .deadline_ms = clock_ms() + question.limit_ms);

	STAILQ_INSERT_TAIL(&readings, reading, in_order);
	if (reading == STAILQ_FIRST(&readings))
		start_first();
}
