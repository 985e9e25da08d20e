#include "agent/pmix/upcalls/notify.h"

#include <pmix.h>

#include "agent/codec/packing.h"
#include "agent/core/report.h"
#include "agent/local/process.h"
#include "agent/pmix/requests/group_table.h"

/* The head holds a copy for each node. */
#define MAX_EVENT_MIB 4

/* libpmix reads it until it calls back. */
struct arrival {
	pmix_proc_t source;
	size_t count;
	pmix_info_t info[];
};

static bool find_audience(const pmix_proc_t *source, pmix_data_range_t range,
			  struct rpc_address *to)
{
	switch (range) {
	case PMIX_RANGE_NAMESPACE: /* a tool's has no other node */
		*to = (struct rpc_address){ RPC_OWN_STEP, RPC_ALL };
		return strcmp(source->nspace, this_agent.job.nspace) == 0;
	case PMIX_RANGE_UNDEF:
	case PMIX_RANGE_SESSION:
	case PMIX_RANGE_GLOBAL:
	case PMIX_RANGE_CUSTOM: /* each node's libpmix picks out the targets */
		*to = EVERY_AGENT;
		return true;
	default:
		return false;
	}
}

static pmix_status_t write_info(struct writer *body, const pmix_info_t info[], size_t count)
{
	pmix_status_t status;

	write_u32(body, (uint32_t)count);
	status = packing_write(body, info, count, PMIX_INFO);
	if (status == PMIX_SUCCESS && must_write(body).size > (size_t)MAX_EVENT_MIB << 20)
		return PMIX_ERR_OUT_OF_RESOURCE;
	return status;
}

/* It never calls back, which libpmix 4.2 would not survive. That one also hides our errors. */
pmix_status_t notify_upcall(pmix_status_t code, const pmix_proc_t *source, pmix_data_range_t range,
			    pmix_info_t info[], size_t info_count, pmix_op_cbfunc_t done,
			    void *context)
{
	struct writer body = { 0 };
	pmix_status_t status;
	struct rpc_address to;

	group_table_on_event(code, info, info_count);
	if (!find_audience(source, range, &to))
		return PMIX_OPERATION_SUCCEEDED;
	write_text(&body, this_agent.job.nspace);
	write_u32(&body, (uint32_t)code);
	write_text(&body, source->nspace);
	write_u32(&body, source->rank);
	write_u8(&body, range);
	status = write_info(&body, info, info_count);
	if (status == PMIX_SUCCESS) {
		rpc_notify(&this_agent.rpc, to, TOPIC_NOTIFY, &body);
		return PMIX_OPERATION_SUCCEEDED;
	}
	writer_free(&body);
	report_warning(&this_agent,
		       "event %d of rank %u reaches no node but %s (%s). Is it larger than %d MiB?",
		       code, source->rank, job_host(&this_agent.job), PMIx_Error_string(status),
		       MAX_EVENT_MIB);
	return status;
}

static void free_arrival(pmix_status_t status, void *context)
{
	struct arrival *arrival = context;

	for (size_t i = 0; i < arrival->count; i++)
		PMIX_INFO_DESTRUCT(&arrival->info[i]);
	free(arrival);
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
	struct arrival *arrival;
	pmix_status_t status;

	if (!reader_done(body) || (is_own_step && from.address.node == this_agent.job.auth.node))
		return;
	arrival = must(calloc(1, sizeof(*arrival) + count * sizeof(pmix_info_t)));
	arrival->count = count;
	PMIX_LOAD_PROCID(&arrival->source, nspace, rank);
	status = packing_read(packed, arrival->info, count, PMIX_INFO);
	if (status == PMIX_SUCCESS) {
		group_table_on_event(code, arrival->info, count);
		status = PMIx_Notify_event(code, &arrival->source, range, arrival->info, count,
					   free_arrival, arrival);
	}
	if (status != PMIX_SUCCESS)
		free_arrival(PMIX_SUCCESS, arrival);
}
