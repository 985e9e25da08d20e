/* The deterministic simulator of a step. docs/contributing/simulator.md tells what it does. */
#include <inttypes.h>
#include <sodium.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "random.h"
#include "record.h"
#include "step/agent_host.h"
#include "step/counts.h"
#include "step/injector.h"
#include "step/launcher.h"
#include "step/monitor.h"
#include "step/oracle.h"
#include "step/script.h"
#include "system/fiber.h"
#include "util/log.h"
#include "util/text.h"

#define QUICK_SEEDS 400
#define QUICK_SEEDS_SANITIZED 200
/* One seed in so many is run twice, to see that it replays. */
#define REPLAY_EVERY 32
/* Of CPU, for one seed. It ends a loop in which simulated time stands still. */
#define MOST_SECONDS 60
/* In units of DCONN_LOST_AFTER: longer than a script in which every call takes its limit. */
#define PATIENCE 600
#define EXIT_USAGE 2

/* Null unless the program was built for gcov. */
void save_coverage(void) __asm__("__gcov_dump") __attribute__((weak));

static void trace_log(enum verbosity level, const char *text)
{
	trace_line("%s %s: %s", process_running()->name, verbosity_name(level), text);
}

/* A node that is silent for good may go on trying for ever, so the run does not wait for it. */
static bool is_over(void)
{
	FOR_EACH_HOST(host)
		if (!host->is_silenced && node_is_alive(host->monitor_process.node))
			return false;
	return true;
}

static uint64_t run_seed(uint64_t seed)
{
	struct contact contact;
	sim_time limit = 0;

	random_seed(seed);
	cluster_choose();
	script_choose();
	injector_plan();
	contact = launcher_start(monitor_signal_tasks);
	FOR_EACH_HOST(host) {
		agent_host_start(host, &contact);
		monitor_start(host);
	}
	while (!is_over() && limit < PATIENCE * cluster.lost_after)
		agenda_run(limit += cluster.lost_after);
	agenda_run(limit + 2 * cluster.lost_after);
	oracle_check_end();
	return record_take_hash();
}

/* An agent frees nothing, so each run is a child, which leaves with no check for leaks. */
static bool run_in_child(uint64_t seed, uint64_t *shared_hash)
{
	const struct itimerval limit = { .it_value.tv_sec = MOST_SECONDS };
	const pid_t child = fork();
	int status;

	if (child == 0) {
		setitimer(ITIMER_VIRTUAL, &limit, NULL);
		*shared_hash = run_seed(seed);
		if (save_coverage)
			save_coverage();
		_Exit(EXIT_SUCCESS);
	}
	CHECK(child > 0 && waitpid(child, &status, 0) == child, "the simulator cannot fork");
	if (WIFSIGNALED(status))
		printf("FAILED: %s\n", strsignal(WTERMSIG(status)));
	return status == 0;
}

static bool passes(uint64_t seed, uint64_t *shared_hash)
{
	uint64_t hash;

	if (!run_in_child(seed, shared_hash))
		return false;
	hash = *shared_hash;
	if (seed % REPLAY_EVERY || (run_in_child(seed, shared_hash) && *shared_hash == hash))
		return true;
	puts("FAILED: the same seed gave another run");
	return false;
}

static int run_series(const char *program, uint32_t first, uint32_t seeds, bool must_cover)
{
	uint64_t *hash = mmap(NULL, sizeof(*hash), PROT_READ | PROT_WRITE,
			      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	uint32_t failures = 0;

	CHECK(hash != MAP_FAILED, "the simulator is out of memory");
	for (uint64_t seed = first; seed - first < seeds; seed++) {
		if (passes(seed, hash))
			continue;
		printf("Seed %" PRIu64 " failed. To replay it: %s --seed %" PRIu64 "\n", seed,
		       program, seed);
		failures++;
	}
	if (!counts_print() && must_cover) {
		puts("FAILED: a count is 0, so these seeds leave something untried");
		return EXIT_FAILURE;
	}
	printf("%u of %u seeds from %u passed\n", seeds - failures, seeds, first);
	return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	uint32_t first = 1, seeds = fibers_are_sanitized() ? QUICK_SEEDS_SANITIZED : QUICK_SEEDS;

	setvbuf(stdout, NULL, _IOLBF, 0);
	CHECK(sodium_init() >= 0, "libsodium will not start");
	counts_open();
	if (argc == 3 && strcmp(argv[1], "--seed") == 0 &&
	    text_to_number(argv[2], 0, UINT32_MAX, &first)) {
		tracing = true;
		log_set_up(VERBOSITY_DEBUG, trace_log);
		printf("Seed %u passed; hash %016" PRIx64 "\n", first, run_seed(first));
		_Exit(EXIT_SUCCESS);
	}
	if (argc == 1 || (argc == 3 && text_to_number(argv[1], 0, UINT32_MAX, &first) &&
			  text_to_number(argv[2], 1, UINT32_MAX, &seeds)))
		return run_series(argv[0], first, seeds, argc == 1);
	fprintf(stderr,
		"usage: %s               run the quick set of seeds\n"
		"       %s FIRST COUNT   run these, and name each that fails\n"
		"       %s --seed SEED   run one, and print all that happens\n",
		argv[0], argv[0], argv[0]);
	return EXIT_USAGE;
}
