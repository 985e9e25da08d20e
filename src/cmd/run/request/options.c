#include "cmd/run/request/options.h"

#include <ctype.h>
#include <getopt.h>
#include <sys/param.h>

#include "cmd/run/request/config_file.h"
#include "cmd/run/request/machine.h"
#include "cmd/run/request/option_table.h"
#include "util/must.h"
#include "util/text.h"

/* Those that may be joined, as in -kN2. getopt takes the other letters for long options. */
#define LETTERS "+:N:n:k"
/* getopt returns this plus the index in the table. */
#define FIRST_LONG 256

static struct words file_words; /* the request points into them */

static const struct run_option *find_option(const char *name)
{
	for (size_t i = 0; i < option_count; i++)
		if (strcmp(name, option_table[i].name) == 0)
			return &option_table[i];
	return NULL;
}

/* The caller frees it. */
static struct option *describe_for_getopt(void)
{
	struct option *options = must(calloc(option_count + 1, sizeof(*options)));

	for (size_t i = 0; i < option_count; i++) {
		const struct run_option *option = &option_table[i];

		options[i] = (struct option){ option->name, .val = FIRST_LONG + (int)i };
		if (option->values != NO_VALUE)
			options[i].has_arg = required_argument;
		else if (option->advice) /* so that --NAME=VALUE gets the advice too */
			options[i].has_arg = optional_argument;
	}
	return options;
}

/*
 * The option that getopt has found in `word`, or NULL. It would also take another launcher's -s
 * for -stdin, and -nofoo for -n with the value "ofoo".
 */
static const struct run_option *identify(struct parse *parse, int result, const char *word)
{
	const int found = result == ':' ? optopt : result;
	const int length = (int)strcspn(word, "=");

	text_format(parse->option, sizeof(parse->option), "%.*s", length, word);
	if (found >= FIRST_LONG)
		return word[1] == '-' ? &option_table[found - FIRST_LONG]
				      : find_option(parse->option + 1);
	if (found == '?' || (found == word[1] && found != 'k' && isalpha((unsigned char)word[2])))
		return NULL;
	text_format(parse->option, sizeof(parse->option), "-%c", found);
	return find_option(parse->option + 1);
}

/* getopt knows of one value at most, so this takes the second. */
static bool apply_option(struct parse *parse, int result, const char *word, char **argv)
{
	const struct run_option *option = identify(parse, result, word);

	if (!option)
		return error_set(parse->error,
				 "there is no option %.100s; dconn run --help lists -N, -n and "
				 "the others",
				 word);
	if (option->advice)
		return error_set(parse->error, "%s is not supported: %s", parse->option,
				 option->advice);
	if (result == ':')
		return error_set(parse->error, "%s needs a value", parse->option);
	parse->values[0] = optarg;
	parse->values[1] = NULL;
	if (option->values == TWO_VALUES ||
	    (option->values == NAME_AND_VALUE && !strchr(optarg, '='))) {
		if (!argv[optind])
			return error_set(parse->error, "%s needs a name and a value",
					 parse->option);
		parse->values[1] = argv[optind++];
	}
	return option->apply(parse);
}

/* Reads from argv[1] on, and leaves optind at the first word that is no option. */
static bool read_options(struct parse *parse, int argc, char **argv)
{
	struct option *options = describe_for_getopt();
	bool is_valid = true;
	int result;

	optind = 0;
	for (int at = 1;
	     is_valid && (result = getopt_long_only(argc, argv, LETTERS, options, NULL)) != -1;
	     at = optind)
		is_valid = apply_option(parse, result, argv[at], argv);
	free(options);
	return is_valid;
}

static void add_program(struct parse *parse)
{
	struct run_request *request = parse->request;

	request->programs = must(reallocarray(request->programs, request->program_count + 1,
					      sizeof(*request->programs)));
	request->programs[request->program_count++] = parse->program;
	parse->program = (struct program){ 0 };
}

/* Each part starts with the options of `defaults`. Stops early for help, or at a -configfile. */
static bool read_parts(struct parse *parse, int argc, char **argv, const struct program *defaults)
{
	const char *const config_file = parse->config_file;

	for (int end; argc; argc -= end, argv += end) {
		parse->program = *defaults;
		parse->program.variables = (struct words){ 0 };
		words_add_all(&parse->program.variables, &defaults->variables);
		if (!read_options(parse, argc, argv))
			return false;
		if (parse->wants_help || parse->wants_version)
			return true;
		if (parse->config_file != config_file)
			return (optind == argc && !parse->request->program_count) ||
			       error_set(parse->error, "-configfile names the programs, so the "
						       "command line must name none");
		for (end = optind; end < argc && strcmp(argv[end], ":") != 0; end++)
			words_add(&parse->program.argv, argv[end]);
		if (!parse->program.argv.count)
			return error_set(parse->error,
					 "no program is named%s; the usage is: dconn run "
					 "[OPTION]... PROGRAM [: [OPTION]... PROGRAM]...",
					 parse->request->program_count ? " after a colon" : "");
		add_program(parse);
	}
	return true;
}

