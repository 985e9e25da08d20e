#include "agent/pmix/upcalls/notify.h"

#include <pmix.h>

#include "agent/codec/directives.h"
#include "agent/codec/packing.h"
#include "agent/core/report.h"
#include "agent/local/process.h"
#include "agent/local/programs.h"
#include "agent/pmix/compat/default_handler.h"
#include "agent/pmix/compat/event_cache.h"
#include "agent/pmix/compat/shift.h"
#include "agent/pmix/flow/spool.h"
#include "agent/pmix/flow/window.h"
#include "agent/pmix/requests/group_table.h"
#include "util/clock.h"

/* The head holds a copy for each node. */
#define MAX_EVENT_MIB 4
/* Of all those copies, when a node ends with events that it has not been able to send. */
#define MOST_LAST_BYTES (UINT64_C(2) << 30)
/* A tool sends each event that it gets back to its server, which drops those with this key. */
#define SEEN_BY_SERVER "pmix.srvr.internal.notify"

struct event_call {
	pmix_status_t code;
	pmix_proc_t source;
	pmix_data_range_t range;
	struct info_array info;
	size_t size;          /* when packed */
	struct caller caller; /* to answer, unless its tag is 0 */
	pmix_status_t status; /* of sending it to the other nodes */
};

struct flush {
	void (*done)(void *context);
	void *context;
	uint64_t deadline_ms;
	bool is_final;
};

static void add_flag(struct info_array *info, const char *key)
{
	pmix_info_t *flag = (pmix_info_t *)directive_find(info->items, info->count, key);

	if (flag) {
		PMIX_INFO_DESTRUCT(flag);
	} else {
		info->items = must(realloc(info->items, (info->count + 1) * sizeof(*flag)));
		flag = &info->items[info->count++];
	}
	*flag = (pmix_info_t){ .value = { PMIX_BOOL, .data.flag = true } };
	PMIX_LOAD_KEY(flag->key, key);
}

static void finish(pmix_status_t status, void *context)
{
	struct event_call *event = context;

	if (event->caller.tag)
		connection_reply_status(&event->caller,
					status == PMIX_SUCCESS ? event->status : status);
	info_array_release(&event->info);
	free(event);
}

/* Takes the event, which libpmix reads until it calls back. Any thread. */
static void deliver_here(struct event_call *event)
{
	pmix_status_t status;

	group_table_on_event(event->code, event->info.items, event->info.count);
	if (!event_cache_admit(event->code, event->info, event->size))
		add_flag(&event->info, PMIX_EVENT_DO_NOT_CACHE);
	default_handler_on_event(event->code, &event->source, event->info);
	status = PMIx_Notify_event(event->code, &event->source, event->range, event->info.items,
				   event->info.count, finish, event);
	if (status != PMIX_SUCCESS)
		finish(status, event);
}

void notify_of_abort(const pmix_proc_t *source)
{
	struct event_call *event =
		NEW(struct event_call, ABORT_STATUS, *source, .range = PMIX_RANGE_LOCAL);

	add_flag(&event->info, SEEN_BY_SERVER);
	add_flag(&event->info, PMIX_EVENT_DO_NOT_CACHE); /* a later program is not connected */
	deliver_here(event);
}

static enum reach reach_of(const struct event_call *event)
{
	switch (event->range) {
	case PMIX_RANGE_NAMESPACE: /* a tool's has no other node */
		return this_agent.job.layout.node_count > 1 &&
				       strcmp(event->source.nspace, this_agent.job.nspace) == 0
			       ? REACH_STEP
			       : REACH_NODE;
	case PMIX_RANGE_UNDEF:
	case PMIX_RANGE_SESSION:
	case PMIX_RANGE_GLOBAL:
	case PMIX_RANGE_CUSTOM: /* each node's libpmix picks out the targets */
		return REACH_FAMILY;
	default:
		return REACH_NODE;
	}
}

