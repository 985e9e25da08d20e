/* The agent's start, in order, and its main loop. */
#include <event2/event.h>
#include <event2/thread.h>
#include <malloc.h>
#include <pmix.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent/core/agent.h"
#include "agent/core/ranks.h"
#include "agent/core/timings.h"
#include "agent/core/uplink.h"
#include "agent/core/warning.h"
#include "agent/data/kvs.h"
#include "agent/local/binding.h"
#include "agent/local/tasks.h"
#include "agent/pmix/server.h"
#include "agent/spawn/startup.h"
#include "agent/store/namespace.h"
#include "agent/store/stores.h"
#include "config/env_list.h"
#include "job/local.h"
#include "util/io.h"
#include "util/log.h"
#include "util/process.h"

#define KEPT_HEAP (16 << 20)

/* The job points into what is read here, which therefore stays. */
static bool read_job(struct dconn_error *error)
{
	static struct writer description;

	if (lseek(AGENT_FD_JOB, 0, SEEK_SET) != 0) {
		*error = (struct dconn_error){ "it is started by srun or dconn run, not by hand" };
		return false;
	}
	read_all(AGENT_FD_JOB, &description);
	close(AGENT_FD_JOB);
	return job_read(&agent.job, must_write(&description), error);
}

static void pass_to_library(enum setting_id id, const char *value)
{
	if (value[0])
		setenv(setting_table[id].variable, value, true);
}

/* The launcher has complained of the job's own variables. */
static void load_settings(void)
{
	struct dconn_error error;

	env_list_export(agent.job.site[SETTING_ENV]);
	if (!settings_load(&agent.settings, agent.job.site, &error)) {
		struct ending ending = ending_of("", "%s", error.text);

		agent_end_by_monitor(&ending);
		_exit(EXIT_FAILURE);
	}
	if (agent.settings.site_complaint.text[0])
		warning_raise("%s", agent.settings.site_complaint.text);
	pass_to_library(SETTING_UCX_DEVICES, agent.settings.ucx_devices);
	pass_to_library(SETTING_UCX_TLS, agent.settings.ucx_tls);
}

/*
 * Freed memory is kept, as a fresh page costs more than the copy into it. A fallback loads UCX
 * while other threads allocate, and its hooks move the heap's end behind malloc's back, so they
 * stay off.
 */
static void set_up_heap(void)
{
	setenv("UCX_MEM_MMAP_HOOK_MODE", "none", false);
	mallopt(M_MMAP_THRESHOLD, KEPT_HEAP);
	mallopt(M_TRIM_THRESHOLD, KEPT_HEAP);
}

static void read_notes(void *unused)
{
	ranks_read_notes();
}

/* In its turn: a PMI rank exits straight after its abort, and the last exit ends the agent. */
static void on_control(evutil_socket_t fd, short what, void *argument)
{
	agent_post(read_notes, NULL, 0);
}

/* The network comes last, so that tasks which never use PMIx do not wait for it. */
static void start_first_step(void)
{
	stores_prepare();
	namespace_register();
	timings_mark(MOMENT_SERVING);
	tasks_release();
	uplink_start();
}

/* The head has the tasks' programs, and says when the family knows of them. */
static void start_spawned_step(void)
{
	uplink_start();
	birth_take_order();
	stores_prepare();
	namespace_register();
	birth_await_release();
	timings_mark(MOMENT_SERVING);
	tasks_release();
}

int main(int argc, char **argv)
{
	struct dconn_error error;

	if (argc == 2 && strcmp(argv[1], "--version") == 0)
		return printf("%s, with %s\n", PACKAGE_STRING, PMIx_Get_version()) < 0;
	timings_mark(MOMENT_STARTED);
	if (!read_job(&error)) {
		fprintf(stderr, AGENT_REFUSAL "%s\n", error.text);
		return EXIT_FAILURE;
	}
	log_set_up(agent.job.verbosity, log_to_stderr);
	load_settings();
	set_up_heap();
	allow_all_descriptors(); /* one for each rank and each peer */
	if (sodium_init() < 0 || evthread_use_pthreads() != 0)
		agent_cannot("", "start libsodium or libevent");
	agent.events = must(event_base_new());
	ranks_init();
	kvs_init();
	server_start();
	log_info("agent %d started the PMIx server of %s, with %s", getpid(), agent.job.nspace,
		 PMIx_Get_version());
	tasks_await_check_ins();
	binding_find();
	if (agent.job.spawned)
		start_spawned_step();
	else
		start_first_step();
	event_add(must(event_new(agent.events, AGENT_FD_CONTROL, EV_READ | EV_PERSIST, on_control,
				 NULL)),
		  NULL);
	event_base_dispatch(agent.events);
	return EXIT_FAILURE;
}
