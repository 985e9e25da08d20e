#include "agent/spawn/startup.h"

#include <errno.h>
#include <event2/event.h>
#include <fcntl.h>
#include <pmix.h>
#include <unistd.h>

#include "agent/core/agent.h"
#include "agent/core/post.h"
#include "agent/pmi/pmi.h"
#include "job/spawn_request.h"
#include "job/step_info.h"
#include "util/io.h"
#include "util/text.h"

static struct {
	uint32_t step;
	pmix_proc_t parent; /* with no namespace if there is none */
	struct writer file; /* for the tasks */
	const char *search; /* these two point into it */
	struct spawn_request order;
	bool called_off;
} birth;

struct answer {
	bool has_come;
	struct writer *body;
};

static void on_answer(void *context, enum post_status status, struct reader *body)
{
	struct answer *answer = context;

	answer->has_come = true;
	birth.called_off = status != POST_OK;
	if (answer->body)
		write_raw(answer->body, body->rest.data, body->rest.size);
}

static void ask_root(enum post_kind kind, struct writer *body, struct writer *reply)
{
	struct answer answer = { false, reply };

	post_ask(ROOT_HEAD, kind, body, 0, on_answer, &answer);
	while (!answer.has_come)
		event_base_loop(agent.events, EVLOOP_ONCE);
}

static void assign_apps(struct layout *layout, const struct spawn_request *order)
{
	uint32_t rank = 0;

	for (uint32_t app = 0; app < order->app_count; app++)
		for (uint32_t i = 0; i < order->apps[app].size; i++)
			layout->app_of[rank++] = app;
	layout->app_count = order->app_count;
}

void birth_take_order(void)
{
	struct dconn_error error = { "it is for another number of ranks" };
	struct writer reply = { 0 };
	struct reader reader;

	ask_root(POST_ORDER, NULL, &reply);
	reader = reader_of(must_write(&reply));
	birth.step = read_u32(&reader);
	write_raw(&birth.file, reader.rest.data, reader.rest.size);
	writer_free(&reply);
	if (birth.called_off)
		return;
	reader = reader_of(must_write(&birth.file));
	birth.search = read_text(&reader);
	if (!spawn_request_read(&birth.order, reader.rest, &error) ||
	    birth.order.rank_count != agent.job.layout.rank_count)
		agent_cannot("", "take the order of a spawn (%s)", error.text);
	assign_apps(&agent.job.layout, &birth.order);
	pmi_take_preput(birth.order.apps[0].env);
	PMIX_LOAD_PROCID(&birth.parent, birth.order.parent_nspace, birth.order.parent_rank);
}

/* Only the applications with a rank here. */
static enum spawn_fault check_apps(struct dconn_error *error)
{
	const struct rank_list local = job_local_ranks(&agent.job);
	enum spawn_fault fault = SPAWN_FINE;
	char found[PATH_MAX];

	for (uint32_t i = 0, last = UINT32_MAX; i < local.count && fault == SPAWN_FINE; i++) {
		const uint32_t app = agent.job.layout.app_of[local.ranks[i]];

		if (app != last)
			fault = spawn_app_locate(&birth.order.apps[app], birth.search, found,
						 error);
		last = app;
	}
	if (fault != SPAWN_FINE)
		text_append(error->text, sizeof(error->text), " on %s", job_host(&agent.job));
	return fault;
}

static void report_ready(void)
{
	const struct job *job = &agent.job;
	struct dconn_error error = { "" };
	struct writer body = { 0 };

	write_u32(&body, check_apps(&error));
	write_text(&body, error.text);
	write_u32(&body, job->layout.node_count);
	if (job->auth.node == 0)
		step_info_write(job->nspace, job->step_name, &job->layout, &body);
	ask_root(POST_READY, &body, NULL);
}

void birth_await_release(void)
{
	char *path = must(text_create("%s/" SPAWN_FILE, agent.job.server_dir));
	const int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR);

	if (fd < 0 || !write_all(fd, must_write(&birth.file)))
		agent_cannot("Is SlurmdSpoolDir full?", "write %s (%s)", path, strerror(errno));
	if (!birth.called_off)
		report_ready();
	if (birth.called_off && ftruncate(fd, 0) != 0)
		agent_cannot("", "empty %s (%s)", path, strerror(errno));
	close(fd);
	free(path);
	spawn_request_free(&birth.order);
	writer_free(&birth.file);
}

uint32_t birth_own_step(void)
{
	return birth.step;
}

const pmix_proc_t *birth_parent(void)
{
	return birth.parent.nspace[0] ? &birth.parent : NULL;
}
