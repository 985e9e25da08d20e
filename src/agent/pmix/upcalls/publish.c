#include "agent/pmix/upcalls/publish.h"

#include <pmix.h>
#include <sys/queue.h>

#include "agent/codec/directives.h"
#include "agent/codec/entries.h"
#include "agent/codec/packing.h"
#include "agent/core/waits.h"
#include "agent/local/process.h"
#include "agent/local/programs.h"
#include "agent/pmix/compat/shift.h"
#include "agent/pmix/flow/open_calls.h"
#include "util/text.h"

/* A call that awaits its reply. One of the three functions is set. */
struct pending {
	pmix_op_cbfunc_t done;
	pmix_lookup_cbfunc_t found;
	publish_done_fn *text_done;
	void *context;
	pmix_status_t status;
	pmix_pdata_t *names;
	size_t count;
	size_t size; /* of the request */
};

/* A client whose end the head must hear of: it has names that end with it, or may be waiting. */
struct publisher {
	LIST_ENTRY(publisher) on_node;
	pmix_proc_t proc;
};

static LIST_HEAD(, publisher) publishers; /* libpmix's thread */

static const char *const directive_keys[] = {
	PMIX_RANGE, PMIX_PERSISTENCE, PMIX_WAIT, PMIX_TIMEOUT, PMIX_USERID, PMIX_GRPID, NULL,
};

static struct name_call call_by(const char *nspace, uint32_t rank, enum name_verb verb)
{
	return (struct name_call){
		.verb = verb,
		.caller = { .nspace = nspace, .rank = rank, .host = job_host(&this_agent.job) },
		.range = NAME_RANGE_JOB,
		.life = NAME_WITH_STEP,
	};
}

static struct publisher *find_publisher(const pmix_proc_t *proc)
{
	struct publisher *publisher;

	LIST_FOREACH(publisher, &publishers, on_node)
		if (publisher->proc.rank == proc->rank &&
		    strcmp(publisher->proc.nspace, proc->nspace) == 0)
			break;
	return publisher;
}

static void add_publisher(const pmix_proc_t *proc)
{
	if (!find_publisher(proc)) {
		struct publisher *publisher = NEW(struct publisher, .proc = *proc);

		LIST_INSERT_HEAD(&publishers, publisher, on_node);
	}
}

void publish_on_client_gone(const pmix_proc_t *client)
{
	const struct name_call call = call_by(client->nspace, client->rank, NAME_CALLER_GONE);
	struct publisher *publisher = find_publisher(client);
	struct writer body = { 0 };

	if (!publisher)
		return;
	LIST_REMOVE(publisher, on_node);
	free(publisher);
	name_call_write(&call, &body);
	rpc_notify(&this_agent.rpc, ROOT_HEAD, TOPIC_PUBLISH, &body);
}

static void free_pending(struct pending *pending)
{
	for (size_t i = 0; i < pending->count; i++)
		PMIX_VALUE_DESTRUCT(&pending->names[i].value);
	free(pending->names);
	free(pending);
}

static pmix_status_t read_names(struct pending *pending, struct reader *body)
{
	pmix_status_t status = PMIX_SUCCESS;
	struct reader rehearsal = *body;
	struct name_found found;
	size_t count = 0;

	while (name_found_next(&rehearsal, &found))
		count++;
	if (!count)
		return status;
	pending->names = must(calloc(count, sizeof(*pending->names)));
	while (status == PMIX_SUCCESS && name_found_next(body, &found)) {
		pmix_pdata_t *name = &pending->names[pending->count++];

		PMIX_LOAD_PROCID(&name->proc, found.nspace, found.rank);
		PMIX_LOAD_KEY(name->key, found.item.key);
		status = packing_read(found.item.value, &name->value, 1, PMIX_VALUE);
	}
	return status;
}

static void answer_client(pmix_status_t unused, void *context)
{
	struct pending *pending = context;

	if (pending->found)
		pending->found(pending->status, pending->names, pending->count, pending->context);
	else
		pending->done(pending->status, pending->context);
	free_pending(pending);
}

/* A value that is no string cannot be told to PMI. */
static void answer_in_text(void *context)
{
	struct pending *pending = context;
	const pmix_value_t *value = pending->count ? &pending->names[0].value : NULL;
	const char *text = value && value->type == PMIX_STRING ? value->data.string : NULL;

	pending->text_done(pending->context, value && !text ? PMIX_ERR_NOT_FOUND : pending->status,
			   text);
	free_pending(pending);
}

