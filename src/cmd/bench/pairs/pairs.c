/* Tries each backend, and on rank 0 names the nodes and pairs that failed. */
#include "cmd/bench/pairs/pairs.h"

#include <signal.h>
#include <sodium.h>
#include <stdlib.h>

#include "cmd/bench/common/world.h"
#include "cmd/bench/pairs/dial.h"
#include "cmd/check/finding.h"
#include "cmd/check/rights.h"

/* Of one kind, for one backend. */
#define MOST_LINES 20

/* For one backend, on rank 0. */
struct tally {
	const char *backend;
	bool is_wanted;
	uint32_t unstarted, good, bad;
};

static struct {
	struct node_table nodes;
	char **hosts;               /* by node */
	bool (*joined)[MOST_DIALS]; /* by node and dial: some listed backend connects the two */
} pairs;

static void list_nodes(const uint32_t numbers[PAIRS_ARGUMENTS])
{
	struct node_table *nodes = &pairs.nodes;

	*nodes = (struct node_table){ .ranks = must(calloc(world.size, sizeof(*nodes->ranks))),
				      .self = DCONN_NO_NODE,
				      .ports = { (uint16_t)numbers[PAIRS_FIRST_PORT],
						 (uint16_t)numbers[PAIRS_LAST_PORT] } };
	pairs.hosts = must(calloc(world.size, sizeof(*pairs.hosts)));
	pairs.joined = must(calloc(world.size, sizeof(*pairs.joined)));
	for (uint32_t rank = 0; rank < world.size; rank++) {
		if (!world_leads_node(rank))
			continue;
		if (rank == world.rank)
			nodes->self = nodes->count;
		pairs.hosts[nodes->count] = world_host_of(rank);
		nodes->ranks[nodes->count++] = rank;
	}
	randombytes_buf(nodes->secret, sizeof(nodes->secret));
	world_share(nodes->secret, sizeof(nodes->secret));
}

static void share_results(const struct dial_results *results)
{
	struct writer own = { 0 };

	write_text(&own, results->start.text);
	for (unsigned i = 0; i < MOST_DIALS; i++) {
		write_u8(&own, results->skipped[i]);
		write_text(&own, results->dials[i].text);
	}
	world_exchange(&own);
}

static void report_dials(struct tally *tally, dconn_node node, struct reader *reader,
			 bool is_listed)
{
	dconn_node target;

	for (unsigned i = 0; dial_target(pairs.nodes.count, node, i, &target); i++) {
		const bool skipped = read_u8(reader);
		const char *why = read_text(reader);

		if (skipped)
			continue;
		tally->good += !why[0];
		pairs.joined[node][i] |= is_listed && !why[0];
		if (why[0] && tally->bad++ < MOST_LINES)
			finding(FINDING_WARNING, tally->backend,
				"%s and %s cannot connect (%s). Open SrunPortRange between them, "
				"or "
				"mend the fabric.",
				pairs.hosts[node], pairs.hosts[target], why);
	}
}

/* A backend that starts on no node gets one line, which is a warning only if it was asked for. */
static void report_starts(const struct tally *tally, const struct dconn_error *starts)
{
	unsigned lines = 0;

	if (tally->unstarted == pairs.nodes.count) {
		finding(tally->is_wanted ? FINDING_WARNING : FINDING_NOTE, tally->backend,
			"it starts on no node (%s).%s", starts[0].text,
			tally->is_wanted ? " Mend that, or leave it out of DCONN_BACKEND." : "");
		return;
	}
	for (dconn_node node = 0; node < pairs.nodes.count; node++)
		if (starts[node].text[0] && lines++ < MOST_LINES)
			finding(FINDING_WARNING, tally->backend,
				"it will not start on %s (%s). Set that node up as the others.",
				pairs.hosts[node], starts[node].text);
	finding(tally->bad || tally->unstarted ? FINDING_NOTE : FINDING_OK, tally->backend,
		"%u of %u pairs connect, on %u of %u nodes", tally->good, tally->good + tally->bad,
		pairs.nodes.count - tally->unstarted, pairs.nodes.count);
}

