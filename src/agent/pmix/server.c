/* The PMIx server's start, and the upcalls about a rank's own life. */
#include "agent/pmix/server.h"

#include <pmix.h>
#include <sys/stat.h>

#include "agent/control/control.h"
#include "agent/core/losses.h"
#include "agent/core/other_steps.h"
#include "agent/core/ranks.h"
#include "agent/core/report.h"
#include "agent/core/uplink.h"
#include "agent/local/process.h"
#include "agent/local/topology.h"
#include "agent/pmix/compat/cleanup.h"
#include "agent/pmix/compat/gate.h"
#include "agent/pmix/compat/shift.h"
#include "agent/pmix/filter.h"
#include "agent/pmix/requests/collective.h"
#include "agent/pmix/upcalls/direct_modex.h"
#include "agent/pmix/upcalls/job_control.h"
#include "agent/pmix/upcalls/log.h"
#include "agent/pmix/upcalls/notify.h"
#include "agent/pmix/upcalls/publish.h"
#include "agent/pmix/upcalls/query.h"
#include "agent/pmix/upcalls/spawn.h"
#include "agent/pmix/upcalls/tool.h"
#include "agent/store/stores.h"
#include "job/dirs.h"

/* A rank that waits in PMIx_Finalize. */
struct finalize {
	pmix_op_cbfunc_t done;
	void *context;
};

/* A client that is no rank is a tool. */
static bool is_rank(const pmix_proc_t *client)
{
	return strcmp(client->nspace, this_agent.job.nspace) == 0;
}

static pmix_status_t on_connected(const pmix_proc_t *proc, void *object, pmix_info_t info[],
				  size_t info_count, pmix_op_cbfunc_t done, void *context)
{
	if (is_rank(proc))
		ranks_on_init(&this_agent, proc->rank, PROTOCOL_PMIX);
	return PMIX_OPERATION_SUCCEEDED;
}

static void let_rank_go(pmix_status_t unused, void *context)
{
	struct finalize *finalize = context;

	finalize->done(PMIX_SUCCESS, finalize->context);
	free(finalize);
}

/*
 * libpmix answers the rank first, and then notes that it has finalized. Unless both happen on its
 * own thread, it may see the rank go in between, and count it as lost. */
static void on_flushed(void *finalize)
{
	shift_to_pmix(let_rank_go, finalize);
}

static void flush_peers(void *finalize)
{
	control_flush(&this_agent, on_flushed, finalize);
}

/* A rank may have several connections, as the programs of a shell have. */
static void release_if_gone(const pmix_proc_t *client)
{
	if (is_rank(client) && ranks_state(&this_agent, client->rank).connections)
		return;
	publish_on_client_gone(client);
	if (is_rank(client))
		cleanup_on_rank_gone(client->rank);
}

/* The agent dies with the last task, so that one is held until all we sent has arrived. */
static pmix_status_t on_finalized(const pmix_proc_t *proc, void *object, pmix_op_cbfunc_t done,
				  void *context)
{
	struct finalize *finalize;
	bool is_last = false;

	if (is_rank(proc)) {
		filter_assert_in_force();
		is_last = control_on_finalize(&this_agent, proc->rank);
	}
	release_if_gone(proc);
	if (!is_last || !done)
		return PMIX_OPERATION_SUCCEEDED;
	finalize = NEW(struct finalize, done, context);
	notify_flush(flush_peers, finalize);
	return PMIX_SUCCESS;
}

/* The rank gets no answer. It waits to be killed, so that no exit of its own blurs the cause. */
static pmix_status_t on_abort(const pmix_proc_t *proc, void *object, int status,
			      const char message[], pmix_proc_t procs[], size_t proc_count,
			      pmix_op_cbfunc_t done, void *context)
{
	if (!is_rank(proc))
		return PMIX_ERR_NOT_SUPPORTED;
	ranks_on_abort(&this_agent, proc->rank, status, message);
	return PMIX_SUCCESS;
}

