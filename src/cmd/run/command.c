#include "cmd/run/command.h"

#include <stdlib.h>

#include "cmd/run/request/options.h"
#include "cmd/run/run.h"
#include "util/text.h"

#define EXIT_USAGE 2

static const char help[] =
	"Usage: dconn run [OPTION]... PROGRAM [ARGUMENT]... [: [OPTION]... PROGRAM...]...\n"
	"       dconn-mpiexec is the same command.\n"
	"\n"
	"Starts an MPI job on this machine, with no Slurm. An option takes one dash or two.\n"
	"\n"
	"For the program that follows:\n"
	"  -n, -np, --ranks RANKS   how many ranks (default one a node)\n"
	"  -wdir DIR                its working directory\n"
	"  -path DIR[:DIR]...       where to seek it before PATH\n"
	"  -env NAME VALUE          set a variable\n"
	"  -x NAME[=VALUE]          the same; before the first program, for all\n"
	"\n"
	"For the job:\n"
	"  -N, --nodes NODES        how many simulated nodes (default 1)\n"
	"  -ppn RANKS               ranks on each simulated node\n"
	"  -usize SIZE              MPI_UNIVERSE_SIZE (default the CPUs)\n"
	"  -configfile FILE         take the programs from a file, one a line\n"
	"  -genv NAME VALUE         set a variable\n"
	"  --mca KEY VALUE          set a parameter of Open MPI\n"
	"  --bind-to WHAT           core, hwthread or none (the default)\n"
	"  -l, --tag-output         begin each line with its rank, as Hydra or Open MPI does\n"
	"  --stdin RANK             which rank reads the input (default 0), or none\n"
	"  --timeout SECONDS        print the job's status by then, and end it\n"
	"  --get-stack-traces       with call stacks in that status\n"
	"  -k, --no-kill            go on without ranks and nodes that are lost\n"
	"  --oversubscribe, --allow-run-as-root    always so\n"
	"  -h, --help, --version\n";

static int print(const char *text)
{
	return fputs(text, stdout) >= 0 && fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

int run_command(int argc, char **argv)
{
	struct run_request request = { 0 };
	struct dconn_error error;
	int status = EXIT_USAGE;

	switch (options_parse(argc, argv, &request, &error)) {
	case OPTIONS_RUN:
		status = run_job(&request);
		break;
	case OPTIONS_HELP:
		status = print(help);
		break;
	case OPTIONS_VERSION:
		status = print(PACKAGE_STRING "\n");
		break;
	case OPTIONS_BAD:
		say("%s", error.text);
		break;
	}
	options_free(&request);
	return status;
}
