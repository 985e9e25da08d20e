#include "agent/pmix/requests/commit.h"

#include <signal.h>

#include "agent/codec/entries.h"
#include "agent/data/dmodex.h"
#include "agent/data/kvs.h"
#include "agent/local/process.h"

/*
 * The latest commit of one of a shell's programs. They all have one rank, so the store shows that
 * of the one that has spawned, whose children read it.
 */
struct kept_commit {
	LIST_ENTRY(kept_commit) by_age;
	uint32_t pid;
	struct writer lists[SCOPE_COUNT];
};

static LIST_HEAD(, kept_commit) kept_commits;
static uint32_t spawner; /* the last one's process id */

static void apply(uint32_t rank, struct writer lists[SCOPE_COUNT])
{
	kvs_commit(&this_agent, rank,
		   (struct bytes[]){ [SCOPE_LOCAL] = must_write(&lists[SCOPE_LOCAL]),
				     [SCOPE_REMOTE] = must_write(&lists[SCOPE_REMOTE]) });
	dmodex_on_local_change(&this_agent, rank);
}

static bool runs(uint32_t pid)
{
	return pid && kill((pid_t)pid, 0) == 0;
}

/* Takes the lists. Drops the program's earlier commit, and those of programs that have ended. */
static void keep(uint32_t pid, struct writer lists[SCOPE_COUNT])
{
	struct kept_commit *kept, *next;

	for (kept = LIST_FIRST(&kept_commits); kept; kept = next) {
		next = LIST_NEXT(kept, by_age);
		if (kept->pid != pid && runs(kept->pid))
			continue;
		LIST_REMOVE(kept, by_age);
		for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
			writer_free(&kept->lists[scope]);
		free(kept);
	}
	kept = NEW(struct kept_commit, .pid = pid);
	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
		write_moved(&kept->lists[scope], &lists[scope]);
	LIST_INSERT_HEAD(&kept_commits, kept, by_age);
}

void commit_on_spawn(const struct caller *caller)
{
	struct kept_commit *kept;

	spawner = caller->pid;
	LIST_FOREACH(kept, &kept_commits, by_age)
		if (kept->pid == spawner)
			apply(caller->client.rank, kept->lists);
}

/* For each scope that has any: its name, and a buffer of keys and values. */
static bool read_lists(struct message *message, struct writer lists[SCOPE_COUNT])
{
	while (message->reader.rest.size && !message->reader.failed) {
		const pmix_scope_t scope = message_read_scope(message);
		struct message buffer = message_read_buffer(message);

		entries_add_packed(&lists[scope == PMIX_LOCAL ? SCOPE_LOCAL : SCOPE_REMOTE],
				   &buffer);
		if (buffer.reader.failed)
			return false;
	}
	return !lists[SCOPE_LOCAL].failed && !lists[SCOPE_REMOTE].failed;
}

/* A client may have a type of value that the agent's libpmix does not know. */
bool commit_on_request(struct request *request)
{
	const uint32_t pid = request->caller->pid;
	struct writer lists[SCOPE_COUNT] = { 0 };
	const bool is_read = read_lists(&request->message, lists);

	if (is_read && (pid == spawner || !runs(spawner)))
		apply(request->caller->client.rank, lists);
	if (is_read && job_has_one_task(&this_agent.job))
		keep(pid, lists);
	writer_free(&lists[SCOPE_LOCAL]);
	writer_free(&lists[SCOPE_REMOTE]);
	connection_reply_status(request->caller,
				is_read ? PMIX_SUCCESS : PMIX_ERR_UNKNOWN_DATA_TYPE);
	return true;
}
