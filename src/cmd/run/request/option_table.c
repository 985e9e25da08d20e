#include "cmd/run/request/option_table.h"

#include <strings.h>
#include <sys/param.h>
#include <unistd.h>

#include "cmd/run/request/machine.h"
#include "job/host_list.h"
#include "job/inherited.h"
#include "util/must.h"
#include "util/text.h"

#define MAX_TIMEOUT_S (UINT32_MAX / 1000)

#define USE_SRUN \
	"dconn run has only this machine. Use -N for simulated nodes, or srun for real ones"
#define USE_PPN "ranks are placed in blocks. Use -N, -ppn and --bind-to"
#define USE_BIND "use --bind-to core, hwthread or none, or start the program with taskset"
#define USE_ENV "ranks get the whole environment. Start dconn run with env -i or env -u"
#define USE_SHELL "use -l or --tag-output, and the shell's redirections"
#define USE_NO_KILL "use --no-kill to go on without the ranks that fail"
#define USE_LOG "set DCONN_LOG=info or DCONN_REPORT=yes"
#define USE_DEBUGGER "name the debugger as the program, or use dconn status --stacks"

static bool refuse_value(struct parse *parse, const char *advice)
{
	return error_set(parse->error, "%s %.100s is not supported: %s", parse->option,
			 parse->values[0], advice);
}

static bool take_number(struct parse *parse, uint32_t least, uint32_t most, uint32_t *number)
{
	return text_to_number(parse->values[0], least, most, number) ||
	       error_set(parse->error, "%s takes a whole number from %u to %u, not \"%.100s\"",
			 parse->option, least, most, parse->values[0]);
}

static bool set_ranks(struct parse *parse)
{
	return take_number(parse, 1, MAX_SIMULATED_RANKS, &parse->program.rank_count);
}

static bool set_nodes(struct parse *parse)
{
	return take_number(parse, 1, MAX_SIMULATED_NODES, &parse->request->node_count);
}

static bool set_ranks_per_node(struct parse *parse)
{
	return take_number(parse, 1, MAX_SIMULATED_RANKS, &parse->request->ranks_per_node);
}

static bool set_universe_size(struct parse *parse)
{
	parse->request->universe_size = 0;
	parse->universe_is_cpus = strcmp(parse->values[0], "SYSTEM") == 0;
	return parse->universe_is_cpus ||
	       take_number(parse, 1, INT32_MAX, &parse->request->universe_size);
}

/* Hydra's value for no limit is -1. */
static bool set_timeout(struct parse *parse)
{
	parse->has_timeout = true;
	parse->request->timeout_s = 0;
	return strcmp(parse->values[0], "-1") == 0 ||
	       take_number(parse, 0, MAX_TIMEOUT_S, &parse->request->timeout_s);
}

static bool set_input_rank(struct parse *parse)
{
	parse->request->input_rank = NO_RANK;
	return strcmp(parse->values[0], "none") == 0 ||
	       take_number(parse, 0, MAX_SIMULATED_RANKS - 1, &parse->request->input_rank);
}

static bool set_hosts(struct parse *parse)
{
	struct host_list hosts;

	if (!host_list_open(&hosts, parse->values[0], 1, parse->error))
		return false;
	while (host_list_next(&hosts))
		if (!machine_has_name(hosts.name))
			return refuse_value(parse, USE_SRUN);
	parse->host_slots =
		(uint32_t)MIN(parse->host_slots + hosts.slot_count, MAX_SIMULATED_RANKS);
	parse->has_slot_count |= parse->host_slots > 1 || strchr(parse->values[0], ':');
	return true;
}

/* Open MPI's modifier allows what is always allowed here. */
static bool set_binding(struct parse *parse)
{
	static const char *const names[] = {
		[BIND_NONE] = "none", [BIND_CORE] = "core", [BIND_HWTHREAD] = "hwthread"
	};
	const char *value = parse->values[0], *modifier = strchrnul(value, ':');

	if (*modifier && strcasecmp(modifier, ":overload-allowed") != 0)
		return refuse_value(parse, USE_BIND);
	for (enum binding binding = 0; binding < COUNT_OF(names); binding++) {
		if (value + strlen(names[binding]) == modifier &&
		    strncasecmp(value, names[binding], strlen(names[binding])) == 0) {
			parse->request->binding = binding;
			return true;
		}
	}
	return refuse_value(parse, USE_BIND);
}

static bool set_mapping(struct parse *parse)
{
	return strcasecmp(parse->values[0], ":oversubscribe") == 0 || refuse_value(parse, USE_PPN);
}

static bool set_dir(struct parse *parse)
{
	parse->program.dir = parse->values[0];
	return true;
}

static bool set_search(struct parse *parse)
{
	parse->program.search = parse->values[0];
	return true;
}

static bool set_config_file(struct parse *parse)
{
	if (parse->config_file)
		return error_set(parse->error, "%s can be given only once", parse->option);
	parse->config_file = parse->values[0];
	return true;
}