/* Sets the event's size too. */
static pmix_status_t send_to_others(struct event_call *event)
{
	const struct rpc_address to =
		reach_of(event) == REACH_STEP ? OWN_AGENT(RPC_ALL) : EVERY_AGENT;
	struct writer body = { 0 };
	pmix_status_t status;

	write_text(&body, this_agent.job.nspace);
	write_u32(&body, (uint32_t)event->code);
	write_text(&body, event->source.nspace);
	write_u32(&body, event->source.rank);
	write_u8(&body, event->range);
	write_u32(&body, (uint32_t)event->info.count);
	status = packing_write(&body, event->info.items, event->info.count, PMIX_INFO);
	event->size = must_write(&body).size;
	if (status == PMIX_SUCCESS && event->size > (size_t)MAX_EVENT_MIB << 20)
		status = PMIX_ERR_OUT_OF_RESOURCE;
	if (status == PMIX_SUCCESS) {
		rpc_notify(&this_agent.rpc, to, TOPIC_NOTIFY, &body);
		return status;
	}
	writer_free(&body);
	report_warning(&this_agent,
		       "event %d of rank %u reaches no node but %s (%s). Is it larger than %d MiB?",
		       event->code, event->source.rank, job_host(&this_agent.job),
		       PMIx_Error_string(status), MAX_EVENT_MIB);
	return status;
}

static window_reply_fn send_spooled;

/* Takes the event. */
static void send_event(struct event_call *event)
{
	const enum reach reach = reach_of(event);
	size_t size;

	add_flag(&event->info, SEEN_BY_SERVER);
	if (reach != REACH_NODE)
		event->status = send_to_others(event);
	if (program_is_apart(event->caller.pid)) /* or a later program would get it */
		add_flag(&event->info, PMIX_EVENT_DO_NOT_CACHE);
	size = event->size;
	deliver_here(event);
	window_add(size, reach, send_spooled);
}

/* NULL if it cannot be parsed. */
static struct event_call *read_request(const struct caller *caller, struct bytes body)
{
	struct message message = { reader_of(body), caller->client.encoding };
	struct event_call *event = NEW(struct event_call, .size = body.size, .caller = *caller);

	PMIX_LOAD_PROCID(&event->source, this_agent.job.nspace, caller->client.rank);
	event->code = message_read_status(&message);
	event->range = message_read_range(&message);
	event->info = message_read_info(&message);
	if (!message.reader.failed)
		return event;
	info_array_release(&event->info);
	free(event);
	return NULL;
}

/* A call need not ask for its status, so the user is told too. */
static void warn_of_refusal(pmix_status_t status)
{
	report_warning(&this_agent,
		       "events of %s are refused (%s), since its earlier ones have yet to arrive",
		       job_host(&this_agent.job), PMIx_Error_string(status));
}

static void send_oldest(void)
{
	struct spooled *item = spool_take(); /* it was parsed once before */

	send_event(must(read_request(&item->caller, (struct bytes){ item->body, item->size })));
	free(item);
}

/* Without the head no room will come, so the calls that wait for it fail. */
static void send_spooled(pmix_status_t status)
{
	if (status != PMIX_SUCCESS && spool_count())
		warn_of_refusal(status);
	while (spool_count() && status != PMIX_SUCCESS) {
		struct spooled *item = spool_take();

		connection_reply_status(&item->caller, status);
		free(item);
	}
	while (spool_count() && window_has_room())
		send_oldest();
	if (spool_count())
		window_await();
}

/* Nothing in Slurm listens for events, so one for the resource manager would reach nobody. */
static pmix_status_t check_range(pmix_data_range_t range)
{
	if (range == PMIX_RANGE_RM)
		return PMIX_ERR_NOT_SUPPORTED;
	return range > PMIX_RANGE_PROC_LOCAL ? PMIX_ERR_BAD_PARAM : PMIX_SUCCESS;
}

bool notify_on_request(struct request *request)
{
	struct event_call *event = read_request(request->caller, request->message.reader.rest);

	if (!event)
		return false;
	if (check_range(event->range) != PMIX_SUCCESS) {
		finish(check_range(event->range), event);
	} else if (!spool_count() && window_has_room()) {
		send_event(event);
	} else {
		event->caller.tag = 0;
		finish(PMIX_SUCCESS, event);
		spool_add(request->caller, request->message.reader.rest);
		window_await();
	}
	return true;
}