/* The filter takes the ranks' fences, so this is a tool's, unless the filter is not in force. */
static pmix_status_t on_fence(const pmix_proc_t procs[], size_t proc_count,
			      const pmix_info_t info[], size_t info_count, char *data, size_t size,
			      pmix_modex_cbfunc_t done, void *context)
{
	if (proc_count && is_rank(&procs[0]))
		filter_assert_in_force();
	free(data);
	done(PMIX_ERR_NOT_SUPPORTED, NULL, 0, context, NULL, NULL);
	return PMIX_SUCCESS;
}

/* The filter takes the ranks' connects, so this is a tool's. libpmix needs the upcall even so. */
static pmix_status_t on_connect(const pmix_proc_t procs[], size_t proc_count,
				const pmix_info_t info[], size_t info_count, pmix_op_cbfunc_t done,
				void *context)
{
	done(PMIX_ERR_NOT_SUPPORTED, context);
	return PMIX_SUCCESS;
}

/* libpmix lets a rank listen for a node's loss only if this upcall is set. */
static pmix_status_t on_register_events(pmix_status_t *codes, size_t code_count,
					const pmix_info_t info[], size_t info_count,
					pmix_op_cbfunc_t done, void *context)
{
	return PMIX_OPERATION_SUCCEEDED;
}

static void lose_client(const pmix_proc_t *client)
{
	if (is_rank(client))
		control_on_connection_lost(&this_agent, client->rank);
	release_if_gone(client);
	if (is_rank(client))
		collective_on_rank_gone();
}

/* libpmix folds losses that come together into one event. */
static void on_connection_lost(size_t id, pmix_status_t status, const pmix_proc_t *source,
			       pmix_info_t info[], size_t info_count, pmix_info_t results[],
			       size_t result_count, pmix_event_notification_cbfunc_fn_t done,
			       void *context)
{
	if (source)
		lose_client(source);
	for (size_t i = 0; i < info_count; i++)
		if (PMIX_CHECK_KEY(&info[i], PMIX_PROCID) && info[i].value.type == PMIX_PROC)
			lose_client(info[i].value.data.proc);
	if (done)
		done(PMIX_EVENT_ACTION_COMPLETE, NULL, 0, NULL, NULL, context);
}

/* libpmix reads it until it calls back. */
struct loss_event {
	pmix_proc_t proc;
	pmix_info_t info[3];
};

static void free_event(pmix_status_t status, void *event)
{
	free(event);
}

static void send_event(pmix_status_t code, struct loss_event *event, size_t info_count)
{
	if (PMIx_Notify_event(code, NULL, PMIX_RANGE_LOCAL, event->info, info_count, free_event,
			      event) != PMIX_SUCCESS)
		free(event);
}

/*
 * For this node's ranks alone, since every agent does the same. And only for handlers that name the
 * event: a default handler may abort on whatever it gets.
 */
void server_on_loss(struct agent *agent, bool is_node, uint32_t id)
{
	const struct layout *layout = &agent->job.layout;
	char *host = layout->hosts[is_node ? id : layout->node_of[id]];
	struct loss_event *event = NEW(
		struct loss_event,
		.info = { { PMIX_HOSTNAME, .value = { PMIX_STRING, .data.string = host } },
			  { PMIX_NODEID, .value = { PMIX_UINT32, .data.uint32 = id } },
			  { PMIX_EVENT_NON_DEFAULT, .value = { PMIX_BOOL, .data.flag = true } } });

	PMIX_LOAD_PROCID(&event->proc, agent->job.nspace, id);
	if (!is_node)
		event->info[1] = (pmix_info_t){ PMIX_EVENT_AFFECTED_PROC,
						.value = { PMIX_PROC, .data.proc = &event->proc } };
	send_event(is_node ? PMIX_EVENT_NODE_DOWN : LOSS_STATUS, event, COUNT_OF(event->info));
}