static void conclude(struct pending *pending, pmix_status_t status)
{
	pending->status = status;
	if (pending->text_done)
		agent_post(&this_agent, answer_in_text, pending, 0);
	else
		shift_to_pmix(answer_client, pending);
}

static void on_reply(void *pending, enum rpc_status status, struct reader *body)
{
	conclude(pending, status == RPC_OK ? read_names(pending, body) : pmix_status_of(status));
}

static void on_counted_reply(void *context, enum rpc_status status, struct reader *body)
{
	const struct pending *pending = context;

	open_calls_release(pending->size);
	on_reply(context, status, body);
}

/* Takes the items. Always answers, and never before it returns. */
static void ask(struct name_call call, struct writer *items, struct pending reply_to)
{
	struct pending *pending = must_copy(&reply_to, sizeof(reply_to));
	struct writer body = { 0 };

	call.items = must_write(items);
	pending->size = call.items.size;
	/* A lookup that waits is not counted, or many of them could keep out the name they need. */
	if (call.items.size > MAX_PUBLISHED ||
	    (!call.awaited && !open_calls_admit(pending->size))) {
		conclude(pending, PMIX_ERR_OUT_OF_RESOURCE);
	} else {
		name_call_write(&call, &body);
		waits_call_root(&this_agent, NULL, 0, TOPIC_PUBLISH, &body,
				call.awaited ? limit_after_head(call.timeout_ms) : call.timeout_ms,
				call.awaited ? on_reply : on_counted_reply, pending);
	}
	writer_free(items);
}

/* Nothing wider than the job exists, which will do unless more is required. */
static pmix_status_t read_range(const pmix_info_t *range, struct name_call *call)
{
	if (range->value.type != PMIX_DATA_RANGE && range->value.type != PMIX_UINT8)
		return PMIX_ERR_BAD_PARAM;
	switch (range->value.data.range) {
	case PMIX_RANGE_PROC_LOCAL:
		call->range = NAME_RANGE_PROCESS;
		return PMIX_SUCCESS;
	case PMIX_RANGE_LOCAL:
		call->range = NAME_RANGE_HOST;
		return PMIX_SUCCESS;
	case PMIX_RANGE_NAMESPACE:
		call->range = NAME_RANGE_STEP;
		return PMIX_SUCCESS;
	case PMIX_RANGE_UNDEF:
	case PMIX_RANGE_SESSION:
		return PMIX_SUCCESS;
	case PMIX_RANGE_GLOBAL:
		return range->flags & PMIX_INFO_REQD ? PMIX_ERR_NOT_SUPPORTED : PMIX_SUCCESS;
	default: /* Open MPI 5.0.7 never sets the range of its MPI_Lookup_name */
		return call->verb == NAME_LOOKUP && !(range->flags & PMIX_INFO_REQD)
			       ? PMIX_SUCCESS
			       : PMIX_ERR_NOT_SUPPORTED;
	}
}

static pmix_status_t read_life(const pmix_info_t *life, struct name_call *call)
{
	static const enum name_life lives[] = {
		[PMIX_PERSIST_FIRST_READ] = NAME_UNTIL_READ,
		[PMIX_PERSIST_PROC] = NAME_WITH_PROCESS,
		[PMIX_PERSIST_APP] = NAME_WITH_STEP,
		[PMIX_PERSIST_SESSION] = NAME_WITH_FAMILY,
		[PMIX_PERSIST_INDEF] = NAME_WITH_FAMILY,
	};

	if ((life->value.type != PMIX_PERSIST && life->value.type != PMIX_UINT8) ||
	    life->value.data.persist >= COUNT_OF(lives))
		return PMIX_ERR_BAD_PARAM;
	call->life = lives[life->value.data.persist];
	return PMIX_SUCCESS;
}

static pmix_status_t read_directives(const pmix_info_t *info, size_t count, struct name_call *call)
{
	const pmix_info_t *range = directive_find(info, count, PMIX_RANGE);
	const pmix_info_t *life = directive_find(info, count, PMIX_PERSISTENCE);
	pmix_status_t status = range ? read_range(range, call) : PMIX_SUCCESS;

	call->timeout_ms = directives_of(info, count).timeout_ms;
	return status == PMIX_SUCCESS && life ? read_life(life, call) : status;
}

/* Data and directives share one list. The standard keeps this prefix for its own keys. */
static bool is_directive(const pmix_info_t *info)
{
	return text_begins_with(info->key, "pmix.");
}

