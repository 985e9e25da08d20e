/* Hosts a head, and a monitor for each simulated node, as the Slurm plugin does. */
#include "cmd/run/run.h"

#include <errno.h>
#include <sodium.h>
#include <stdlib.h>
#include <unistd.h>

#include "cmd/run/guard.h"
#include "cmd/run/output/output.h"
#include "cmd/run/processes.h"
#include "cmd/run/program.h"
#include "cmd/run/request/machine.h"
#include "cmd/run/spawn.h"
#include "config/limits.h"
#include "head/preflight.h"
#include "head/thread.h"
#include "job/dirs.h"
#include "job/ending.h"
#include "monitor/monitor.h"
#include "util/clock.h"
#include "util/log.h"
#include "util/text.h"

struct node {
	struct job job; /* its layout is borrowed */
	struct monitor_plan plan;
	struct monitor *monitor;
	char *command; /* NULL in a spawned step, which learns its programs from its parent */
	char *server_dir, *scratch_dir, *socket_path;
	struct key credential;
};

static struct {
	const struct run_request *request;
	char **files; /* by program */
	char step_name[16], nspace[32];
	struct settings settings;
	struct lineage lineage;
	struct layout layout;
	struct key credential_key; /* never leaves this process */
	struct in6_addr loopback;
	struct head_plan head_plan;
	struct head_thread *head;
	struct contact contact;
	const char *dir;
	struct node *nodes;
} run;

static struct key credential_for(const char *claim)
{
	struct key credential;

	crypto_auth(credential.bytes, (const uint8_t *)claim, strlen(claim),
		    run.credential_key.bytes);
	return credential;
}

static bool check_credential(struct bytes credential, const char *claim,
			     struct dconn_error *why_not)
{
	struct key expected = credential_for(claim);

	return (credential.size == sizeof(expected) &&
		sodium_memcmp(credential.data, &expected, sizeof(expected)) == 0) ||
	       error_set(why_not, "this dconn run did not make it");
}

static bool signal_step(int signal_number, bool succeeded)
{
	processes_end(signal_number);
	return true;
}

static void place_ranks(const struct run_request *request, uint32_t *node_of)
{
	const uint32_t nodes = request->node_count, ranks = request->rank_count;
	uint32_t rank = 0;

	for (dconn_node node = 0; node < nodes && rank < ranks; node++) {
		uint32_t block = request->ranks_per_node ? request->ranks_per_node
							 : ranks / nodes + (node < ranks % nodes);

		for (; block && rank < ranks; block--)
			node_of[rank++] = node;
	}
	for (uint32_t again = 0; rank < ranks; again++) /* more than -N times -ppn */
		node_of[rank++] = node_of[again];
}

static bool make_layout(const struct run_request *request, struct dconn_error *error)
{
	if (!layout_init(&run.layout, request->node_count, request->rank_count, error))
		return false;
	for (dconn_node node = 0; node < request->node_count; node++)
		run.layout.hosts[node] = text_create("node%u", node);
	place_ranks(request, run.layout.node_of);
	for (uint32_t app = 0, rank = 0; app < request->program_count; app++)
		for (uint32_t i = 0; i < request->programs[app].rank_count; i++)
			run.layout.app_of[rank++] = app;
	return layout_finish(&run.layout, error);
}

static const struct program *program_of(uint32_t rank)
{
	return &run.request->programs[run.layout.app_of[rank]];
}

static bool make_dir(struct dconn_error *error)
{
	const char *tmpdir = getenv("TMPDIR");
	const char *parent = tmpdir && tmpdir[0] ? tmpdir : "/tmp";
	char *absolute = realpath(parent, NULL);

	run.dir = absolute ? guard_make_dir(absolute) : NULL;
	if (!run.dir)
		error_set(error, "cannot make a directory in %s: %s", parent, strerror(errno));
	free(absolute);
	return run.dir != NULL;
}

static enum spawn_fault plan_step(const struct step_request *request, struct command *command,
				  struct dconn_error *error)
{
	return spawn_plan(run.request, &run.layout, request->spawn, command, error);
}

