/*
 * Jobs that go on without some of their ranks. Each survivor prints "rank R: lost ..." with the
 * ranks and nodes of its events, in their order.
 *
 *   survivor-probe CHECK LOSSES [RANK]...
 *
 * LOSSES is the number of events to wait for. The ranks that are listed kill themselves.
 */
#include "probe.h"

#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* libpmix's thread writes these, and then posts. */
static bool *is_lost;
static char heard[1024];
static sem_t events;

static void note(const char *name)
{
	const size_t used = strlen(heard);

	snprintf(heard + used, sizeof(heard) - used, " %s", name);
	sem_post(&events);
}

/* libpmix repeats an event to a rank that starts after it. */
static void note_rank(pmix_rank_t rank)
{
	char number[16];

	if (is_lost[rank])
		return;
	is_lost[rank] = true;
	snprintf(number, sizeof(number), "%u", rank);
	note(number);
}

static void on_event(size_t id, pmix_status_t code, const pmix_proc_t *source, pmix_info_t info[],
		     size_t info_count, pmix_info_t results[], size_t result_count,
		     pmix_event_notification_cbfunc_fn_t done, void *context)
{
	for (size_t i = 0; i < info_count; i++) {
		if (code == PMIX_EVENT_NODE_DOWN && PMIX_CHECK_KEY(&info[i], PMIX_HOSTNAME))
			note(info[i].value.data.string);
		else if (PMIX_CHECK_KEY(&info[i], PMIX_EVENT_AFFECTED_PROC))
			note_rank(info[i].value.data.proc->rank);
	}
	done(PMIX_EVENT_NO_ACTION_TAKEN, NULL, 0, NULL, NULL, context);
}

/* Open MPI's default handler would abort. libpmix's own event of a local loss names no host. */
static void on_other_event(size_t id, pmix_status_t code, const pmix_proc_t *source,
			   pmix_info_t info[], size_t info_count, pmix_info_t results[],
			   size_t result_count, pmix_event_notification_cbfunc_fn_t done,
			   void *context)
{
	for (size_t i = 0; i < info_count; i++)
		if (PMIX_CHECK_KEY(&info[i], PMIX_HOSTNAME))
			fail("the event of a loss", "has reached the default handler");
	done(PMIX_EVENT_ACTION_COMPLETE, NULL, 0, NULL, NULL, context);
}

static void set_out(void)
{
	pmix_status_t codes[] = { PMIX_ERR_PROC_TERM_WO_SYNC, PMIX_EVENT_NODE_DOWN };

	is_lost = allocate(size, sizeof(*is_lost));
	sem_init(&events, 0, 0);
	if (PMIx_Register_event_handler(codes, 2, NULL, 0, on_event, NULL, NULL) < 0 ||
	    PMIx_Register_event_handler(NULL, 0, NULL, 0, on_other_event, NULL, NULL) < 0)
		fail("the event handler", "was refused");
	MUST(fence(&job, 1, false));
	if (self.rank == 0)
		puts("running");
	for (int i = 1; arg(i); i++)
		if (arg_number(i, 0) == self.rank)
			raise(SIGKILL);
}

static void must_name_the_loss(pmix_status_t status, const char *what)
{
	if (status != PMIX_ERR_PROC_TERM_WO_SYNC)
		fail(what, PMIx_Error_string(status));
}

static void exchange_among_survivors(void)
{
	pmix_proc_t *survivors = allocate(size, sizeof(*survivors));
	size_t count = 0;

	for (uint32_t rank = 0; rank < size; rank++)
		if (!is_lost[rank])
			survivors[count++] = proc_of(rank);
	card_bytes = 256;
	put_card(0);
	MUST(fence(survivors, count, true));
	for (size_t i = 0; i < count; i++)
		verify_card(survivors[i].rank, 0, CARD_COLLECTED);
	MUST(fence(survivors, count, false));
	free(survivors);
}

static _Noreturn void recover(void)
{
	for (uint32_t losses = arg_number(0, 1); losses; losses--)
		sem_wait(&events);
	must_name_the_loss(fence(&job, 1, false), "a later fence over all ranks");
	exchange_among_survivors();
	printf("rank %u: lost%s\n", self.rank, heard);
	leave();
}

/* The loss comes in the middle of fences. */
static void fencing(void)
{
	pmix_status_t status;

	set_out();
	while ((status = fence(&job, 1, false)) == PMIX_SUCCESS)
		usleep(20000);
	must_name_the_loss(status, "the fence");
	recover();
}

/* The others wait for data of the last rank's, which never comes. */
static void fetching(void)
{
	pmix_proc_t last = proc_of(size - 1);
	pmix_value_t *value;

	set_out();
	if (self.rank == last.rank)
		sleep(600);
	if (PMIx_Get(&last, "probe.absent", NULL, 0, &value) == PMIX_SUCCESS)
		fail("a get from a lost rank", "succeeded");
	recover();
}

/* The event alone wakes the survivors. */
static void idle(void)
{
	set_out();
	recover();
}

const struct check checks[] = {
	{ "fencing", fencing },
	{ "fetching", fetching },
	{ "idle", idle },
	{ 0 },
};
