/*
 * Calls between steps that do not share a launcher.
 *
 *   steps-probe run STEP...
 *
 * Rank 0 alone takes these steps: publish=KEY:VALUE, and likewise publish-once, publish-lasting and
 * publish-in-step; unpublish=KEY; lookup=KEY; wait-for=KEY, a lookup that waits; touch=FILE; and
 * announce=FILE, a link to its namespace.
 *
 * All ranks take these: await=FILE; with=FILE, which adds the announced step to the participants;
 * connect, fence, group and disconnect; connect-briefly, with a limit of 1 s; read, which gets
 * every participant's card; leave; and die.
 *
 * Rank 0 prints "STEP: RESULT".
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "probe.h"

#define MOST_STEPS 4

static pmix_proc_t participants[MOST_STEPS];
static size_t participant_count;
static const char *whole_step;

static void report(const char *result)
{
	if (self.rank == 0)
		printf("%s: %s\n", whole_step, result);
}

static void report_status(pmix_status_t status)
{
	if (status == PMIX_SUCCESS)
		report("ok");
	else if (status == PMIX_ERR_NOT_FOUND)
		report("not found");
	else if (status == PMIX_ERR_UNREACH)
		report("unreachable");
	else if (status == PMIX_ERR_TIMEOUT)
		report("timed out");
	else
		report(status == PMIX_ERR_BAD_PARAM ? "refused" : PMIx_Error_string(status));
}

static void publish(char *argument, pmix_persistence_t life, pmix_data_range_t range)
{
	pmix_info_t info[] = {
		{ .value.type = PMIX_STRING },
		{ PMIX_PERSISTENCE, .value = { PMIX_PERSIST, .data.persist = life } },
		{ PMIX_RANGE, .value = { PMIX_DATA_RANGE, .data.range = range } },
	};

	snprintf(info[0].key, sizeof(info[0].key), "%s", strsep(&argument, ":"));
	info[0].value.data.string = argument;
	report_status(PMIx_Publish(info, 3));
}

static void lookup(const char *key, bool waits)
{
	const pmix_info_t wait = flag(PMIX_WAIT);
	pmix_pdata_t name = { 0 };
	pmix_status_t status;

	PMIX_LOAD_KEY(name.key, key);
	status = PMIx_Lookup(&name, 1, waits ? &wait : NULL, waits);
	if (status == PMIX_SUCCESS)
		report(name.value.data.string);
	else
		report_status(status);
}

static void add_participant(const char *link)
{
	pmix_proc_t *proc = &participants[participant_count++];

	proc->rank = PMIX_RANK_WILDCARD;
	for (int tries = 0; readlink(link, proc->nspace, PMIX_MAX_NSLEN) < 0; tries++) {
		if (tries == 3000)
			fail(link, "no step has announced itself");
		usleep(20000);
	}
}

static void read_cards(void)
{
	for (size_t i = 0; i < participant_count; i++) {
		pmix_proc_t proc = participants[i];
		pmix_value_t *count, *card;
		char wanted[sizeof(pmix_nspace_t) + 16];

		MUST(PMIx_Get(&proc, PMIX_JOB_SIZE, NULL, 0, &count));
		for (proc.rank = 0; proc.rank < count->data.uint32; proc.rank++) {
			snprintf(wanted, sizeof(wanted), "%s/%u", proc.nspace, proc.rank);
			MUST(PMIx_Get(&proc, "card", NULL, 0, &card));
			if (strcmp(card->data.string, wanted) != 0)
				fail(wanted, card->data.string);
		}
	}
	report("ok");
}

static void group(void)
{
	pmix_info_t *results;
	size_t count;

	MUST(PMIx_Group_construct("all", participants, participant_count, NULL, 0, &results,
				  &count));
	report_status(PMIx_Group_destruct("all", NULL, 0));
}

/* False if it is no such step. */
static bool run_for_all(const char *step, const char *argument)
{
	const pmix_info_t second = { PMIX_TIMEOUT, .value = { PMIX_INT, .data.integer = 1 } };

	if (strcmp(step, "await") == 0)
		await_file(argument);
	else if (strcmp(step, "with") == 0)
		add_participant(argument);
	else if (strcmp(step, "connect") == 0)
		report_status(PMIx_Connect(participants, participant_count, NULL, 0));
	else if (strcmp(step, "connect-briefly") == 0)
		report_status(PMIx_Connect(participants, participant_count, &second, 1));
	else if (strcmp(step, "disconnect") == 0)
		report_status(PMIx_Disconnect(participants, participant_count, NULL, 0));
	else if (strcmp(step, "fence") == 0)
		report_status(fence(participants, participant_count, false));
	else if (strcmp(step, "group") == 0)
		group();
	else if (strcmp(step, "read") == 0)
		read_cards();
	else if (strcmp(step, "leave") == 0)
		leave();
	else if (strcmp(step, "die") == 0)
		raise(SIGKILL);
	else
		return false;
	return true;
}

static void run_for_first(const char *step, char *argument)
{
	if (strcmp(step, "publish") == 0)
		publish(argument, PMIX_PERSIST_APP, PMIX_RANGE_SESSION);
	else if (strcmp(step, "publish-once") == 0)
		publish(argument, PMIX_PERSIST_FIRST_READ, PMIX_RANGE_SESSION);
	else if (strcmp(step, "publish-lasting") == 0)
		publish(argument, PMIX_PERSIST_SESSION, PMIX_RANGE_SESSION);
	else if (strcmp(step, "publish-in-step") == 0)
		publish(argument, PMIX_PERSIST_APP, PMIX_RANGE_NAMESPACE);
	else if (strcmp(step, "unpublish") == 0)
		report_status(PMIx_Unpublish((char *[]){ argument, NULL }, NULL, 0));
	else if (strcmp(step, "lookup") == 0 || strcmp(step, "wait-for") == 0)
		lookup(argument, step[0] == 'w');
	else if (strcmp(step, "touch") == 0)
		fclose(fopen(argument, "w"));
	else if (strcmp(step, "announce") != 0 || symlink(self.nspace, argument) != 0)
		fail(step, "not done");
}

static void check_run(void)
{
	char card[sizeof(pmix_nspace_t) + 16];

	snprintf(card, sizeof(card), "%s/%u", self.nspace, self.rank);
	MUST(PMIx_Put(PMIX_GLOBAL, "card", &(pmix_value_t){ PMIX_STRING, .data.string = card }));
	MUST(PMIx_Commit());
	for (int i = 0; (whole_step = arg(i)); i++) {
		char copy[128], *argument = copy;
		const char *step;

		snprintf(copy, sizeof(copy), "%s", whole_step);
		step = strsep(&argument, "=");
		if (!argument)
			argument = "";
		if (!run_for_all(step, argument) && self.rank == 0)
			run_for_first(step, argument);
	}
}

const struct check checks[] = {
	{ "run", check_run },
	{ 0 },
};
