#include "agent/fetch.h"

#include <pthread.h>

#include "agent/agent.h"
#include "agent/directives.h"
#include "agent/mesh.h"
#include "agent/waits.h"

struct fetch {
	TAILQ_ENTRY(fetch) by_age;
	struct wait wait; /* its id names the fetch */
	struct rank_run rank;
	struct rank_set ranks; /* of that one */
	pmix_modex_cbfunc_t done;
	void *context;
};

/* A fetch, as the node that serves it or a timer knows it. */
struct fetch_name {
	dconn_node node;
	uint32_t id;
};

static struct {
	pthread_mutex_t lock;
	TAILQ_HEAD(, fetch) pending;
} fetches = { PTHREAD_MUTEX_INITIALIZER, TAILQ_HEAD_INITIALIZER(fetches.pending) };

static struct fetch_name *name_fetch(dconn_node node, uint32_t id)
{
	struct fetch_name *name = must(malloc(sizeof(*name)));

	*name = (struct fetch_name){ node, id };
	return name;
}

/* The answer, the time limit and the head may race. The first finds the fetch. */
static void finish(uint32_t id, pmix_status_t status, struct bytes data)
{
	struct fetch *fetch;
	char *copy = NULL;

	pthread_mutex_lock(&fetches.lock);
	TAILQ_FOREACH(fetch, &fetches.pending, by_age)
		if (fetch->wait.name.id == id)
			break;
	if (fetch)
		TAILQ_REMOVE(&fetches.pending, fetch, by_age);
	pthread_mutex_unlock(&fetches.lock);
	if (!fetch)
		return;
	wait_end(&fetch->wait);
	if (data.size)
		copy = memcpy(must(malloc(data.size)), data.data, data.size);
	else if (status == PMIX_SUCCESS) /* with no data, libpmix would look for the job's own */
		status = PMIX_ERR_NOT_FOUND;
	fetch->done(status, copy, data.size, fetch->context, free, copy);
	free(fetch);
}

/* libpmix's thread, once the rank has committed. */
static void on_served(pmix_status_t status, char *data, size_t size, void *context)
{
	struct fetch_name *name = context;
	struct writer answer = { 0 };

	if (name->node == agent.job.pass.node) {
		finish(name->id, status, (struct bytes){ (const uint8_t *)data, size });
	} else {
		write_u8(&answer, MESH_FETCHED);
		write_u32(&answer, name->id);
		write_u32(&answer, (uint32_t)status);
		write_raw(&answer, data, size);
		mesh_send(name->node, &answer);
	}
	free(name);
}

static void serve(dconn_node from, uint32_t id, uint32_t rank)
{
	struct fetch_name *name = name_fetch(from, id);
	pmix_status_t status;
	pmix_proc_t proc;

	PMIX_LOAD_PROCID(&proc, agent.job.nspace, rank);
	status = PMIx_server_dmodex_request(&proc, on_served, name);
	if (status != PMIX_SUCCESS)
		on_served(status, NULL, 0, name);
}

void fetch_on_request(dconn_node from, struct reader *request)
{
	uint32_t id = read_u32(request);
	uint32_t rank = read_below(request, agent.job.layout.rank_count);

	if (reader_done(request) && agent.job.layout.node_of[rank] == agent.job.pass.node)
		serve(from, id, rank);
}

void fetch_on_answer(struct reader *answer)
{
	uint32_t id = read_u32(answer);
	pmix_status_t status = (pmix_status_t)read_u32(answer);

	if (!answer->failed)
		finish(id, status, answer->rest);
}

void fetch_on_rank_gone(uint32_t id)
{
	finish(id, PMIX_ERR_NOT_FOUND, (struct bytes){ 0 });
}

static void on_timeout(void *argument)
{
	struct fetch_name *name = argument;

	finish(name->id, PMIX_ERR_TIMEOUT, (struct bytes){ 0 });
	free(name);
}

/* Returns the id: once the fetch is listed, another thread may end it. */
static uint32_t begin(uint32_t rank, pmix_modex_cbfunc_t done, void *context)
{
	struct fetch *fetch = must(malloc(sizeof(*fetch)));
	uint32_t id;

	*fetch = (struct fetch){ .wait = { .name.is_fetch = true, .ranks = &fetch->ranks },
				 .rank = { rank, rank + 1 },
				 .ranks = { &fetch->rank, 1 },
				 .done = done,
				 .context = context };
	pthread_mutex_lock(&fetches.lock);
	wait_begin(&fetch->wait);
	id = fetch->wait.name.id;
	TAILQ_INSERT_TAIL(&fetches.pending, fetch, by_age);
	pthread_mutex_unlock(&fetches.lock);
	return id;
}

pmix_status_t fetch_upcall(const pmix_proc_t *proc, const pmix_info_t info[], size_t info_count,
			   pmix_modex_cbfunc_t done, void *context)
{
	unsigned timeout_ms = directives_of(info, info_count).timeout_ms;
	struct writer request = { 0 };
	dconn_node node;
	uint32_t id;

	if (strcmp(proc->nspace, agent.job.nspace) != 0 ||
	    proc->rank >= agent.job.layout.rank_count)
		return PMIX_ERR_NOT_FOUND;
	node = agent.job.layout.node_of[proc->rank];
	id = begin(proc->rank, done, context);
	if (timeout_ms)
		agent_post(on_timeout, name_fetch(node, id), timeout_ms);
	/* libpmix takes a local rank that has disconnected for a remote one. */
	if (node == agent.job.pass.node) {
		serve(node, id, proc->rank);
		return PMIX_SUCCESS;
	}
	write_u8(&request, MESH_FETCH);
	write_u32(&request, id);
	write_u32(&request, proc->rank);
	mesh_send(node, &request);
	return PMIX_SUCCESS;
}
