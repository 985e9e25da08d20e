/* The program behind `dconn bench`: its options, and the choice of a benchmark. */
#include <errno.h>
#include <getopt.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/bench/barrier.h"
#include "cmd/bench/common/report.h"
#include "cmd/bench/common/star.h"
#include "cmd/bench/common/team.h"
#include "cmd/bench/common/world.h"
#include "cmd/bench/failover/candidate.h"
#include "cmd/bench/failover/coordinator.h"
#include "cmd/bench/pairs/pairs.h"
#include "cmd/bench/pingpong.h"
#include "config/own_address.h"

#define EXIT_USAGE 2
#define DEFAULT_ROW_MS 100
#define FAILOVER_ROW_MS 2000
#define MOST_ROW_MS 60000
/* Above the largest message, and the most that glibc accepts as M_MMAP_THRESHOLD. */
#define KEPT_HEAP (32 << 20)

struct benchmark {
	const char *name;
	const char *help;
	const struct section *sections;
	void (*start)(void); /* opens the star */
	uint32_t least_ranks, default_row_ms;
};

static const struct benchmark benchmarks[] = {
	{ "pingpong", "messages between the first rank and the last", pingpong_sections, team_start,
	  2, DEFAULT_ROW_MS },
	{ "barrier", "barriers of all ranks, by each algorithm", barrier_sections, team_start, 2,
	  DEFAULT_ROW_MS },
	{ "failover", "a replicated log, whose leader is killed or stopped", failover_sections,
	  failover_start, 3, FAILOVER_ROW_MS },
};

struct request {
	const struct benchmark *benchmark; /* NULL for --help */
	struct plan plan;
	bool json, help;
};

struct names {
	char text[128];
};

static struct names benchmark_names(void)
{
	struct names names = { "" };

	for (size_t i = 0; i < COUNT_OF(benchmarks); i++)
		text_append(names.text, sizeof(names.text), "%s%s", i ? ", " : "",
			    benchmarks[i].name);
	return names;
}

static struct names section_names(const struct section *sections)
{
	struct names names = { "" };

	for (size_t i = 0; sections[i].name; i++)
		text_append(names.text, sizeof(names.text), "%s%s", i ? ", " : "",
			    sections[i].name);
	return names;
}

