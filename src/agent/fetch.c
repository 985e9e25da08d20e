#include "agent/fetch.h"

#include <pthread.h>

#include "agent/agent.h"
#include "agent/directives.h"
#include "agent/group_data.h"
#include "agent/kin.h"
#include "agent/losses.h"
#include "agent/mesh.h"
#include "agent/post.h"
#include "agent/ranks.h"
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
	uint32_t step; /* POST_OWN_STEP, unless it came by post */
	dconn_node node;
	uint32_t id;
};

/* From another step. The post keeps its time, and sees to a node that goes. */
struct far_fetch {
	pmix_modex_cbfunc_t done;
	void *context;
};

/* A request that libpmix holds until its rank commits. */
struct request {
	LIST_ENTRY(request) held;
	struct fetch_name name;
	uint32_t rank;
};

static struct {
	pthread_mutex_t lock;
	TAILQ_HEAD(, fetch) pending;
	LIST_HEAD(, request) held;
} fetches = { .lock = PTHREAD_MUTEX_INITIALIZER,
	      .pending = TAILQ_HEAD_INITIALIZER(fetches.pending) };

static struct fetch_name own_fetch(dconn_node node, uint32_t id)
{
	return (struct fetch_name){ POST_OWN_STEP, node, id };
}

static struct fetch_name *copy_name(struct fetch_name name)
{
	return memcpy(must(malloc(sizeof(name))), &name, sizeof(name));
}

static void hand_over(pmix_modex_cbfunc_t done, void *context, pmix_status_t status,
		      struct bytes data)
{
	char *copy = NULL;

	if (data.size)
		copy = memcpy(must(malloc(data.size)), data.data, data.size);
	else if (status == PMIX_SUCCESS) /* with no data, libpmix would look for the job's own */
		status = PMIX_ERR_NOT_FOUND;
	done(status, copy, data.size, context, free, copy);
}

/*
 * The answer, the time limit and the head may race. The first finds the fetch. A rank whose node
 * has finished may have left its data here, with a group's construct.
 */
static void finish(uint32_t id, pmix_status_t status, struct bytes data)
{
	struct writer left = { 0 };
	struct fetch *fetch;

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
	if (status == PMIX_ERR_NOT_FOUND && group_data_committed(fetch->rank.first, &left))
		hand_over(fetch->done, fetch->context, PMIX_SUCCESS, must_write(&left));
	else
		hand_over(fetch->done, fetch->context, status, data);
	writer_free(&left);
	free(fetch);
}

static void answer(struct fetch_name name, pmix_status_t status, struct bytes data)
{
	struct writer message = { 0 };

	if (name.step != POST_OWN_STEP) {
		write_u32(&message, (uint32_t)status);
		write_raw(&message, data.data, data.size);
		post_reply((struct sender){ { name.step, name.node }, name.id }, POST_OK, &message);
		return;
	}
	if (name.node == agent.job.pass.node) {
		finish(name.id, status, data);
		return;
	}
	write_u8(&message, MESH_FETCHED);
	write_u32(&message, name.id);
	write_u32(&message, (uint32_t)status);
	write_raw(&message, data.data, data.size);
	mesh_send(name.node, &message);
}

/* libpmix's thread, once the rank has committed. */
static void on_served(pmix_status_t status, char *data, size_t size, void *context)
{
	struct request *request = context;

	pthread_mutex_lock(&fetches.lock);
	LIST_REMOVE(request, held);
	pthread_mutex_unlock(&fetches.lock);
	answer(request->name, status, (struct bytes){ (const uint8_t *)data, size });
	free(request);
}

static void refuse_if_held(pmix_status_t unused, void *context)
{
	struct fetch_name *name = context;
	const struct request *request;

	pthread_mutex_lock(&fetches.lock);
	LIST_FOREACH(request, &fetches.held, held)
		if (memcmp(&request->name, name, sizeof(*name)) == 0)
			break;
	pthread_mutex_unlock(&fetches.lock);
	if (request)
		answer(*name, PMIX_ERR_NOT_FOUND, (struct bytes){ 0 });
	free(name);
}

/*
 * Only libpmix knows whether the rank committed. Its thread works in order, so a request that it
 * still holds after a later call, one that does nothing, is one that it cannot serve.
 */
static void refuse_if_unserved(struct fetch_name name)
{
	static const pmix_proc_t nobody = { "dconn.nobody", 0 };

	PMIx_server_deregister_client(&nobody, refuse_if_held, copy_name(name));
}

static void serve(struct fetch_name name, uint32_t rank)
{
	struct request *request = must(malloc(sizeof(*request)));
	pmix_status_t status;
	pmix_proc_t proc;

	*request = (struct request){ .name = name, .rank = rank };
	PMIX_LOAD_PROCID(&proc, agent.job.nspace, rank);
	pthread_mutex_lock(&fetches.lock);
	LIST_INSERT_HEAD(&fetches.held, request, held);
	status = PMIx_server_dmodex_request(&proc, on_served, request);
	pthread_mutex_unlock(&fetches.lock);
	if (status != PMIX_SUCCESS)
		on_served(status, NULL, 0, request);
	else if (ranks_has_finished(rank))
		refuse_if_unserved(name);
}

