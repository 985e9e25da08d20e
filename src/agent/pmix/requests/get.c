#include "agent/pmix/requests/get.h"

#include <pmix.h>

#include "agent/codec/directives.h"
#include "agent/codec/entries.h"
#include "agent/local/process.h"
#include "agent/pmix/requests/get_value.h"
#include "agent/pmix/requests/group_data.h"
#include "agent/pmix/requests/reply.h"
#include "agent/store/attributes.h"

/* From here on, a client of ds21 keeps the session, applications and nodes that it starts with. */
#define RELEASE_KEEPS_REALMS RELEASE(4, 1, 3)

struct question {
	char *nspace;
	pmix_rank_t rank;
	struct info_array info;
	char *key; /* empty if it names none */
};

/* The node count if the get names none of the step's. */
static dconn_node node_named(struct info_array info)
{
	const struct layout *layout = &this_agent.job.layout;
	const char *host = directive_text(info.items, info.count, PMIX_HOSTNAME);
	const long long id = directive_integer(info.items, info.count, PMIX_NODEID);
	dconn_node node = 0;

	if (directive_find(info.items, info.count, PMIX_NODEID))
		return id >= 0 && id < layout->node_count ? (dconn_node)id : layout->node_count;
	while (node < layout->node_count && (!host || strcmp(host, layout->hosts[node]) != 0))
		node++;
	return node;
}

/* A client keeps a node's name and id apart from its other attributes, and cannot get them. */
static bool can_be_found(const pmix_data_array_t *node, const char *key)
{
	return !*key || (directive_find(node->array, node->size, key) &&
			 strcmp(key, PMIX_HOSTNAME) != 0 && strcmp(key, PMIX_NODEID) != 0);
}

/* libpmix knows of other nodes only if a client has needed the whole job from it. */
static bool answer_node(const struct caller *caller, const struct question *question)
{
	const dconn_node node = node_named(question->info);
	struct writer entries = { 0 };
	struct info_list list;
	pmix_data_array_t array;
	bool is_found;

	if (caller->client.store != STORE_DS21 || node == this_agent.job.layout.node_count)
		return false;
	list = info_list_start();
	attributes_add_node(list, node);
	array = info_list_finish(list);
	is_found = can_be_found(&array, question->key);
	if (is_found) {
		entries_add(&entries, PMIX_NODE_INFO_ARRAY,
			    &(pmix_value_t){ PMIX_DATA_ARRAY, .data.darray = &array });
		reply_with_entries(caller, PMIX_RANK_WILDCARD, &entries);
	}
	info_array_free(&array);
	return is_found;
}

/* For a refresh, for a tool, and for what shmem2 is not given of remote ranks. */
static bool answer_attribute(const struct caller *caller, const struct question *question)
{
	struct writer entries = { 0 };

	reply_add_attributes(&entries, question->rank);
	if (!entries_have(must_write(&entries), question->key)) {
		writer_free(&entries);
		return false;
	}
	reply_with_entries(caller, question->rank, &entries);
	return true;
}

/* A member's PMIX_GROUP_INFO, each value of which has the group's id as its qualifier. */
static bool answer_group_info(const struct caller *caller, const struct question *question)
{
	const size_t id = (size_t)directive_integer(question->info.items, question->info.count,
						    PMIX_GROUP_CONTEXT_ID);
	struct info_array given = info_array_unpack(group_data_info(id, question->rank));
	const bool is_given = directive_find(given.items, given.count, question->key) != NULL;
	struct writer entries = { 0 };

	for (size_t i = 0; is_given && i < given.count; i++) {
		pmix_info_t pair[] = { given.items[i],
				       { PMIX_GROUP_CONTEXT_ID, PMIX_INFO_QUALIFIER,
					 .value = { PMIX_SIZE, .data.size = id } } };
		pmix_data_array_t array = { PMIX_INFO, COUNT_OF(pair), pair };

		entries_add(&entries, PMIX_QUALIFIED_VALUE,
			    &(pmix_value_t){ PMIX_DATA_ARRAY, .data.darray = &array });
	}
	if (is_given)
		reply_with_entries(caller, question->rank, &entries);
	info_array_release(&given);
	return is_given;
}

static bool refuse(const struct caller *caller)
{
	connection_reply_status(caller, PMIX_ERR_NOT_FOUND);
	return true;
}

/* Unless the get has PMIX_IMMEDIATE, libpmix would wait for the rank to commit the attribute. */
static bool answer_rank(const struct caller *caller, const struct question *question)
{
	const struct info_array info = question->info;

	return answer_group_info(caller, question) ||
	       get_value_of_rank(caller, question->rank, question->key, info) ||
	       answer_attribute(caller, question) ||
	       (!directive_is_set(info.items, info.count, PMIX_IMMEDIATE) && refuse(caller));
}

/*
 * If a reply for PMIX_RANK_UNDEF says "success" and lacks the key, a client of ds21 goes on to
 * search all ranks there, which deadlocks. libpmix has nothing that such a client has not been
 * sent.
 */
static bool answer(const struct caller *caller, const struct question *question)
{
	const struct info_array info = question->info;
	const bool is_any_rank = question->rank == PMIX_RANK_UNDEF;

	if (question->rank < this_agent.job.layout.rank_count)
		return answer_rank(caller, question);
	if (question->rank <= PMIX_RANK_VALID) /* libpmix would wait for it */
		return refuse(caller);
	if (directive_is_set(info.items, info.count, PMIX_NODE_INFO)
		    ? answer_node(caller, question)
		    : is_any_rank && get_value_of_any(caller, question->key))
		return true;
	return is_any_rank && caller->client.store == STORE_DS21 &&
	       caller->client.release >= RELEASE_KEEPS_REALMS && refuse(caller);
}

/* Reads a copy of the message: what the agent cannot read, libpmix may. */
bool get_on_request(struct request *request)
{
	struct message message = request->message;
	struct question question = { .nspace = message_read_text(&message) };
	bool is_taken;

	question.rank = message_read_rank(&message);
	question.info = message_read_info(&message);
	question.key = message.reader.rest.size ? message_read_text(&message) : must(strdup(""));
	is_taken = !message.reader.failed &&
		   (strcmp(question.nspace, this_agent.job.nspace) == 0
			    ? answer(request->caller, &question)
			    : get_value_of_other_step(request->caller, question.nspace,
						      question.rank, question.key, question.info));
	info_array_release(&question.info);
	free(question.key);
	free(question.nspace);
	return is_taken;
}

bool get_on_refresh(struct request *request)
{
	char *nspace = message_read_text(&request->message);
	const pmix_rank_t rank = message_read_rank(&request->message);
	const bool is_own = strcmp(nspace, this_agent.job.nspace) == 0;
	const bool is_taken = rank < (is_own ? this_agent.job.layout.rank_count : MAX_RANKS);

	if (is_taken)
		get_value_refresh(request->caller, nspace, rank);
	free(nspace);
	return is_taken;
}
