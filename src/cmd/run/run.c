/* Hosts a head, and a monitor for each simulated node, as the Slurm plugin does. */
#include "cmd/run/run.h"

#include <errno.h>
#include <sched.h>
#include <sodium.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "cmd/run/guard.h"
#include "cmd/run/processes.h"
#include "config/limits.h"
#include "head/preflight.h"
#include "head/thread.h"
#include "job/dirs.h"
#include "job/ending.h"
#include "job/host_list.h"
#include "monitor/monitor.h"
#include "util/clock.h"
#include "util/log.h"
#include "util/text.h"

struct node {
	struct job job; /* its layout is borrowed */
	struct monitor_plan plan;
	struct monitor *monitor;
	char *server_dir, *scratch_dir, *socket_path;
	struct key credential;
};

static struct {
	char step_name[16], nspace[32];
	bool goes_on;
	struct settings settings;
	struct lineage lineage;
	struct layout layout;
	struct key credential_key; /* never leaves this process */
	struct in6_addr loopback;
	struct head_plan head_plan;
	struct head_thread *head;
	struct contact contact;
	const char *dir;
	char *command; /* NULL in a spawned step, which learns its programs from its parent */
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

static bool make_layout(uint32_t node_count, uint32_t rank_count, struct dconn_error *error)
{
	uint32_t rank = 0;

	if (!layout_init(&run.layout, node_count, rank_count, error))
		return false;
	for (dconn_node node = 0; node < node_count; node++) {
		uint32_t end = rank + rank_count / node_count + (node < rank_count % node_count);

		run.layout.hosts[node] = text_create("node%u", node);
		while (rank < end)
			run.layout.node_of[rank++] = node;
	}
	return layout_finish(&run.layout, error);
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

static bool is_this_machine(const char *name)
{
	char own[HOST_NAME_MAX + 1] = "";

	for (dconn_node node = 0; node < run.layout.node_count; node++)
		if (strcmp(name, run.layout.hosts[node]) == 0)
			return true;
	gethostname(own, sizeof(own) - 1);
	return strcmp(name, "localhost") == 0 || strcmp(name, own) == 0;
}

static bool asks_for_this_machine(const struct spawn_request *spawn, struct dconn_error *error)
{
	for (uint32_t i = 0; i < spawn->app_count; i++) {
		const struct spawn_app *app = &spawn->apps[i];
		struct host_list hosts;

		if (!host_list_open(&hosts, app->hosts, app->size, NULL))
			continue; /* it names none */
		while (host_list_next(&hosts))
			if (!is_this_machine(hosts.name))
				return error_set(
					error, "%s is not this machine, the one host of dconn run",
					hosts.name);
	}
	return true;
}

/* Children get as many nodes as they can fill, up to our own number. */
static enum spawn_fault plan_step(const struct step_request *request, struct command *command,
				  struct dconn_error *error)
{
	const uint32_t rank_count = request->spawn->rank_count;

	if (rank_count > MAX_SIMULATED_RANKS) {
		error_set(error, "%u ranks are more than the %d that dconn run holds", rank_count,
			  MAX_SIMULATED_RANKS);
		return SPAWN_NO_ROOM;
	}
	if (!asks_for_this_machine(request->spawn, error))
		return SPAWN_NO_HOST;
	command_use_own_program(command, "dconn");
	command_add(command, "run");
	command_add(command, "--nodes=%u", MIN(rank_count, run.layout.node_count));
	command_add(command, "--ranks=%u", rank_count);
	if (run.goes_on)
		command_add(command, "--no-kill");
	return SPAWN_FINE;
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
					    .goes_on = run.goes_on,
					    .watching = run.settings.watching,
					    .lineage = run.lineage,
					    .grace_seconds = LIMIT_RUN_GRACE_MS / 1000,
					    .nspace = run.nspace,
					    .lost_after_ms = run.settings.lost_after * 1000 };
	run.head = head_start(&run.head_plan, &run.contact, error);
	return run.head != NULL;
}

static bool is_oversubscribed(void)
{
	cpu_set_t cpus;

	return sched_getaffinity(0, sizeof(cpus), &cpus) == 0 &&
	       run.layout.rank_count > (uint32_t)CPU_COUNT(&cpus);
}

static bool describe_node(struct node *node, dconn_node id)
{
	static const struct monitor_host host = { .task_pid = processes_pid,
						  .task_status = processes_status,
						  .was_signalled = processes_were_signalled,
						  .kill_step = processes_kill };

	node->server_dir = text_create("%s/server%u", run.dir, id);
	node->scratch_dir = text_create("%s/scratch%u", run.dir, id);
	node->socket_path = text_create("%s/" RUN_SOCKET_PREFIX "%u", run.dir, id);
	node->job = (struct job){ .step_name = run.step_name,
				  .nspace = run.nspace,
				  .launcher = "dconn",
				  .session = (uint32_t)getpid(),
				  .command = run.command,
				  .layout = run.layout,
				  .auth = auth_create(&run.contact, run.loopback, id),
				  .server_dir = node->server_dir,
				  .scratch_dir = node->scratch_dir,
				  .oversubscribed = run.lineage.step || is_oversubscribed(),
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

static bool prepare(uint32_t node_count, uint32_t rank_count, struct dconn_error *error)
{
	if (!preflight(&run.settings, run.lineage, error))
		return false;
	start_log();
	if (!make_layout(node_count, rank_count, error) || !processes_init(rank_count, error) ||
	    !guard_start(node_count, error) || !make_dir(error) || !start_head(error))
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

static void enter_rank(uint32_t rank)
{
	dconn_node own = run.layout.node_of[rank];

	for (dconn_node id = 0; id < run.layout.node_count; id++)
		if (id != own)
			monitor_disown(run.nodes[id].monitor);
	monitor_enter_task(run.nodes[own].monitor, rank, &environ, set_variable);
}

/* An agent leaves by itself after its last rank, and first removes the step's files. */
static void await_agents(void)
{
	const uint64_t deadline_ms = clock_ms() + LIMIT_AGENT_EXIT_MS;

	for (dconn_node id = 0; id < run.layout.node_count; id++)
		monitor_await_agent(run.nodes[id].monitor, deadline_ms);
}

/* Returns the head's status. */
static int clean_up(void)
{
	int status;

	for (dconn_node id = 0; run.nodes && id < run.layout.node_count; id++) {
		monitor_close(run.nodes[id].monitor);
		free(run.nodes[id].server_dir);
		free(run.nodes[id].scratch_dir);
		free(run.nodes[id].socket_path);
	}
	status = head_stop(run.head);
	processes_reap();
	if (run.dir)
		dir_remove(run.dir, geteuid());
	guard_stop();
	free(run.command);
	free(run.nodes);
	layout_free(&run.layout);
	return status;
}

static void refuse(const struct dconn_error *error)
{
	struct ending ending = ending_of("", "%s", error->text);

	ending_say(&ending, run.step_name);
}

int run_job(uint32_t node_count, uint32_t rank_count, bool goes_on, char *const *command)
{
	struct dconn_error error = { "" };
	int status = EXIT_FAILURE, head_status;

	run.goes_on = goes_on;
	run.lineage = lineage_take();
	if (!run.lineage.step)
		run.command = job_join_command(command, SIZE_MAX);
	text_format(run.step_name, sizeof(run.step_name), "%d", getpid());
	text_format(run.nspace, sizeof(run.nspace), "dconn.%s", run.step_name);
	if (prepare(node_count, rank_count, &error) && open_monitors()) {
		status = processes_run(command, enter_rank, &error);
		if (!error.text[0])
			await_agents();
	}
	if (error.text[0])
		refuse(&error);
	head_status = clean_up();
	if (head_status == ENDED_WITH_ZERO)
		return EXIT_SUCCESS;
	return head_status ? head_status : status;
}