void fetch_on_local_end(uint32_t rank)
{
	const struct request *request;

	if (!ranks_has_finished(rank)) /* else it is the head's to judge */
		return;
	pthread_mutex_lock(&fetches.lock);
	LIST_FOREACH(request, &fetches.held, held)
		if (request->rank == rank)
			refuse_if_unserved(request->name);
	pthread_mutex_unlock(&fetches.lock);
}

void fetch_on_request(dconn_node from, struct reader *request)
{
	uint32_t id = read_u32(request);
	uint32_t rank = read_below(request, agent.job.layout.rank_count);

	if (reader_done(request) && agent.job.layout.node_of[rank] == agent.job.pass.node)
		serve(own_fetch(from, id), rank);
}

void fetch_on_post(struct sender from, struct reader *body)
{
	uint32_t rank = read_below(body, agent.job.layout.rank_count);

	if (reader_done(body) && agent.job.layout.node_of[rank] == agent.job.pass.node)
		serve((struct fetch_name){ from.address.step, from.address.node, from.id }, rank);
	else
		post_reply(from, POST_MALFORMED, NULL);
}

void fetch_on_answer(struct reader *message)
{
	uint32_t id = read_u32(message);
	pmix_status_t status = (pmix_status_t)read_u32(message);

	if (!message->failed)
		finish(id, status, message->rest);
}

void fetch_on_rank_gone(uint32_t id)
{
	finish(id, PMIX_ERR_NOT_FOUND, (struct bytes){ 0 });
}

static bool find_doomed(uint32_t *id)
{
	const struct fetch *fetch;

	pthread_mutex_lock(&fetches.lock);
	TAILQ_FOREACH(fetch, &fetches.pending, by_age)
		if (losses_include(fetch->rank.first))
			break;
	if (fetch)
		*id = fetch->wait.name.id;
	pthread_mutex_unlock(&fetches.lock);
	return fetch != NULL;
}

void fetch_on_losses(void)
{
	uint32_t id;

	while (find_doomed(&id))
		finish(id, LOSS_STATUS, (struct bytes){ 0 });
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
	if (agent.job.layout.node_of[rank] != agent.job.pass.node)
		fetch->wait.node = &agent.job.layout.node_of[rank];
	pthread_mutex_lock(&fetches.lock);
	wait_begin(&fetch->wait);
	id = fetch->wait.name.id;
	TAILQ_INSERT_TAIL(&fetches.pending, fetch, by_age);
	pthread_mutex_unlock(&fetches.lock);
	return id;
}

/* The data of a step that has ended is gone with it. */
static void on_far_answer(void *context, enum post_status status, struct reader *body)
{
	struct far_fetch *fetch = context;
	pmix_status_t result = (pmix_status_t)read_u32(body);

	if (status != POST_OK)
		result = post_status_to_pmix(status == POST_UNREACHABLE ? POST_NOT_FOUND : status);
	hand_over(fetch->done, fetch->context, result, body->rest);
	free(fetch);
}

static pmix_status_t fetch_far(const pmix_proc_t *proc, unsigned timeout_ms,
			       struct far_fetch wanted)
{
	const struct kin *kin = kin_find(proc->nspace);
	struct writer request = { 0 };
	struct far_fetch *fetch;

	if (!kin || proc->rank >= kin->card.layout.rank_count)
		return PMIX_ERR_NOT_FOUND;
	fetch = must(malloc(sizeof(*fetch)));
	*fetch = wanted;
	write_u32(&request, proc->rank);
	post_ask((struct address){ kin->step, kin->card.layout.node_of[proc->rank] }, POST_FETCH,
		 &request, timeout_ms, on_far_answer, fetch);
	return PMIX_SUCCESS;
}

pmix_status_t fetch_upcall(const pmix_proc_t *proc, const pmix_info_t info[], size_t info_count,
			   pmix_modex_cbfunc_t done, void *context)
{
	unsigned timeout_ms = directives_of_exchange(info, info_count).timeout_ms;
	struct writer request = { 0 };
	dconn_node node;
	uint32_t id;

	if (strcmp(proc->nspace, agent.job.nspace) != 0)
		return fetch_far(proc, timeout_ms, (struct far_fetch){ done, context });
	if (proc->rank >= agent.job.layout.rank_count)
		return PMIX_ERR_NOT_FOUND;
	node = agent.job.layout.node_of[proc->rank];
	id = begin(proc->rank, done, context);
	if (losses_include(proc->rank)) {
		finish(id, LOSS_STATUS, (struct bytes){ 0 });
		return PMIX_SUCCESS;
	}
	if (timeout_ms)
		agent_post(on_timeout, copy_name(own_fetch(node, id)), timeout_ms);
	/* libpmix takes a local rank that has disconnected for a remote one. */
	if (node == agent.job.pass.node) {
		serve(own_fetch(node, id), proc->rank);
		return PMIX_SUCCESS;
	}
	write_u8(&request, MESH_FETCH);
	write_u32(&request, id);
	write_u32(&request, proc->rank);
	mesh_send(node, &request);
	return PMIX_SUCCESS;
}
