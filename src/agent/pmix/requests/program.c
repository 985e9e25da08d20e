#include "agent/pmix/requests/program.h"

#include "agent/local/process.h"
#include "agent/local/programs.h"
#include "agent/pmix/requests/commit.h"

/* A spawn that libpmix has read. It makes their upcalls in order, but may refuse one without. */
struct spawn {
	STAILQ_ENTRY(spawn) in_order;
	uint64_t connection;
	uint32_t tag, program;
};

static STAILQ_HEAD(, spawn) spawns = STAILQ_HEAD_INITIALIZER(spawns);

static uint32_t program_of(const struct request *request)
{
	return program_is_apart(request->caller->pid) ? request->caller->pid : 0;
}

bool program_on_abort_request(struct request *request)
{
	if (!program_is_apart(request->caller->pid))
		return false;
	program_on_abort(request->caller->pid);
	connection_reply_status(request->caller, PMIX_SUCCESS);
	return true;
}

bool program_on_finalize_request(struct request *request)
{
	program_on_finalize(program_of(request));
	return false;
}

bool program_on_spawn_request(struct request *request)
{
	struct spawn *spawn;

	if (!job_has_one_task(&this_agent.job))
		return false;
	commit_on_spawn(request->caller);
	spawn = NEW(struct spawn, .connection = request->caller->connection,
		    .tag = request->caller->tag, .program = program_of(request));
	STAILQ_INSERT_TAIL(&spawns, spawn, in_order);
	return false;
}

uint32_t program_take_spawner(void)
{
	struct spawn *spawn = STAILQ_FIRST(&spawns);
	const uint32_t program = spawn ? spawn->program : 0;

	if (spawn)
		STAILQ_REMOVE_HEAD(&spawns, in_order);
	free(spawn);
	return program;
}

void program_on_reply(const struct caller *caller)
{
	const struct spawn *oldest = STAILQ_FIRST(&spawns);

	if (oldest && oldest->connection == caller->connection && oldest->tag == caller->tag)
		program_take_spawner();
}