static int print_help(void)
{
	printf("Usage: dconn bench BENCHMARK [--json] [--time=MS] [--only=SECTION]\n"
	       "\n"
	       "Measures libdconn, as the PROGRAM of dconn run or of srun --mpi=pmix_dconn.\n"
	       "\n");
	for (size_t i = 0; i < COUNT_OF(benchmarks); i++)
		printf("  %-16s%s\n  %-16ssections: %s\n", benchmarks[i].name, benchmarks[i].help,
		       "", section_names(benchmarks[i].sections).text);
	printf("\n"
	       "  --json          print JSON, not tables\n"
	       "  --time=MS       how long to measure each row (default %d; failover %d)\n"
	       "  --only=SECTION  leave out the other sections\n",
	       DEFAULT_ROW_MS, FAILOVER_ROW_MS);
	return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

static bool take_option(struct request *request, int option, const char *argument,
			struct dconn_error *error)
{
	switch (option) {
	case 'h':
		request->help = true;
		return true;
	case 'j':
		request->json = true;
		return true;
	case 'o':
		request->plan.only = optarg;
		return true;
	case 't':
		return text_to_number(optarg, 1, MOST_ROW_MS, &request->plan.row_ms) ||
		       error_set(error, "--time takes milliseconds from 1 to %d, not \"%.100s\"",
				 MOST_ROW_MS, optarg);
	case ':':
		return error_set(error, "%s needs a value", argument);
	default:
		return error_set(error,
				 "there is no option %.100s; valid are --json, --time, --only and "
				 "--help",
				 argument);
	}
}

static bool is_wanted(const struct section *section, const struct plan *plan)
{
	return !plan->only || strcmp(plan->only, section->name) == 0;
}

static bool choose(struct request *request, const char *name, struct dconn_error *error)
{
	for (size_t i = 0; i < COUNT_OF(benchmarks); i++)
		if (strcmp(name, benchmarks[i].name) == 0)
			request->benchmark = &benchmarks[i];
	if (!request->benchmark)
		return error_set(error, "there is no benchmark \"%.100s\"; valid are %s", name,
				 benchmark_names().text);
	if (!request->plan.row_ms)
		request->plan.row_ms = request->benchmark->default_row_ms;
	for (const struct section *section = request->benchmark->sections; section->name; section++)
		if (is_wanted(section, &request->plan))
			return true;
	return error_set(error, "%s has no section \"%.100s\"; valid are %s", name,
			 request->plan.only, section_names(request->benchmark->sections).text);
}

static bool parse(struct request *request, int argc, char **argv, struct dconn_error *error)
{
	static const struct option options[] = {
		{ "help", no_argument, NULL, 'h' },
		{ "json", no_argument, NULL, 'j' },
		{ "only", required_argument, NULL, 'o' },
		{ "time", required_argument, NULL, 't' },
		{ 0 },
	};
	int option;

	/* With no short options, each word is one option, and so can be named in an error. */
	while ((option = getopt_long_only(argc, argv, ":", options, NULL)) != -1)
		if (!take_option(request, option, argv[optind - 1], error))
			return false;
	if (request->help)
		return true;
	if (optind == argc)
		return error_set(error, "no benchmark is named; valid are %s",
				 benchmark_names().text);
	if (optind + 1 < argc)
		return error_set(error, "one benchmark at a time: \"%.100s\" is too much",
				 argv[optind + 1]);
	return choose(request, argv[optind], error);
}

/* All ranks have the same arguments, so only rank 0 prints help or a usage error, and fails. */
static bool speaks_for_job(void)
{
	const char *rank = getenv("PMIX_RANK");

	return !rank || strcmp(rank, "0") == 0;
}

static int refuse(const char *why)
{
	if (!speaks_for_job())
		return EXIT_SUCCESS;
	say("%s", why);
	return EXIT_USAGE;
}

static bool has_enough_ranks(const struct benchmark *benchmark, struct dconn_error *error)
{
	return world.size >= benchmark->least_ranks ||
	       error_set(error, "%s needs at least %u ranks, and this job has %u", benchmark->name,
			 benchmark->least_ranks, world.size);
}

/* Has malloc keep freed payloads. Faulting in new pages for each one can halve the bandwidth. */
static void keep_freed_memory(void)
{
	mallopt(M_MMAP_THRESHOLD, KEPT_HEAP);
	mallopt(M_TRIM_THRESHOLD, 2 * KEPT_HEAP);
}

static int run(const struct request *request)
{
	int status = EXIT_SUCCESS;

	keep_freed_memory();
	report_start(request->benchmark->name);
	request->benchmark->start();
	for (const struct section *section = request->benchmark->sections; section->name;
	     section++) {
		if (is_wanted(section, &request->plan)) {
			report_section(section);
			section->measure(&request->plan);
		}
	}
	star_close();
	if (world.rank == 0 && !report_print(request->json)) {
		say("cannot write the results: %s", strerror(errno));
		status = EXIT_FAILURE;
	}
	report_free();
	return status;
}

int main(int argc, char **argv)
{
	struct request request = { 0 };
	struct dconn_error error;
	int status;

	if (argc == 1 && strcmp(argv[0], CANDIDATE_NAME) == 0)
		return candidate_main();
	if (argc == 1 + PAIRS_ARGUMENTS && strcmp(argv[0], PAIRS_NAME) == 0)
		return pairs_main(argv + 1);
	if (!parse(&request, argc, argv, &error))
		return refuse(error.text);
	if (!request.benchmark)
		return speaks_for_job() ? print_help() : EXIT_SUCCESS;
	if (!world_join(&error)) {
		say("%s", error.text);
		return EXIT_USAGE;
	}
	if (!settings_load(&world.settings, NULL, &error))
		world_fail("%s", error.text);
	/* To measure another network than was asked for would mislead. */
	if (!world.simulated &&
	    !own_address_of_task(&(struct own_address){ 0 }, &world.settings, &error))
		world_fail("%s has no such interface (%s)", world_host_of(world.rank), error.text);
	(void)signal(SIGPIPE, SIG_IGN);
	status = has_enough_ranks(request.benchmark, &error) ? run(&request) : refuse(error.text);
	world_leave();
	return status;
}
