/* Jobs that end badly, or that stay up for a test to disturb. */
#include "probe.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Outlasts any test. Should a call fail because the step is ending, the rank must not add noise. */
static _Noreturn void await_kill(void)
{
	sleep(600);
	fail("the step", "was never ended");
}

/* abort [STATUS [COUNT]]: the last COUNT ranks abort. */
static void abort_job(void)
{
	MUST(fence(&job, 1, false));
	if (self.rank >= size - arg_number(1, 1))
		PMIx_Abort((int)arg_number(0, 42), "probe gave up on purpose", NULL, 0);
	await_kill();
}

/* last-words LINES abort|crash: the last rank writes them, and ends the job. */
static void last_words(void)
{
	MUST(fence(&job, 1, false));
	if (self.rank != size - 1)
		await_kill();
	for (uint32_t line = 1; line <= arg_number(0, 1); line++)
		printf("line %u of a long report on what went wrong\n", line);
	fflush(stdout);
	if (strcmp(arg(1), "crash") == 0)
		raise(SIGKILL);
	PMIx_Abort(3, "see the report", NULL, 0);
	await_kill();
}

/* fail-then-abort STATUS: rank 0 finalizes and exits with it. Then the last rank aborts with 0. */
static void fail_then_abort(void)
{
	MUST(fence(&job, 1, false));
	if (self.rank == 0) {
		MUST(PMIx_Finalize(NULL, 0));
		_exit((int)arg_number(0, 1));
	}
	await_file("go");
	if (self.rank == size - 1)
		PMIx_Abort(0, "all done", NULL, 0);
	await_kill();
}

/* True in the last rank. The others wait for it in a fence. */
static bool is_deserter(void)
{
	MUST(fence(&job, 1, false));
	if (self.rank == size - 1)
		return true;
	fence(&job, 1, false);
	await_kill();
}

/* exit [STATUS] */
static void exit_early(void)
{
	if (is_deserter())
		_exit((int)arg_number(0, 0));
}

static void crash(void)
{
	if (is_deserter())
		raise(SIGKILL);
}

static void finalize_early(void)
{
	if (is_deserter())
		leave();
}

/* For a job in which some rank never starts. */
static void wait_in_fence(void)
{
	fence(&job, 1, true);
	await_kill();
}

static void wait_in_get(void)
{
	pmix_proc_t last = proc_of(size - 1);
	pmix_value_t *value;

	PMIx_Get(&last, "probe.absent", NULL, 0, &value);
	await_kill();
}

/* Needs no other rank. */
static void alone(void)
{
	hold_for_ms(500);
	leave();
}

/* Fences until something breaks. */
static void forever(void)
{
	MUST(fence(&job, 1, false));
	if (self.rank == 0)
		puts("running");
	while (fence(&job, 1, false) == PMIX_SUCCESS)
		usleep(20000);
	await_kill();
}

/* Fences until the test makes the file "go". Rank 0 looks for it, and tells the others when to
 * stop. */
static void until_told(void)
{
	MUST(fence(&job, 1, false));
	if (self.rank == 0)
		puts("running");
	for (bool told = false; !told; usleep(20000)) {
		if (self.rank == 0 && access("go", F_OK) == 0)
			close(creat("last-round", 0644));
		MUST(fence(&job, 1, false));
		told = access("last-round", F_OK) == 0;
		MUST(fence(&job, 1, false));
	}
}

static void on_usr1(int number)
{
	static const char line[] = "got USR1\n";

	if (write(STDOUT_FILENO, line, sizeof(line) - 1) < 0)
		_exit(128 + number);
}

/* Idles until the test makes the file "go", then needs both old and new connections. */
static void hold(void)
{
	signal(SIGUSR1, on_usr1);
	MUST(fence(&job, 1, false));
	if (self.rank == 0)
		puts("running");
	await_file("go");
	put_card(0);
	MUST(fence(&job, 1, false));
	for (uint32_t rank = 0; rank < size; rank++)
		verify_card(rank, 0, CARD_FETCHED);
}

const struct check checks[] = {
	{ "abort", abort_job },
	{ "last-words", last_words },
	{ "fail-then-abort", fail_then_abort },
	{ "exit", exit_early },
	{ "crash", crash },
	{ "finalize", finalize_early },
	{ "wait-in-fence", wait_in_fence },
	{ "wait-in-get", wait_in_get },
	{ "alone", alone },
	{ "forever", forever },
	{ "until-told", until_told },
	{ "hold", hold },
	{ 0 },
};