/* libpmix has served this node. We never call back, which 4.2 would not survive: so none waits. */
pmix_status_t notify_upcall(pmix_status_t code, const pmix_proc_t *source, pmix_data_range_t range,
			    pmix_info_t info[], size_t info_count, pmix_op_cbfunc_t done,
			    void *context)
{
	struct event_call event = { code, *source, range, .info = { info, info_count } };
	pmix_status_t status;

	group_table_on_event(code, info, info_count);
	default_handler_on_event(code, source, event.info);
	if (reach_of(&event) == REACH_NODE)
		return PMIX_OPERATION_SUCCEEDED;
	if (!window_has_room()) {
		window_await();
		warn_of_refusal(PMIX_ERR_OUT_OF_RESOURCE);
		return PMIX_ERR_OUT_OF_RESOURCE;
	}
	status = send_to_others(&event);
	if (status != PMIX_SUCCESS)
		return status;
	window_add(event.size, reach_of(&event), send_spooled);
	return PMIX_OPERATION_SUCCEEDED;
}

/* The sender gets its own message too. libpmix makes no upcall for an event of another source. */
void notify_on_message(struct agent *agent, struct rpc_sender from, struct reader *body)
{
	const bool is_own_step = strcmp(read_text(body), this_agent.job.nspace) == 0;
	const pmix_status_t code = (pmix_status_t)read_u32(body);
	const char *nspace = read_text(body);
	const pmix_rank_t rank = read_u32(body);
	const pmix_data_range_t range = read_u8(body);
	const uint32_t count = read_count(body, 1);
	const struct bytes packed = read_bytes(body);
	struct event_call *event;
	pmix_status_t status;

	if (!reader_done(body) || (is_own_step && from.address.node == this_agent.job.auth.node))
		return;
	event = NEW(struct event_call, code, .range = range, .size = packed.size,
		    .info = { must(calloc((size_t)count + 1, sizeof(pmix_info_t))), count });
	PMIX_LOAD_PROCID(&event->source, nspace, rank);
	status = packing_read(packed, event->info.items, count, PMIX_INFO);
	if (status == PMIX_SUCCESS) {
		deliver_here(event);
		return;
	}
	report_warning(&this_agent, "%s cannot read event %d of rank %u (%s)",
		       job_host(&this_agent.job), code, rank, PMIx_Error_string(status));
	finish(status, event);
}

static void shift_to_flush(void *flush);

static void go_on_flushing(pmix_status_t unused, void *context)
{
	struct flush *flush = context;

	if (spool_count() && clock_ms() < flush->deadline_ms) {
		agent_post(&this_agent, shift_to_flush, flush, LIMIT_FULL_QUEUE_MS);
		return;
	}
	if (spool_size() * this_agent.job.layout.node_count <= MOST_LAST_BYTES)
		while (spool_count())
			send_oldest();
	if (spool_count() && flush->is_final) {
		const struct ending ending = ending_of(
			"Wait for the callback of PMIx_Notify_event.",
			"the tasks on %s have ended with %zu events unsent, which are lost",
			job_host(&this_agent.job), spool_count());

		agent_fault(&this_agent, &ending);
	}
	flush->done(flush->context);
	free(flush);
}

static void shift_to_flush(void *flush)
{
	shift_to_pmix(go_on_flushing, flush);
}

/* The agent is about to end, so at the deadline the head is asked to hold all that is left. */
void notify_flush(void (*done)(void *context), void *context)
{
	go_on_flushing(PMIX_SUCCESS, NEW(struct flush, done, context,
					 .deadline_ms = clock_ms() + LIMIT_LAST_EVENTS_MS));
}

void notify_flush_last(void (*done)(void *context), void *context)
{
	shift_to_flush(NEW(struct flush, done, context, .is_final = true));
}
