#include "agent/pmix/requests/listen.h"

#include "agent/core/losses.h"
#include "agent/core/ranks.h"
#include "agent/local/process.h"
#include "agent/local/tasks.h"
#include "agent/local/ulfm.h"
#include "agent/pmix/compat/default_handler.h"

static bool has_loss(const pmix_status_t codes[], size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (codes[i] == LOSS_STATUS || codes[i] == PMIX_EVENT_NODE_DOWN)
			return true;
	return false;
}

/* Open MPI 5 registers these in every MPI_Init, whether or not ULFM is on. */
static bool is_open_mpi(const pmix_status_t codes[], size_t count)
{
	return count == 3 && codes[0] == PMIX_ERR_PROC_TERM_WO_SYNC &&
	       codes[1] == PMIX_ERR_PROC_ABORTED_BY_SIG && codes[2] == PMIX_ERR_PROC_ABORTED;
}

/* Main thread, since it reads files. */
static void listen_if_ulfm(void *pid)
{
	if (ulfm_may_be_on(*(const uint32_t *)pid))
		ranks_on_listening(&this_agent);
	free(pid);
}

/* ULFM is on for all ranks or for none, so the node's first will do, or else its task. */
static void on_open_mpi(const struct caller *caller)
{
	if (caller->client.rank == job_local_ranks(&this_agent.job).ranks[0])
		agent_post(&this_agent, listen_if_ulfm,
			   NEW(uint32_t, caller->pid ? caller->pid : (uint32_t)tasks_pid(0)), 0);
}

static void look_for_losses(const struct caller *caller, const pmix_status_t codes[], size_t count)
{
	if (is_open_mpi(codes, count))
		on_open_mpi(caller);
	else if (has_loss(codes, count))
		ranks_on_listening(&this_agent);
}

bool listen_on_request(struct request *request)
{
	size_t count;
	pmix_status_t *codes = message_read_statuses(&request->message, &count);

	if (!request->caller->client.is_tool)
		look_for_losses(request->caller, codes, count);
	default_handler_on_register(request, codes, count);
	free(codes);
	return false;
}