/* Frees `variable`, which is NAME=VALUE. */
static bool add_variable(struct parse *parse, struct words *variables, char *variable)
{
	const bool is_for_all = variables == &parse->request->variables;
	const char *advice = NULL;

	if (variable[0] == '=')
		advice = "the variable has no name";
	else if (is_for_all && describes_outer_job(variable, (const char *const *)environ))
		advice = "launchers set this variable. Force it with -env";
	else if (!is_for_all && text_begins_with(variable, "DCONN_"))
		advice = "a setting is for the whole job. Use -genv";
	else
		words_add(variables, variable);
	free(variable);
	return !advice || refuse_value(parse, advice);
}

static char *join_values(const struct parse *parse)
{
	return must(parse->values[1] ? text_create("%s=%s", parse->values[0], parse->values[1])
				     : strdup(parse->values[0]));
}

static bool set_own_variable(struct parse *parse)
{
	return add_variable(parse, &parse->program.variables, join_values(parse));
}

static bool set_common_variable(struct parse *parse)
{
	return add_variable(parse, &parse->request->variables, join_values(parse));
}

/* The last that the options have given it, or NULL. */
static const char *find_value(const struct words *variables, const char *name)
{
	const size_t length = strlen(name);

	for (size_t i = variables->count; i--;)
		if (text_begins_with(variables->list[i], name) && variables->list[i][length] == '=')
			return variables->list[i] + length + 1;
	return NULL;
}

/* As in Open MPI 5, one that comes before the first program is for all. */
static bool export_variable(struct parse *parse)
{
	const char *name = parse->values[0];

	if (strchr(name, '='))
		return parse->request->program_count ? set_own_variable(parse)
						     : set_common_variable(parse);
	if (!getenv(name) && !strchr(name, '*') && !find_value(&parse->request->variables, name) &&
	    !find_value(&parse->program.variables, name))
		say("%s %.100s exports nothing, since that variable is not set", parse->option,
		    name);
	return true;
}

/* The values of a key are joined by commas. A repeated one is not, since "1,1" is no number. */
static bool add_parameter(struct parse *parse, const char *prefix)
{
	struct words *variables = &parse->request->variables;
	char *name = must(text_create("%s%s", prefix, parse->values[0])), *variable;
	const char *earlier = find_value(variables, name), *value = parse->values[1];

	if (earlier && strcmp(earlier, value) != 0)
		variable = must(text_create("%s=%s,%s", name, earlier, value));
	else
		variable = must(text_create("%s=%s", name, value));
	free(name);
	return add_variable(parse, variables, variable);
}

static bool allows_oversubscribing(const char *key, const char *value)
{
	if (strcmp(key, "rmaps_base_oversubscribe") == 0)
		return strcmp(value, "0") != 0 && strcasecmp(value, "false") != 0;
	return strcmp(key, "rmaps_default_mapping_policy") == 0 &&
	       strcasecmp(value, ":oversubscribe") == 0;
}

/* Open MPI's own launcher reads these keys, so as variables they would do nothing. */
static bool set_mca(struct parse *parse)
{
	static const struct {
		const char *prefix, *advice;
	} refused[] = {
		{ "rmaps", USE_PPN },
		{ "hwloc_base_cpu_", USE_BIND },
		{ "hwloc_default_cpu_", USE_BIND },
		{ "orte_default_hostfile", USE_SRUN },
		{ "prte_default_hostfile", USE_SRUN },
		{ "orte_tag_output", USE_SHELL },
		{ "mca_base_env_list", "use -x for each variable" },
	};
	const char *key = parse->values[0];

	if (strcmp(key, "hwloc_base_binding_policy") == 0 ||
	    strcmp(key, "hwloc_default_binding_policy") == 0) {
		parse->values[0] = parse->values[1];
		return set_binding(parse);
	}
	if (allows_oversubscribing(key, parse->values[1]))
		return true;
	for (size_t i = 0; i < COUNT_OF(refused); i++)
		if (text_begins_with(key, refused[i].prefix))
			return refuse_value(parse, refused[i].advice);
	return add_parameter(parse, "OMPI_MCA_");
}

static bool set_pmix_mca(struct parse *parse)
{
	return add_parameter(parse, "PMIX_MCA_");
}

static bool go_on(struct parse *parse)
{
	return parse->request->goes_on = true;
}

static bool label_rank(struct parse *parse)
{
	return parse->request->labels_rank = true;
}

static bool tag_output(struct parse *parse)
{
	return parse->request->tags = true;
}

static bool want_stacks(struct parse *parse)
{
	return parse->request->timeout_stacks = true;
}

static bool want_help(struct parse *parse)
{
	return parse->wants_help = true;
}

static bool want_version(struct parse *parse)
{
	return parse->wants_version = true;
}

static bool is_always_so(struct parse *parse)
{
	return true;
}

