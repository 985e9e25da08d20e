#include "agent/startup.h"

#include <errno.h>
#include <event2/event.h>
#include <fcntl.h>
#include <pmix.h>
#include <unistd.h>

#include "agent/local/process.h"
#include "agent/pmi/pmi.h"
#include "job/spawn_request.h"
#include "job/step_info.h"
#include "util/io.h"
#include "util/text.h"

static struct {
	struct writer file; /* for the tasks */
	const char *search; /* these two point into it */
	struct spawn_request request;
	bool called_off;
} startup;

struct answer {
	bool has_come;
	struct writer *body;
};

static void on_answer(void *context, enum rpc_status status, struct reader *body)
{
	struct answer *answer = context;

	answer->has_come = true;
	startup.called_off = status != RPC_OK;
	if (answer->body)
		write_raw(answer->body, body->rest.data, body->rest.size);
}

static void ask_root(const char *topic, struct writer *body, struct writer *reply)
{
	struct answer answer = { false, reply };

	rpc_call(&this_agent.rpc, ROOT_HEAD, topic, body, 0, on_answer, &answer);
	while (!answer.has_come)
		event_base_loop(this_agent.events, EVLOOP_ONCE);
}

static void assign_apps(struct layout *layout, const struct spawn_request *request)
{
	uint32_t rank = 0;

	for (uint32_t app = 0; app < request->app_count; app++)
		for (uint32_t i = 0; i < request->apps[app].size; i++)
			layout->app_of[rank++] = app;
	layout_count_apps(layout);
}

void startup_fetch_request(void)
{
	struct dconn_error error = { "it is for another number of ranks" };
	struct writer reply = { 0 };
	struct reader reader;

	ask_root(TOPIC_GET_SPAWN, NULL, &reply);
	reader = reader_of(must_write(&reply));
	this_agent.step = read_u32(&reader);
	write_raw(&startup.file, reader.rest.data, reader.rest.size);
	writer_free(&reply);
	if (startup.called_off)
		return;
	reader = reader_of(must_write(&startup.file));
	startup.search = read_text(&reader);
	if (!spawn_request_read(&startup.request, reader.rest, &error) ||
	    startup.request.rank_count != this_agent.job.layout.rank_count)
		agent_cannot("", "read the request of its spawn (%s)", error.text);
	assign_apps(&this_agent.job.layout, &startup.request);
	pmi_take_preput(startup.request.apps[0].env);
	PMIX_LOAD_PROCID(&this_agent.parent, startup.request.parent_nspace,
			 startup.request.parent_rank);
}

/* Only the applications with a rank here. */
static enum spawn_fault check_apps(struct dconn_error *error)
{
	const struct rank_list local = job_local_ranks(&this_agent.job);
	enum spawn_fault fault = SPAWN_FINE;
	char found[PATH_MAX];

	for (uint32_t i = 0, last = UINT32_MAX; i < local.count && fault == SPAWN_FINE; i++) {
		const uint32_t app = this_agent.job.layout.app_of[local.ranks[i]];

		if (app != last)
			fault = spawn_app_locate(&startup.request.apps[app], startup.search, found,
						 error);
		last = app;
	}
	if (fault != SPAWN_FINE)
		text_append(error->text, sizeof(error->text), " on %s", job_host(&this_agent.job));
	return fault;
}

static void report_ready(void)
{
	const struct job *job = &this_agent.job;
	struct dconn_error error = { "" };
	struct writer body = { 0 };

	write_u32(&body, check_apps(&error));
	write_text(&body, error.text);
	write_u32(&body, job->layout.node_count);
	if (job->auth.node == 0)
		step_info_write(job->nspace, job->step_name, &job->layout, &body);
	ask_root(TOPIC_READY, &body, NULL);
}

void startup_await_release(void)
{
	char *path = must(text_create("%s/" SPAWN_FILE, this_agent.job.server_dir));
	const int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR);

	if (fd < 0 || !write_all(fd, must_write(&startup.file)))
		agent_cannot("Is SlurmdSpoolDir full?", "write %s (%s)", path, strerror(errno));
	if (!startup.called_off)
		report_ready();
	if (startup.called_off && ftruncate(fd, 0) != 0)
		agent_cannot("", "empty %s (%s)", path, strerror(errno));
	close(fd);
	free(path);
	spawn_request_free(&startup.request);
	writer_free(&startup.file);
}
