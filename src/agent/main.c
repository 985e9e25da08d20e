/* The agent's start, in order, and its main loop. */
#include <event2/event.h>
#include <event2/thread.h>
#include <malloc.h>
#include <pmix.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent/control/control.h"
#include "agent/core/ranks.h"
#include "agent/core/report.h"
#include "agent/core/uplink.h"
#include "agent/environment.h"
#include "agent/local/binding.h"
#include "agent/local/calls.h"
#include "agent/local/process.h"
#include "agent/local/programs.h"
#include "agent/local/tasks.h"
#include "agent/mismatch.h"
#include "agent/pmi/pmi.h"
#include "agent/pmix/compat/cleanup.h"
#include "agent/pmix/requests/collective.h"
#include "agent/pmix/server.h"
#include "agent/pmix/upcalls/notify.h"
#include "agent/services.h"
#include "agent/startup.h"
#include "agent/store/namespace.h"
#include "agent/store/stores.h"
#include "config/env_list.h"
#include "job/local.h"
#include "util/clock.h"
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
	if (job_read(&this_agent.job, must_write(&description), error))
		return true;
	if (!release_is_compatible(&this_agent.job.launcher_release))
		mismatch_serve(&this_agent.job.launcher_release);
	return false;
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

	env_list_export(this_agent.job.site[SETTING_ENV]);
	if (!settings_load(&this_agent.settings, this_agent.job.site, &error)) {
		const struct ending ending = ending_of("", "%s", error.text);

		agent_exit_over(&ending);
	}
	pass_to_library(SETTING_UCX_DEVICES, this_agent.settings.ucx_devices);
	pass_to_library(SETTING_UCX_TLS, this_agent.settings.ucx_tls);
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

static void on_control(evutil_socket_t fd, short what, void *argument)
{
	if (!tasks_read_notes())
		event_base_loopbreak(this_agent.events);
}

static void leave(void *unused)
{
	cleanup_on_last_task_ended();
	namespace_leave();
}

static void hand_over(void *unused)
{
	control_leave(&this_agent, leave, NULL);
}

static void send_last_events(void *unused)
{
	notify_flush_last(hand_over, NULL);
}

/* The agent ends with the last task. */
static _Noreturn void serve_tasks(void)
{
	struct event *control = must(event_new(this_agent.events, AGENT_FD_CONTROL,
					       EV_READ | EV_PERSIST, on_control, NULL));

	event_add(control, NULL);
	event_base_dispatch(this_agent.events);
	event_free(control);
	if (ranks_progress(&this_agent).started)
		programs_on_task_ended(send_last_events, NULL);
	else
		hand_over(NULL);
	event_base_loop(this_agent.events, EVLOOP_NO_EXIT_ON_EMPTY);
	abort();
}

static void on_task_ended(void)
{
	collective_on_rank_gone();
	pmi_on_rank_gone();
}

/* Gives each task its environment, which lets it run, and then listens for PMI. */
static void release_tasks(void)
{
	const struct rank_list local = job_local_ranks(&this_agent.job);

	report_mark(&this_agent, MOMENT_SERVING, 0);
	for (uint32_t i = 0; i < local.count; i++) {
		struct writer answer = { 0 };

		if (!tasks_pid(i))
			continue;
		environment_write(local.ranks[i], &answer);
		write_all(tasks_socket(i), must_write(&answer));
		writer_free(&answer);
	}
	for (uint32_t i = 0; i < local.count; i++)
		if (tasks_pid(i))
			pmi_serve(local.ranks[i], tasks_socket(i));
}

static void tell_monitor(struct agent *agent, const struct note *note)
{
	note_send(AGENT_FD_CONTROL, note);
}

/* Only a node that is late needs this: its tasks were slow to start, or the head to answer. */
static void renew_credential(struct agent *agent)
{
	static uint8_t credential[MAX_CREDENTIAL];
	const size_t size = credential_fetch(credential);

	if (size)
		agent->job.auth.credential = (struct bytes){ credential, size };
}

/* The network comes last, so that tasks which never use PMIx do not wait for it. */
static void start_first_step(void)
{
	stores_prepare();
	namespace_register();
	release_tasks();
	uplink_start(&this_agent);
}

/* The head has the tasks' programs, and says when the family knows of them. */
static void start_spawned_step(void)
{
	uplink_start(&this_agent);
	startup_fetch_request();
	stores_prepare();
	namespace_register();
	startup_await_release();
	release_tasks();
}

int main(int argc, char **argv)
{
	static const struct agent_host host = { &tcp_transport,   agent_services, tell_monitor,
						renew_credential, tasks_signal,   server_on_loss };
	const uint64_t started_us = clock_us();
	struct dconn_error error;

	if (argc == 2 && strcmp(argv[1], "--version") == 0)
		return printf("dconn %s, with %s, and %s\n", own_release.version,
			      PMIx_Get_version(), own_release.protocol) < 0;
	if (!read_job(&error)) {
		fprintf(stderr, AGENT_REFUSAL "%s\n", error.text);
		return EXIT_FAILURE;
	}
	log_set_up(this_agent.job.verbosity, log_to_stderr);
	load_settings();
	set_up_heap();
	allow_all_descriptors(); /* one for each rank and each peer */
	if (sodium_init() < 0 || evthread_use_pthreads() != 0)
		agent_cannot("", "start libsodium or libevent");
	this_agent.events = must(event_base_new());
	this_agent.host = &host;
	this_agent.handover_fd = AGENT_FD_HANDOVER;
	control_init(&this_agent);
	calls_init();
	report_mark(&this_agent, MOMENT_STARTED, started_us);
	if (this_agent.settings.site_complaint.text[0])
		report_warning(&this_agent, "%s", this_agent.settings.site_complaint.text);
	if (this_agent.job.misspelt_keys[0])
		report_warning(&this_agent, MISSPELT_KEYS_FORMAT, this_agent.job.misspelt_keys);
	server_start();
	log_info("agent %d started the PMIx server of %s, with %s", getpid(), this_agent.job.nspace,
		 PMIx_Get_version());
	tasks_await_check_ins(on_task_ended);
	binding_find();
	if (this_agent.job.spawned)
		start_spawned_step();
	else
		start_first_step();
	serve_tasks();
}