/* The command line's options for a program hold for each line that does not have its own. */
static bool read_config_file(struct parse *parse)
{
	struct program defaults = parse->program;
	bool is_valid;

	parse->program = (struct program){ 0 };
	words_add(&file_words, parse->config_file);
	is_valid = config_file_read(parse->config_file, &file_words, parse->error) &&
		   read_parts(parse, (int)file_words.count, file_words.list, &defaults);
	words_free(&defaults.variables);
	return is_valid;
}

/* A variable that other launchers read in place of an option. */
static bool read_variable(struct parse *parse, const char *variable, const char *option)
{
	text_format(parse->option, sizeof(parse->option), "%s", variable);
	parse->values[0] = getenv(variable);
	return !parse->values[0] || !parse->values[0][0] || find_option(option)->apply(parse);
}

/* A lone program with no -n fills the places that other options name. */
static uint32_t default_rank_count(const struct parse *parse)
{
	const struct run_request *request = parse->request;

	if (request->program_count > 1)
		return 1;
	if (!request->node_count && !request->ranks_per_node)
		return MAX(parse->host_slots, 1);
	return MAX(request->node_count, 1) * MAX(request->ranks_per_node, 1);
}

static bool count_ranks(struct parse *parse)
{
	struct run_request *request = parse->request;

	for (uint32_t i = 0; i < request->program_count; i++) {
		if (!request->programs[i].rank_count)
			request->programs[i].rank_count = default_rank_count(parse);
		request->rank_count += request->programs[i].rank_count;
		if (request->rank_count > MAX_SIMULATED_RANKS)
			return error_set(parse->error, "dconn run holds at most %d ranks",
					 MAX_SIMULATED_RANKS);
	}
	return request->input_rank == NO_RANK || request->input_rank < request->rank_count ||
	       error_set(parse->error, "--stdin %u names no rank: the last is %u",
			 request->input_rank, request->rank_count - 1);
}

static bool count_nodes(struct run_request *request, struct dconn_error *error)
{
	const uint32_t filled = howmany(request->rank_count, MAX(request->ranks_per_node, 1));

	if (!request->node_count)
		request->node_count = request->ranks_per_node ? filled : 1;
	if (request->node_count > MAX_SIMULATED_NODES)
		return error_set(error, "-ppn %u needs %u nodes, and dconn run holds at most %d",
				 request->ranks_per_node, filled, MAX_SIMULATED_NODES);
	return filled >= request->node_count ||
	       error_set(error, "-n %u is too few for -N %u%s: each node needs a rank",
			 request->rank_count, request->node_count,
			 request->ranks_per_node ? " with that -ppn" : "");
}

static bool settle_universe_size(struct parse *parse)
{
	struct run_request *request = parse->request;

	if (request->universe_size && request->universe_size < request->rank_count)
		return error_set(parse->error, "-usize %u is less than the job's %u ranks",
				 request->universe_size, request->rank_count);
	if (!request->universe_size && !parse->universe_is_cpus &&
	    !read_variable(parse, "MPIEXEC_UNIVERSE_SIZE", "usize"))
		return false;
	if (!request->universe_size)
		request->universe_size = parse->has_slot_count && !parse->universe_is_cpus
						 ? parse->host_slots
						 : machine_cpu_count();
	request->universe_size = MAX(request->universe_size, request->rank_count);
	return true;
}

enum options_result options_parse(int argc, char **argv, struct run_request *request,
				  struct dconn_error *error)
{
	struct parse parse = { request, .error = error };
	const bool is_valid = read_parts(&parse, argc, argv, &(struct program){ 0 }) &&
			      (!parse.config_file || read_config_file(&parse));

	words_free(&parse.program.variables);
	if (parse.wants_help || parse.wants_version)
		return parse.wants_help ? OPTIONS_HELP : OPTIONS_VERSION;
	if (is_valid && count_ranks(&parse) && count_nodes(request, error) &&
	    settle_universe_size(&parse) &&
	    (parse.has_timeout || read_variable(&parse, "MPIEXEC_TIMEOUT", "timeout")))
		return OPTIONS_RUN;
	return OPTIONS_BAD;
}

void options_free(struct run_request *request)
{
	for (uint32_t i = 0; i < request->program_count; i++) {
		words_free(&request->programs[i].argv);
		words_free(&request->programs[i].variables);
	}
	free(request->programs);
	words_free(&request->variables);
	words_free(&file_words);
}
