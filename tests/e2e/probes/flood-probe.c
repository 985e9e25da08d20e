/* Rank 0 sends more events, signals or text than the step will hold, while the test stops a
 * process. */
#include <pmix.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "probe.h"

#define CODE (PMIX_EXTERNAL_ERR_BASE - 8)
#define PATIENCE_MS 30000

static atomic_uint heard, answered, handler_ms;
static atomic_int last_status;

static void on_event(size_t id, pmix_status_t code, const pmix_proc_t *source, pmix_info_t info[],
		     size_t count, pmix_info_t results[], size_t result_count,
		     pmix_event_notification_cbfunc_fn_t done, void *context)
{
	if (!count || info[0].value.data.uint32 != heard)
		fail("an event", "is missing, or out of order");
	heard++;
	if (handler_ms)
		hold_for_ms(handler_ms);
	done(PMIX_EVENT_ACTION_COMPLETE, NULL, 0, NULL, NULL, context);
}

static void on_answer(pmix_status_t status, void *info)
{
	if (status != PMIX_SUCCESS)
		last_status = status;
	free(info);
	answered++;
}

static void await_count(const atomic_uint *counter, uint32_t count, const char *what)
{
	for (unsigned ms = 0; *counter < count; ms++, usleep(1000))
		if (ms == PATIENCE_MS)
			fail(what, "did not all come");
}

static void send_events(uint32_t count, size_t bytes, pmix_data_range_t range)
{
	static char load[5 << 20];
	static pmix_proc_t last;

	last = proc_of(size - 1);
	for (uint32_t serial = 0; serial < count; serial++) {
		pmix_info_t *info = allocate(3, sizeof(*info));

		info[0] = flag("serial");
		info[0].value = (pmix_value_t){ PMIX_UINT32, .data.uint32 = serial };
		info[1] = flag("load");
		info[1].value = (pmix_value_t){ PMIX_BYTE_OBJECT, .data.bo = { load, bytes } };
		info[2] = flag(PMIX_EVENT_CUSTOM_RANGE);
		info[2].value = (pmix_value_t){ PMIX_PROC, .data.proc = &last };
		MUST(PMIx_Notify_event(CODE, &self, range, info, 2 + (range == PMIX_RANGE_CUSTOM),
				       on_answer, info));
	}
}

static void listen_for_events(void)
{
	pmix_status_t code = CODE;

	if (self.rank && PMIx_Register_event_handler(&code, 1, NULL, 0, on_event, NULL, NULL) < 0)
		fail("a handler", "is refused");
	MUST(fence(&job, 1, false));
}

/* Lets the test stop a process. */
static void await_go(void)
{
	if (self.rank == size - 1)
		printf("last rank %d\n", getpid());
	MUST(fence(&job, 1, false));
	if (self.rank)
		return;
	puts("running");
	await_file("go");
}

/* In PMIx 6.1 a call can overtake the events before it, but a second call cannot. */
static void await_agent(void)
{
	MUST(fence(&self, 1, false));
	MUST(fence(&self, 1, false));
}

/*
 * flood COUNT BYTES RANGE [unread]: once the agent has read all the calls, says how many it has
 * answered. With "unread" it does not wait for that.
 */
static void flood(void)
{
	const uint32_t count = arg_number(0, 0);

	listen_for_events();
	await_go();
	if (self.rank) {
		await_count(&heard, count, "the events");
		return;
	}
	send_events(count, arg_number(1, 0),
		    strcmp(arg(2), "step") == 0 ? PMIX_RANGE_NAMESPACE : PMIX_RANGE_GLOBAL);
	if (!arg(3))
		await_agent();
	printf("answered %u\n", answered);
	await_count(&answered, count, "the answers");
	must(last_status, "an event");
}

/* targeted COUNT BYTES: sends to the last of two ranks. The test then measures the agents. */
static void targeted(void)
{
	listen_for_events();
	if (self.rank)
		await_count(&heard, arg_number(0, 0), "the events");
	else
		send_events(arg_number(0, 0), arg_number(1, 0), PMIX_RANGE_CUSTOM);
	await_go();
}