static bool start_head(struct dconn_error *error)
{
	static const struct head_host host = { check_credential, signal_step,
					       processes_were_signalled, .plan_step = plan_step };

	if (sodium_init() < 0)
		return error_set(error, "libsodium would not start");
	crypto_auth_keygen(run.credential_key.bytes);
	ip_parse("127.0.0.1", &run.loopback);
	run.head_plan = (struct head_plan){ .host = &host,
					    .step_name = run.step_name,
					    .layout = &run.layout,
					    .ip = &run.loopback,
					    .trace = run.settings.trace,
					    .report = run.settings.report,
					    .watching = run.settings.watching,
					    .goes_on = run.request->goes_on,
					    .time_limit_ms = run.request->timeout_s * 1000,
					    .time_limit_stacks = run.request->timeout_stacks,
					    .lineage = run.lineage,
					    .grace_seconds = LIMIT_RUN_GRACE_MS / 1000,
					    .nspace = run.nspace,
					    .lost_after_ms = run.settings.lost_after * 1000 };
	run.head = head_start(&run.head_plan, &run.contact, error);
	return run.head != NULL;
}

static bool describe_node(struct node *node, dconn_node id)
{
	static const struct monitor_host host = { .task_pid = processes_pid,
						  .task_status = processes_status,
						  .was_signalled = processes_were_signalled,
						  .kill_step = processes_kill };
	const struct program *first = program_of(layout_ranks_on(&run.layout, id).ranks[0]);
	const bool is_crowded = run.layout.rank_count > machine_cpu_count();

	if (!run.lineage.step)
		node->command = job_join_command(first->argv.list, SIZE_MAX);
	node->server_dir = text_create("%s/server%u", run.dir, id);
	node->scratch_dir = text_create("%s/scratch%u", run.dir, id);
	node->socket_path = text_create("%s/" RUN_SOCKET_PREFIX "%u", run.dir, id);
	node->job = (struct job){ .step_name = run.step_name,
				  .nspace = run.nspace,
				  .launcher = "dconn",
				  .session = (uint32_t)getpid(),
				  .universe_size = run.request->universe_size,
				  .command = node->command,
				  .layout = run.layout,
				  .auth = auth_create(&run.contact, run.loopback, id),
				  .server_dir = node->server_dir,
				  .scratch_dir = node->scratch_dir,
				  .oversubscribed = run.lineage.step || is_crowded,
				  .spawned = run.lineage.step != 0,
				  .verbosity = run.settings.verbosity,
				  .simulated = true };
	node->credential = credential_for(auth_claim(&node->job.auth).text);
	node->job.auth.credential =
		(struct bytes){ node->credential.bytes, sizeof(node->credential) };
	node->plan = (struct monitor_plan){ .host = &host,
					    .job = &node->job,
					    .uid = geteuid(),
					    .gid = getegid(),
					    .cleanup_record = guard_record(id),
					    .socket_path = node->socket_path };
	return node->server_dir && node->scratch_dir;
}

/* The user already gets a line for each fault, so the log is printed only on request. */
static void start_log(void)
{
	if (setting_is_given(setting_variable(SETTING_LOG)) && !run.settings.log_declined)
		log_set_up(run.settings.verbosity, log_to_stderr);
}

/* Before anything starts, so that a job never runs with a part missing. Returns an exit status. */
static int locate_programs(struct dconn_error *error)
{
	int status = 0;

	run.files = must(calloc(run.request->program_count, sizeof(*run.files)));
	for (uint32_t i = 0; i < run.request->program_count && !status; i++)
		status = program_locate(&run.request->programs[i], &run.files[i], error);
	return status;
}

static bool prepare(const struct run_request *request, struct dconn_error *error)
{
	const uint32_t node_count = request->node_count;

	if (!preflight(&run.settings, run.lineage, error))
		return false;
	start_log();
	if (request->binding != BIND_NONE)
		machine_find_places(request->binding == BIND_CORE);
	if (!make_layout(request, error) || !processes_init(request->rank_count, error) ||
	    !guard_start(node_count, error) || !make_dir(error) ||
	    !output_start(request, run.lineage.step, error) || !start_head(error))
		return false;
	run.nodes = calloc(node_count, sizeof(*run.nodes));
	for (dconn_node id = 0; id < node_count; id++)
		if (!run.nodes || !describe_node(&run.nodes[id], id))
			return error_set(error, "out of memory");
	return true;
}

