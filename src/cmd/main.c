/* The dconn command: its options, and the choice of a subcommand. */
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cmd/admin/admin.h"
#include "cmd/run/command.h"
#include "cmd/run/request/request.h"
#include "cmd/status/status.h"
#include "cmd/summary/summary.h"
#include "config/settings.h"
#include "util/text.h"

#define EXIT_USAGE 2
#define COMMANDS "run, status, check, config, summary, bench, --help and --version"
#define STATUS_USAGE "dconn status [JOB[.STEP]] [--stacks] [--full] [--json]"

static int print_help(void)
{
	printf("Usage: dconn run [OPTION]... PROGRAM [ARGUMENT]...    (see dconn run --help)\n"
	       "       " STATUS_USAGE "\n"
	       "       dconn check     is this node ready? Under srun: do the nodes connect?\n"
	       "       dconn config    each setting, its value, and where that came from\n"
	       "       dconn summary [LOG]...    sums up the steps' records in slurmd's logs\n"
	       "       dconn bench BENCHMARK [OPTION]...    (see dconn bench --help)\n"
	       "       dconn --help | --version\n"
	       "\n"
	       "dconn run, or dconn-mpiexec, starts an MPI job on this machine, with no Slurm.\n"
	       "\n"
	       "dconn status shows what the ranks of a running step wait for, or of all your "
	       "steps.\n"
	       "\n"
	       "  --stacks             also their call stacks, with equal ones merged\n"
	       "  --full               leave nothing out to fit the screen, nor frames inside MPI\n"
	       "  --json               one line of JSON for each step\n"
	       "\n"
	       "Settings, each with its mpi.conf key and its default:\n");
	for (size_t i = 0; i < SETTING_FIRST_STOCK; i++)
		printf("  %s (%s, %s)\n      %s\n",
		       setting_table[i].variable ? setting_table[i].variable : "no variable",
		       setting_table[i].key ? setting_table[i].key : "none",
		       setting_table[i].preset, setting_table[i].help);
	return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* Numbers, joined as in 17, 17.0, 17_3.0 or 17.0+1. */
static bool is_step_name(const char *text)
{
	size_t digits;

	while ((digits = strspn(text, "0123456789")) && text[digits] && strchr("._+", text[digits]))
		text += digits + 1;
	return digits && !text[digits];
}

static int status_command(int argc, char **argv)
{
	struct status_options options = { 0 };

	for (int i = 1; i < argc; i++) {
		if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0)
			return print_help();
		if (strcmp(argv[i], "--stacks") == 0) {
			options.stacks = true;
		} else if (strcmp(argv[i], "--full") == 0) {
			options.full = true;
		} else if (strcmp(argv[i], "--json") == 0) {
			options.json = true;
		} else if (!options.step && is_step_name(argv[i])) {
			options.step = argv[i];
		} else {
			say("\"%.100s\" is not expected; the usage is: " STATUS_USAGE, argv[i]);
			return EXIT_USAGE;
		}
	}
	return show_status(&options);
}

/* The benchmarks are a program of their own, because they link libpmix. */
static int bench_command(char **argv)
{
	static char name[] = "dconn-bench";

	argv[0] = name;
	execv(DCONN_BENCH_PATH, argv);
	say("cannot run %s: %s", DCONN_BENCH_PATH, strerror(errno));
	return EXIT_FAILURE;
}

static int summary_of_files(int argc, char **argv)
{
	static const struct option options[] = { { "help", no_argument, NULL, 'h' }, { 0 } };
	const int option = getopt_long(argc, argv, ":h", options, NULL);

	if (option == -1)
		return summary_command(argv + optind);
	if (option == 'h')
		return print_help();
	say("dconn summary takes only files, and no option but -h (--help)");
	return EXIT_USAGE;
}

static int plain_command(int (*command)(void), int argc, char **argv)
{
	if (argc == 1)
		return command();
	if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0)
		return print_help();
	say("dconn %s takes no argument, and got \"%.100s\"", argv[0], argv[1]);
	return EXIT_USAGE;
}

int main(int argc, char **argv)
{
	const char *command = argc > 1 ? argv[1] : NULL;

	if (is_mpiexec(program_invocation_short_name))
		return run_command(argc, argv);
	if (!command) {
		say("no command is named; valid are " COMMANDS);
		return EXIT_USAGE;
	}
	if (strcmp(command, "run") == 0)
		return run_command(argc - 1, argv + 1);
	if (strcmp(command, "status") == 0)
		return status_command(argc - 1, argv + 1);
	if (strcmp(command, "check") == 0)
		return plain_command(check_command, argc - 1, argv + 1);
	if (strcmp(command, "config") == 0)
		return plain_command(config_command, argc - 1, argv + 1);
	if (strcmp(command, "summary") == 0)
		return summary_of_files(argc - 1, argv + 1);
	if (strcmp(command, "bench") == 0)
		return bench_command(argv + 1);
	if (strcmp(command, "--help") == 0 || strcmp(command, "-h") == 0)
		return print_help();
	if (strcmp(command, "--version") == 0)
		return puts(PACKAGE_STRING) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
	say("there is no command \"%.100s\"; valid are " COMMANDS, command);
	return EXIT_USAGE;
}