/* burst COUNT: rank 0 finalizes without waiting for its callbacks. */
static void burst(void)
{
	listen_for_events();
	await_go();
	if (self.rank) {
		await_count(&heard, arg_number(0, 0), "the events");
	} else {
		send_events(arg_number(0, 0), 1000000, PMIX_RANGE_NAMESPACE);
		await_agent();
	}
	leave();
}

/* deserted COUNT BYTES: the other ranks handle events slowly, and finalize with most of them
 * unread. */
static void deserted(void)
{
	handler_ms = 1;
	listen_for_events();
	await_go();
	if (self.rank) {
		await_count(&heard, 300, "the events");
	} else {
		send_events(arg_number(0, 0), arg_number(1, 0), PMIX_RANGE_NAMESPACE);
		await_count(&answered, arg_number(0, 0), "the answers");
		must(last_status, "an event");
	}
	leave();
}

static void expect_refusal(size_t bytes, pmix_data_range_t range, pmix_status_t wanted)
{
	answered = 0;
	last_status = PMIX_SUCCESS;
	send_events(1, bytes, range);
	await_count(&answered, 1, "the answers");
	expect_status(last_status, wanted, "an event that cannot arrive");
}

static void refused(void)
{
	if (self.rank)
		return;
	expect_refusal(5 << 20, PMIX_RANGE_NAMESPACE, PMIX_ERR_OUT_OF_RESOURCE);
	expect_refusal(1, PMIX_RANGE_RM, PMIX_ERR_NOT_SUPPORTED);
}

static pmix_info_t long_line(void)
{
	static char text[500000];
	pmix_info_t line = flag(PMIX_LOG_STDERR);

	memset(text, ' ', sizeof(text) - 1);
	line.value = (pmix_value_t){ PMIX_STRING, .data.string = text };
	return line;
}

/* The test then measures the agent. */
static void much_text(void)
{
	const pmix_info_t line = long_line();

	for (int i = 0; i < 140; i++)
		MUST(PMIx_Log(&line, 1, NULL, 0));
	await_go();
}

/* While the launcher is stopped, some are refused. Afterwards none is. */
static void logs(void)
{
	const pmix_info_t line = long_line();

	await_go();
	for (int i = 0; i < 80; i++)
		MUST(PMIx_Log_nb(&line, 1, NULL, 0, on_answer, NULL));
	await_count(&answered, 1, "the refusals");
	expect_status(last_status, PMIX_ERR_OUT_OF_RESOURCE, "a call past the limit");
	puts("refused");
	await_count(&answered, 80, "the answers");
	MUST(PMIx_Log(&line, 1, NULL, 0));
}

/* Repeats a signal until it gives this status. Each call is large, so that few are needed. */
static void signal_until(pmix_rank_t rank, size_t copies, pmix_status_t wanted, unsigned pause_ms)
{
	pmix_proc_t *targets = allocate(copies, sizeof(*targets));
	pmix_info_t resume = flag(PMIX_JOB_CTRL_RESUME), *results = NULL;
	size_t result_count = 0;

	for (size_t i = 0; i < copies; i++)
		targets[i] = proc_of(rank);
	for (int tries = 0; tries < 2000; tries++, usleep(pause_ms * 1000))
		if (PMIx_Job_control(targets, copies, &resume, 1, &results, &result_count) ==
		    wanted) {
			free(targets);
			return;
		}
	fail("a signal never gave", PMIx_Error_string(wanted));
}

static void signals(void)
{
	await_go();
	if (self.rank)
		return;
	signal_until(0, 2000, PMIX_ERR_OUT_OF_RESOURCE, 0);
	puts("refused");
	signal_until(0, 1, PMIX_SUCCESS, 10);
}

static void signal_ended(void)
{
	if (self.rank == 0)
		signal_until(1, 1, PMIX_ERR_NOT_FOUND, 10);
	leave();
}

const struct check checks[] = {
	{ "flood", flood },
	{ "burst", burst },
	{ "deserted", deserted },
	{ "much-text", much_text },
	{ "logs", logs },
	{ "targeted", targeted },
	{ "refused", refused },
	{ "signals", signals },
	{ "signal-ended", signal_ended },
	{ 0 },
};