/* A monitor that fails says why itself. */
static bool open_monitors(void)
{
	for (dconn_node id = 0; id < run.layout.node_count; id++) {
		run.nodes[id].monitor = monitor_open(&run.nodes[id].plan);
		if (!run.nodes[id].monitor)
			return false;
	}
	return true;
}

static void set_variable(char ***environment, const char *name, const char *value, bool overwrite)
{
	if (setenv(name, value, overwrite) != 0)
		_exit(EXIT_FAILURE);
}

/* The agent reads the binding when the rank checks in. */
static void enter_rank(uint32_t rank)
{
	dconn_node own = run.layout.node_of[rank];

	if (run.request->binding != BIND_NONE && !machine_bind(rank))
		say("rank %u cannot be bound, and runs on any CPU: %s", rank, strerror(errno));
	for (dconn_node id = 0; id < run.layout.node_count; id++)
		if (id != own)
			monitor_disown(run.nodes[id].monitor);
	monitor_enter_task(run.nodes[own].monitor, rank, &environ, set_variable);
}

static void exec_rank(uint32_t rank)
{
	program_exec(program_of(rank), run.files[run.layout.app_of[rank]]);
}

/* An agent leaves by itself after its last rank, and first removes the step's files. */
static void await_agents(void)
{
	const uint64_t deadline_ms = clock_ms() + LIMIT_AGENT_EXIT_MS;

	for (dconn_node id = 0; id < run.layout.node_count; id++)
		monitor_await_agent(run.nodes[id].monitor, deadline_ms);
}

/* Returns the highest exit code. */
static int run_ranks(struct dconn_error *error)
{
	const int status = processes_run((struct rank_steps){ enter_rank, exec_rank },
					 run.request->input_rank, error);
	uint32_t rank;
	const int failure = processes_exec_failure(&rank);

	if (failure)
		error_set(error, "cannot run %.300s: %s", program_of(rank)->argv.list[0],
			  strerror(failure));
	if (!error->text[0])
		await_agents();
	return status;
}

/* Returns the head's status. */
static int clean_up(void)
{
	int status;

	for (dconn_node id = 0; run.nodes && id < run.layout.node_count; id++) {
		monitor_close(run.nodes[id].monitor);
		free(run.nodes[id].command);
		free(run.nodes[id].server_dir);
		free(run.nodes[id].scratch_dir);
		free(run.nodes[id].socket_path);
	}
	status = head_stop(run.head);
	processes_reap();
	if (run.dir)
		dir_remove(run.dir, geteuid());
	guard_stop();
	for (uint32_t i = 0; run.files && i < run.request->program_count; i++)
		free(run.files[i]);
	free(run.files);
	free(run.nodes);
	layout_free(&run.layout);
	return status;
}

static void refuse(const struct dconn_error *error)
{
	struct ending ending = ending_of("", "%s", error->text);

	ending_say(&ending, run.step_name);
}

/* Returns an exit status. */
static int launch(const struct run_request *request, struct dconn_error *error)
{
	int status;

	if (!program_export(&request->variables)) {
		error_set(error, "out of memory");
		return EXIT_FAILURE;
	}
	status = locate_programs(error);
	if (status)
		return status;
	return prepare(request, error) && open_monitors() ? run_ranks(error) : EXIT_FAILURE;
}

int run_job(const struct run_request *request)
{
	const uint64_t deadline_ms =
		request->timeout_s ? clock_ms() + request->timeout_s * 1000ULL : UINT64_MAX;
	struct dconn_error error = { "" };
	int status, head_status, output_status;
	bool was_signalled;

	output_fill_closed();
	run.request = request;
	run.lineage = lineage_take();
	text_format(run.step_name, sizeof(run.step_name), "%d", getpid());
	text_format(run.nspace, sizeof(run.nspace), "dconn.%s", run.step_name);
	status = launch(request, &error);
	was_signalled = processes_were_told_to_end();
	if (error.text[0])
		refuse(&error);
	head_status = clean_up();
	if (head_status)
		status = head_status == ENDED_WITH_ZERO ? EXIT_SUCCESS : head_status;
	output_status = output_finish(was_signalled ? 0 : deadline_ms);
	return status ? status : output_status;
}