/* Unless the step goes on after losses, MPI must abort: a receive from that step cannot end. */
void server_on_step_failed(struct agent *agent, struct rpc_sender from, struct reader *body)
{
	const struct other_step *other = other_steps_find_connected(agent, read_u32(body));
	struct loss_event *event;

	if (!other)
		return;
	report_warning(agent,
		       "step %s has failed while step %s is connected to it; its ranks are told, "
		       "and Open MPI may abort.",
		       other->info.step_name, agent->job.step_name);
	event = NEW(struct loss_event, .info[1] = { PMIX_EVENT_NON_DEFAULT,
						    .value = { PMIX_BOOL, .data.flag = true } });
	PMIX_LOAD_PROCID(&event->proc, other->info.nspace, PMIX_RANK_WILDCARD);
	event->info[0] = (pmix_info_t){ PMIX_EVENT_AFFECTED_PROC,
					.value = { PMIX_PROC, .data.proc = &event->proc } };
	if (!uplink_step_goes_on(agent))
		notify_of_abort(&event->proc);
	send_event(LOSS_STATUS, event, 2);
}

static void init_library(void)
{
	static const pmix_server_module_t upcalls = {
		.client_connected2 = on_connected,
		.client_finalized = on_finalized,
		.abort = on_abort,
		.fence_nb = on_fence,
		.direct_modex = direct_modex_upcall,
		.spawn = spawn_upcall,
		.connect = on_connect,
		.disconnect = on_connect,
		.register_events = on_register_events,
		.notify_event = notify_upcall,
		.publish = publish_upcall,
		.lookup = lookup_upcall,
		.unpublish = unpublish_upcall,
		.query = query_upcall,
		.log = log_upcall,
		.job_control = job_control_upcall,
		.tool_connected = tool_upcall,
	};
	/* A newer libpmix copies its own, longer table from here, and calls what is not NULL. */
	static struct {
		pmix_server_module_t upcalls;
		void (*later_upcalls[64])(void);
	} padded;
	static char source[] = "hwloc";
	static pmix_topology_t topology = { source, NULL };
	char *rendezvous = tool_rendezvous_path();
	pmix_info_t info[] = {
		{ PMIX_TCP_REPORT_URI, .value = { PMIX_STRING, .data.string = rendezvous } },
		{ PMIX_TOPOLOGY2, .value = { PMIX_TOPO, .data.topo = &topology } },
		/* Or libpmix 6.1 crashes as it complains to a channel that it never made. */
		{ PMIX_IOF_LOCAL_OUTPUT, .value = { PMIX_BOOL, .data.flag = false } },
		{ PMIX_HOSTNAME_KEEP_FQDN, .value = { PMIX_BOOL, .data.flag = true } },
		{ PMIX_HOSTNAME,
		  .value = { PMIX_STRING, .data.string = (char *)job_host(&this_agent.job) } },
		{ PMIX_SERVER_TMPDIR,
		  .value = { PMIX_STRING, .data.string = (char *)this_agent.job.server_dir } },
		{ PMIX_SYSTEM_TMPDIR,
		  .value = { PMIX_STRING, .data.string = (char *)this_agent.job.server_dir } },
	};
	pmix_status_t status;

	topology.topology = topology_create();
	/* We are to hear of a lost rank at once. */
	setenv("PMIX_MCA_pmix_event_caching_window", "0", 1);
	stores_configure_libpmix();
	setenv(MESSAGE_LIMIT_VARIABLE, MESSAGE_LIMIT_MIB, 0);
	padded.upcalls = upcalls;
	status = PMIx_server_init(&padded.upcalls, info, COUNT_OF(info));
	free(rendezvous);
	if (status != PMIX_SUCCESS)
		agent_cannot(
			"Check the job's PMIX_MCA_ variables, and that SlurmdSpoolDir has room.",
			"start a PMIx server (%s)", PMIx_Error_string(status));
}

void server_start(void)
{
	pmix_status_t lost = PMIX_ERR_LOST_CONNECTION, status;
	struct dconn_error error;

	umask(S_IRWXG | S_IRWXO);
	if (!dir_share(this_agent.job.scratch_dir, this_agent.job.auth.node, &error))
		agent_cannot("Check TmpFS there, or SLURM_PMIX_TMPDIR.", "use %s (%s)",
			     this_agent.job.scratch_dir, error.text);
	filter_install();
	init_library();
	gate_install();
	status = PMIx_Register_event_handler(&lost, 1, NULL, 0, on_connection_lost, NULL, NULL);
	if (status < 0)
		agent_cannot("", "listen for lost ranks (%s)", PMIx_Error_string(status));
}
