#include "agent/pmix/requests/init.h"

#include "agent/codec/entries.h"
#include "agent/core/ranks.h"
#include "agent/core/report.h"
#include "agent/data/kvs.h"
#include "agent/local/client_process.h"
#include "agent/local/deadlock.h"
#include "agent/local/process.h"
#include "agent/local/topology.h"
#include "agent/store/attributes.h"
#include "agent/store/ds21.h"
#include "agent/store/ds21_files.h"
#include "agent/store/namespace.h"
#include "agent/store/stores.h"
#include "util/log.h"

/* Each costs every rank over 1 KiB. In a larger step, a client of ds21 must ask for a node. */
#define MOST_NODES_SENT 64

/* A process that calls PMIx_Init again, as for an MPI session, is still the same program. */
static void note_program(const struct caller *caller)
{
	static uint32_t *pids; /* as in job_local_ranks(); one more for a rank that is not there */
	const struct rank_list local = job_local_ranks(&this_agent.job);
	const uint32_t rank = caller->client.rank;
	const enum rank_phase phase = ranks_state(&this_agent, rank).phase;
	uint32_t *last;

	if (!pids)
		pids = must(calloc(local.count + 1, sizeof(*pids)));
	last = &pids[rank_list_find(local, rank)];
	if ((phase == RANK_FINALIZED || phase == RANK_LOST) &&
	    (!caller->pid || caller->pid != *last))
		kvs_on_next_program(&this_agent, rank, !ranks_progress(&this_agent).active);
	*last = caller->pid;
}

/* A client of shmem2 that cannot map the files goes on as if the job had no attributes. */
void init_on_greeting(const struct caller *caller)
{
	static const char *const store_names[] = {
		[STORE_HASH] = "hash", [STORE_DS21] = "ds21", [STORE_SHMEM2] = "shmem2"
	};
	const struct greeting *client = &caller->client;

	if (!client->is_tool) {
		log_info("rank %u connected, with PMIx %u.%u.%u and the store %s", client->rank,
			 client->release >> 16, (uint8_t)(client->release >> 8),
			 (uint8_t)client->release, store_names[client->store]);
		report_client(&this_agent, (struct client_kind){ PROTOCOL_PMIX, client->release });
		note_program(caller);
	}
	if (client->store == STORE_SHMEM2 && client_process_access(caller->pid) == ACCESS_NONE)
		agent_cannot("Mount that in the container, or set PMIX_MCA_gds=hash.",
			     "share the description of this large step with rank %u, which cannot "
			     "write to %s",
			     client->rank, this_agent.job.scratch_dir);
	if (client->store == STORE_DS21)
		deadlock_watch(client->rank, (pid_t)caller->pid);
	if (client->store != STORE_DS21)
		namespace_complete(client->store == STORE_SHMEM2);
	else if (stores_offer_ds21() && ds21_files_direct(client->rank, client->encoding))
		kvs_share(&this_agent, &ds21_store, client->encoding);
	else
		agent_cannot(
			"Does the job change its PMIX_DSTORE_ variables, or empty PMIX_TMPDIR?",
			"give rank %u the shared store that it has asked for", client->rank);
}

/*
 * A client of ds21 is answered by the agent. libpmix is given an empty commit to answer in place of
 * the request, so that the filter has seen one of its replies before any fence.
 */
bool init_on_request(struct request *request)
{
	const struct greeting *client = &request->caller->client;

	if (client->store == STORE_DS21)
		message_write_as(request->replacement, client->encoding,
				 &(uint8_t){ COMMAND_COMMIT }, 1, PMIX_COMMAND);
	return false;
}

/* Takes the list. */
static void write_attributes(struct writer *body, enum encoding encoding, struct info_list list)
{
	struct writer entries = { 0 };

	entries_add_info(&entries, list);
	entries_pack(body, encoding, must_write(&entries));
	writer_free(&entries);
}

/* A get from ds21 cannot name a session, an application or a node, so a client keeps those. */
static void write_realms(struct writer *body, enum encoding encoding)
{
	const struct layout *layout = &this_agent.job.layout;
	struct info_list list = info_list_start(), inner = info_list_start();

	attributes_add_session(inner);
	info_add_list(list, PMIX_SESSION_INFO_ARRAY, inner);
	attributes_add_apps(list, layout);
	for (dconn_node node = 0;
	     layout->node_count <= MOST_NODES_SENT && node < layout->node_count; node++) {
		if (node == this_agent.job.auth.node)
			continue;
		inner = info_list_start();
		attributes_add_node(inner, node);
		info_add_list(list, PMIX_NODE_INFO_ARRAY, inner);
	}
	write_attributes(body, encoding, list);
}

/* The same for all, so it is packed once. */
static struct bytes reply_for_ds21(enum encoding encoding)
{
	static struct writer replies[ENCODING_COUNT];
	struct writer *reply = &replies[encoding];

	if (!must_write(reply).size) {
		message_write_as(reply, encoding, &this_agent.job.nspace, 1, PMIX_STRING);
		write_realms(reply, encoding);
	}
	return must_write(reply);
}

static void write_topology_file(struct writer *body, enum encoding encoding)
{
	struct info_list list = info_list_start();

	topology_add_file(list);
	write_attributes(body, encoding, list);
}

/* libpmix's reply to a client of hash is the namespace's name, and then the job's attributes. */
bool init_on_reply(const struct caller *caller, struct bytes body)
{
	const struct greeting *client = &caller->client;
	struct writer reply = { 0 };

	if (client->is_tool || !caller->tag || caller->tag != caller->first_tag)
		return false;
	if (client->store == STORE_DS21) {
		body = reply_for_ds21(client->encoding);
		write_raw(&reply, body.data, body.size);
	} else if (client->store == STORE_HASH && topology_is_shared() &&
		   client_process_access(caller->pid) == ACCESS_WRITABLE) {
		write_raw(&reply, body.data, body.size);
		write_topology_file(&reply, client->encoding);
	} else {
		return false;
	}
	connection_reply(caller, &reply);
	return true;
}