static void report_backend(struct tally tally, bool is_listed)
{
	struct dconn_error *starts = must(calloc(pairs.nodes.count, sizeof(*starts)));

	for (dconn_node node = 0; node < pairs.nodes.count; node++) {
		struct writer part = { 0 };
		struct reader reader;

		world_part_of(pairs.nodes.ranks[node], &part);
		reader = reader_of(writer_bytes(&part));
		error_set(&starts[node], "%s", read_text(&reader));
		tally.unstarted += starts[node].text[0] != '\0';
		report_dials(&tally, node, &reader, is_listed);
		writer_free(&part);
	}
	report_starts(&tally, starts);
	free(starts);
}

static void try_backend(const struct backend_trial *backend)
{
	struct dial_results results;

	dial_all(&pairs.nodes, backend, &results);
	share_results(&results);
	if (world.rank == 0)
		report_backend((struct tally){ backend->name, .is_wanted = backend->is_wanted },
			       backend->is_listed);
}

static void report_without_fallback(void)
{
	unsigned lines = 0;
	dconn_node target;

	for (dconn_node node = 0; node < pairs.nodes.count; node++)
		for (unsigned i = 0; dial_target(pairs.nodes.count, node, i, &target); i++)
			if (!pairs.joined[node][i] && lines++ < MOST_LINES)
				finding(FINDING_FAULT, "pairs",
					"no listed backend connects %s and %s, and there is no "
					"fallback. Mend one, or set DCONN_FALLBACK=yes.",
					pairs.hosts[node], pairs.hosts[target]);
}

/*
 * Root's rights are dropped for good before a backend that must not run as root, so those are last.
 */
static void try_backends(void)
{
	struct backend_trial trials[MAX_BACKENDS];
	const unsigned count = backend_trials_plan(&world.settings, trials);

	for (unsigned pass = 0; pass < 2; pass++)
		for (unsigned i = 0; i < count; i++)
			if (rights_suit_root(trials[i].name) == (pass == 0))
				try_backend(&trials[i]);
	if (world.rank == 0 && !world.settings.fallback)
		report_without_fallback();
}

static int sum_up(uint32_t own_faults)
{
	uint32_t faults = findings_count(FINDING_FAULT);
	struct writer part = { 0 };

	write_u32(&part, own_faults);
	world_exchange(&part);
	if (world.rank != 0)
		return EXIT_SUCCESS;
	for (uint32_t rank = 0; rank < world.size; rank++) {
		struct reader reader;

		world_part_of(rank, &part);
		reader = reader_of(writer_bytes(&part));
		faults += read_u32(&reader);
		writer_free(&part);
	}
	say_to(stdout, "the %u nodes are %s; faults: %u", pairs.nodes.count,
	       faults ? "NOT READY" : "ready", faults);
	return faults ? EXIT_FAILURE : EXIT_SUCCESS;
}

int pairs_main(char *const arguments[PAIRS_ARGUMENTS])
{
	uint32_t numbers[PAIRS_ARGUMENTS] = { 0 };
	struct dconn_error error;
	int status;

	for (size_t i = 0; i < PAIRS_ARGUMENTS; i++)
		text_to_number(arguments[i], 0, UINT16_MAX, &numbers[i]);
	if (!world_join(&error)) {
		say("%s", error.text);
		return EXIT_FAILURE;
	}
	if (sodium_init() < 0)
		world_fail("libsodium would not start");
	if (!settings_load(&world.settings, NULL, &error))
		world_fail("%s", error.text);
	(void)signal(SIGPIPE, SIG_IGN);
	list_nodes(numbers);
	try_backends();
	status = sum_up(numbers[PAIRS_FAULTS]);
	world_leave();
	return status;
}