static pmix_status_t write_name(struct writer *items, const char *key, const pmix_value_t *value)
{
	write_text(items, key);
	return packing_write(items, value, 1, PMIX_VALUE);
}

static pmix_status_t write_names(struct writer *items, const pmix_info_t *info, size_t count)
{
	pmix_status_t status = PMIX_SUCCESS;

	for (size_t i = 0; i < count && status == PMIX_SUCCESS; i++) {
		if (!is_directive(&info[i]))
			status = write_name(items, info[i].key, &info[i].value);
		else if (directives_refused(&info[i], 1, directive_keys))
			status = PMIX_ERR_NOT_SUPPORTED;
	}
	return status == PMIX_SUCCESS && !items->buffer ? PMIX_ERR_BAD_PARAM : status;
}

pmix_status_t publish_upcall(const pmix_proc_t *caller, const pmix_info_t info[], size_t info_count,
			     pmix_op_cbfunc_t done, void *context)
{
	struct name_call call = call_by(caller->nspace, caller->rank, NAME_PUBLISH);
	pmix_status_t status = read_directives(info, info_count, &call);
	struct writer items = { 0 };

	if (status == PMIX_SUCCESS)
		status = write_names(&items, info, info_count);
	if (status != PMIX_SUCCESS) {
		writer_free(&items);
		return status;
	}
	if (call.life == NAME_WITH_STEP && programs_have_run()) /* each is an application */
		call.life = NAME_WITH_PROCESS;
	if (call.life == NAME_WITH_PROCESS)
		add_publisher(caller);
	ask(call, &items, (struct pending){ .done = done, .context = context });
	return PMIX_SUCCESS;
}

static uint32_t write_keys(struct writer *items, char *const *keys)
{
	uint32_t count = 0;

	for (; keys && keys[count]; count++)
		name_item_write((struct name_item){ .key = keys[count] }, items);
	return count;
}

/* The standard makes it a count, with 0 for all. Open MPI gives a flag. */
static uint32_t awaited_of(const pmix_info_t *info, size_t count, uint32_t key_count)
{
	const pmix_info_t *wait = directive_find(info, count, PMIX_WAIT);
	long long awaited = directive_integer(info, count, PMIX_WAIT);

	if (!wait || (wait->value.type == PMIX_BOOL && !wait->value.data.flag))
		return 0;
	return awaited > 0 && awaited < key_count ? (uint32_t)awaited : key_count;
}

static pmix_status_t read_all_as_directives(const pmix_info_t *info, size_t count,
					    struct name_call *call)
{
	return directives_refused(info, count, directive_keys) ? PMIX_ERR_NOT_SUPPORTED
							       : read_directives(info, count, call);
}

pmix_status_t lookup_upcall(const pmix_proc_t *caller, char **keys, const pmix_info_t info[],
			    size_t info_count, pmix_lookup_cbfunc_t done, void *context)
{
	struct name_call call = call_by(caller->nspace, caller->rank, NAME_LOOKUP);
	pmix_status_t status = read_all_as_directives(info, info_count, &call);
	struct writer items = { 0 };

	if (status != PMIX_SUCCESS)
		return status;
	call.awaited = awaited_of(info, info_count, write_keys(&items, keys));
	if (call.awaited)
		add_publisher(caller);
	ask(call, &items, (struct pending){ .found = done, .context = context });
	return PMIX_SUCCESS;
}

pmix_status_t unpublish_upcall(const pmix_proc_t *caller, char **keys, const pmix_info_t info[],
			       size_t info_count, pmix_op_cbfunc_t done, void *context)
{
	struct name_call call = call_by(caller->nspace, caller->rank, NAME_UNPUBLISH);
	pmix_status_t status = read_all_as_directives(info, info_count, &call);
	struct writer items = { 0 };

	if (status != PMIX_SUCCESS)
		return status;
	write_keys(&items, keys);
	ask(call, &items, (struct pending){ .done = done, .context = context });
	return PMIX_SUCCESS;
}

void publish_in_text(enum name_verb verb, uint32_t rank, const char *name, const char *text,
		     publish_done_fn *done, void *context)
{
	const pmix_value_t value = { PMIX_STRING, .data.string = (char *)text };
	struct writer items = { 0 };

	if (verb == NAME_PUBLISH)
		entries_add(&items, name, &value);
	else
		name_item_write((struct name_item){ .key = name }, &items);
	ask(call_by(this_agent.job.nspace, rank, verb), &items,
	    (struct pending){ .text_done = done, .context = context });
}
