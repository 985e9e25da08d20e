/* The deterministic simulator of libdconn. docs/contributing/simulator.md tells what it does. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "random.h"
#include "record.h"
#include "run.h"
#include "scale.h"
#include "system/fiber.h"
#include "util/text.h"

#define QUICK_SEEDS 2000
#define QUICK_SEEDS_SANITIZED 200
/* One seed in so many is run twice, to see that it replays. */
#define REPLAY_EVERY 32
/* Of CPU, for one seed. It ends a loop in which simulated time stands still. */
#define MOST_SECONDS 60
#define EXIT_USAGE 2
#define QUICK_SCALE_NODES 600
#define MOST_SCALE_NODES 16384
#define MOST_SCALE_BYTES (1 << 20)

/* The work is as measured on the test cluster; the network is 10 Gbit/s Ethernet. */
static const struct costs cluster_costs = { 0, 120, 15, 1250, 25 };

struct series {
	uint32_t first, count;
	bool must_cover; /* a count of 0 is a failure */
};

static uint64_t run_guarded(uint64_t seed)
{
	const struct itimerval limit = { .it_value.tv_sec = MOST_SECONDS };

	setitimer(ITIMER_VIRTUAL, &limit, NULL);
	return run_seed(seed);
}

static void check_replay(uint64_t seed, uint64_t hash)
{
	uint64_t before[TALLIES];

	memcpy(before, tallies, sizeof(before));
	CHECK(run_guarded(seed) == hash, "the same seed gave another run");
	memcpy(tallies, before, sizeof(before));
}

/* *current is the seed that is running, or UINT64_MAX. */
static bool run_series(struct series series, volatile uint64_t *current)
{
	uint64_t hash_of_all = 0;
	bool covered;

	for (uint64_t seed = series.first; seed - series.first < series.count; seed++) {
		uint64_t hash;

		*current = seed;
		hash = run_guarded(seed);
		if ((seed - series.first) % REPLAY_EVERY == 0)
			check_replay(seed, hash);
		hash_of_all = mix(hash_of_all, hash);
	}
	*current = UINT64_MAX;
	if (series.must_cover)
		scale_run(QUICK_SCALE_NODES, sizeof(uint64_t), cluster_costs);
	covered = tallies_print() || !series.must_cover;
	printf("%u seeds from %u passed in %.1f s of CPU; hash %016" PRIx64 "\n", series.count,
	       series.first, (double)clock() / CLOCKS_PER_SEC, hash_of_all);
	if (!covered)
		puts("FAILED: a count is 0, so these seeds leave something untried");
	return covered;
}

/* In a child, so that the seed is named however it ends: by a check, a signal or a sanitizer. */
static int supervise(const char *program, struct series series)
{
	uint64_t *current = mmap(NULL, sizeof(*current), PROT_READ | PROT_WRITE,
				 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	const pid_t child = current == MAP_FAILED ? -1 : fork();
	int status;

	if (child == 0)
		return run_series(series, current) ? EXIT_SUCCESS : EXIT_FAILURE;
	if (child < 0 || waitpid(child, &status, 0) < 0) {
		perror(program);
		return EXIT_FAILURE;
	}
	if (WIFSIGNALED(status))
		printf("FAILED: %s\n", strsignal(WTERMSIG(status)));
	if (status != 0 && *current != UINT64_MAX)
		printf("Seed %" PRIu64 " failed. To replay it: %s --trace %" PRIu64 "\n", *current,
		       program, *current);
	return status == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int trace(uint32_t seed)
{
	setvbuf(stdout, NULL, _IOLBF, 0);
	tracing = true;
	printf("Seed %u passed; hash %016" PRIx64 "\n", seed, mix(0, run_seed(seed)));
	return EXIT_SUCCESS;
}

static bool scale(int count, char **words)
{
	struct costs costs = cluster_costs;
	uint32_t nodes, bytes;

	if ((count != 2 && count != 7) || !text_to_number(words[0], 2, MOST_SCALE_NODES, &nodes) ||
	    !text_to_number(words[1], sizeof(dconn_node), MOST_SCALE_BYTES, &bytes))
		return false;
	if (count == 7 && !(text_to_number(words[2], 0, nodes, &costs.cores) &&
			    text_to_number(words[3], 0, UINT16_MAX, &costs.call_us) &&
			    text_to_number(words[4], 0, UINT16_MAX, &costs.packet_us) &&
			    text_to_number(words[5], 1, UINT32_MAX, &costs.mb_per_s) &&
			    text_to_number(words[6], 0, UINT16_MAX, &costs.latency_us)))
		return false;
	scale_run(nodes, bytes, costs);
	return true;
}

int main(int argc, char **argv)
{
	struct series series = { 1, fibers_are_sanitized() ? QUICK_SEEDS_SANITIZED : QUICK_SEEDS,
				 .must_cover = argc == 1 };

	if (argc == 3 && strcmp(argv[1], "--trace") == 0 &&
	    text_to_number(argv[2], 0, UINT32_MAX, &series.first))
		return trace(series.first);
	if (argc > 1 && strcmp(argv[1], "--scale") == 0 && scale(argc - 2, argv + 2))
		return EXIT_SUCCESS;
	if (argc == 1 || (argc == 3 && text_to_number(argv[1], 0, UINT32_MAX, &series.first) &&
			  text_to_number(argv[2], 1, UINT32_MAX, &series.count)))
		return supervise(argv[0], series);
	fprintf(stderr,
		"usage: %s                 run the quick set of seeds\n"
		"       %s FIRST COUNT     run these, up to the first that fails\n"
		"       %s --trace SEED    run one, and print all that happens\n"
		"       %s --scale NODES BYTES [CORES CALL_US PACKET_US MB_PER_S LATENCY_US]\n"
		"           time a start-up under a cost model; at most %d nodes\n",
		argv[0], argv[0], argv[0], argv[0], MOST_SCALE_NODES);
	return EXIT_USAGE;
}