const struct run_option option_table[] = {
	/* For one program. */
	{ "n", ONE_VALUE, .apply = set_ranks },
	{ "np", ONE_VALUE, .apply = set_ranks },
	{ "c", ONE_VALUE, .apply = set_ranks },
	{ "ranks", ONE_VALUE, .apply = set_ranks },
	{ "wdir", ONE_VALUE, .apply = set_dir },
	{ "wd", ONE_VALUE, .apply = set_dir },
	{ "path", ONE_VALUE, .apply = set_search },
	{ "env", NAME_AND_VALUE, .apply = set_own_variable },
	{ "x", ONE_VALUE, .apply = export_variable },

	/* For the job. */
	{ "N", ONE_VALUE, .apply = set_nodes },
	{ "nodes", ONE_VALUE, .apply = set_nodes },
	{ "ppn", ONE_VALUE, .apply = set_ranks_per_node },
	{ "npernode", ONE_VALUE, .apply = set_ranks_per_node },
	{ "perhost", ONE_VALUE, .apply = set_ranks_per_node },
	{ "H", ONE_VALUE, .apply = set_hosts },
	{ "host", ONE_VALUE, .apply = set_hosts },
	{ "hosts", ONE_VALUE, .apply = set_hosts },
	{ "usize", ONE_VALUE, .apply = set_universe_size },
	{ "universe-size", ONE_VALUE, .apply = set_universe_size },
	{ "bind-to", ONE_VALUE, .apply = set_binding },
	{ "map-by", ONE_VALUE, .apply = set_mapping },
	{ "configfile", ONE_VALUE, .apply = set_config_file },
	{ "app", ONE_VALUE, .apply = set_config_file },
	{ "genv", NAME_AND_VALUE, .apply = set_common_variable },
	{ "mca", TWO_VALUES, .apply = set_mca },
	{ "gmca", TWO_VALUES, .apply = set_mca },
	{ "pmixmca", TWO_VALUES, .apply = set_pmix_mca },
	{ "stdin", ONE_VALUE, .apply = set_input_rank },
	{ "l", .apply = label_rank },
	{ "prepend-rank", .apply = label_rank },
	{ "tag-output", .apply = tag_output },
	{ "timeout", ONE_VALUE, .apply = set_timeout },
	{ "get-stack-traces", .apply = want_stacks },
	{ "k", .apply = go_on },
	{ "no-kill", .apply = go_on },
	{ "h", .apply = want_help },
	{ "help", .apply = want_help },
	{ "V", .apply = want_version },
	{ "version", .apply = want_version },
	{ "oversubscribe", .apply = is_always_so },
	{ "allow-run-as-root", .apply = is_always_so },
	{ "report-state-on-timeout", .apply = is_always_so },
	{ "envall", .apply = is_always_so },
	{ "genvall", .apply = is_always_so },

	/* Those of other launchers that cannot be honoured. */
	{ "f", .advice = USE_SRUN },
	{ "hostfile", .advice = USE_SRUN },
	{ "machinefile", .advice = USE_SRUN },
	{ "arch", .advice = USE_SRUN },
	{ "launcher", .advice = USE_SRUN },
	{ "bootstrap", .advice = USE_SRUN },
	{ "nolocal", .advice = USE_SRUN },
	{ "iface", .advice = USE_SRUN },
	{ "soft", .advice = "use -n with the number of ranks" },
	{ "file", .advice = "use -configfile" },
	{ "rank-by", .advice = USE_PPN },
	{ "rankfile", .advice = USE_PPN },
	{ "pernode", .advice = USE_PPN },
	{ "npersocket", .advice = USE_PPN },
	{ "nooversubscribe", .advice = "give -n no more than the CPUs that nproc counts" },
	{ "use-hwthread-cpus",
	  .advice = "each hardware thread counts as a CPU already. " USE_BIND },
	{ "cpu-set", .advice = USE_BIND },
	{ "cpu-list", .advice = USE_BIND },
	{ "cpus-per-proc", .advice = USE_BIND },
	{ "report-bindings", .advice = "run grep Cpus_allowed_list /proc/self/status, with -l" },
	{ "envnone", .advice = USE_ENV },
	{ "envlist", .advice = USE_ENV },
	{ "genvnone", .advice = USE_ENV },
	{ "genvlist", .advice = USE_ENV },
	{ "prefix", .advice = "use -x to set PATH and LD_LIBRARY_PATH" },
	{ "prtemca", .advice = "PRRTE does not run. Use --mca for a parameter of Open MPI" },
	{ "output", .advice = USE_SHELL },
	{ "output-filename", .advice = USE_SHELL },
	{ "outfile-pattern", .advice = USE_SHELL },
	{ "errfile-pattern", .advice = USE_SHELL },
	{ "prepend-pattern", .advice = USE_SHELL },
	{ "timestamp-output", .advice = USE_SHELL },
	{ "merge-stderr-to-stdout", .advice = USE_SHELL },
	{ "with-ft", .advice = USE_NO_KILL },
	{ "enable-recovery", .advice = USE_NO_KILL },
	{ "disable-auto-cleanup", .advice = USE_NO_KILL },
	{ "v", .advice = USE_LOG },
	{ "verbose", .advice = USE_LOG },
	{ "display-map", .advice = USE_LOG },
	{ "debug", .advice = USE_DEBUGGER },
	{ "gdb", .advice = USE_DEBUGGER },
	{ "xterm", .advice = USE_DEBUGGER },
};

const size_t option_count = COUNT_OF(option_table);
