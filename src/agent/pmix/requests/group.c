/*
 * The messages differ by the client's release, and neither side of libpmix looks at the other's:
 *
 *   from     a destruct has       a construct's reply has, after the status
 *   4.0      name                 id
 *   4.2.4    name, members        members, id
 *   6.0      the same             members, a flag, id
 *   6.1      the same             members, a flag, id, each member's PMIX_GROUP_INFO
 *
 * Before 6.1, a client gets a member's PMIX_GROUP_INFO from its server: see get.c.
 */
#include "agent/pmix/requests/group.h"

#include <pmix.h>

#include "agent/codec/directives.h"
#include "agent/data/kvs.h"
#include "agent/local/process.h"
#include "agent/pmix/requests/collective.h"
#include "agent/pmix/requests/group_data.h"
#include "agent/pmix/requests/group_table.h"
#include "util/text.h"

#define RELEASE_KNOWS_MEMBERS RELEASE(4, 2, 4)
#define RELEASE_FLAGS_ID RELEASE(6, 0, 0)
#define RELEASE_TAKES_INFO RELEASE(6, 1, 0)

/* As of PMIx 6, whose headers the agent may not have been built with. */
#define KEY_BOOTSTRAP "pmix.grp.btstrp"

/* Of a rank of this step. Either part may be empty. */
struct member_data {
	uint32_t rank;
	struct bytes info;      /* its PMIX_GROUP_INFO, packed */
	struct bytes committed; /* its record in the store */
};

/* A member's share: its rank, its PMIX_GROUP_INFO, and what it has committed. */
static bool next_share(struct reader *shares, struct member_data *data)
{
	if (!shares->rest.size)
		return false;
	data->rank = read_below(shares, this_agent.job.layout.rank_count);
	data->info = read_bytes(shares);
	data->committed = read_bytes(shares);
	return !shares->failed;
}

static void on_constructed(const struct collective_call *call, struct collective_result result)
{
	struct reader shares = reader_of(result.shares);
	struct member_data data;

	group_table_add(call->group, call->procs.items, call->procs.count);
	while (next_share(&shares, &data)) {
		group_data_keep(result.id, data.rank, data.info);
		kvs_import(&this_agent, data.committed, false);
	}
}

/* One attribute, whose array names the member and then has what that gave. */
static void write_member_info(const struct member_data *data, struct writer *body)
{
	struct info_array given = info_array_unpack(data->info);
	pmix_info_t *items = must(calloc(given.count + 1, sizeof(*items)));
	pmix_data_array_t array = { PMIX_INFO, given.count + 1, items };
	const pmix_info_t attribute = { PMIX_GROUP_INFO,
					.value = { PMIX_DATA_ARRAY, .data.darray = &array } };
	pmix_proc_t member;

	PMIX_LOAD_PROCID(&member, this_agent.job.nspace, data->rank);
	items[0] = (pmix_info_t){ PMIX_PROCID, .value = { PMIX_PROC, .data.proc = &member } };
	memcpy(&items[1], given.items, given.count * sizeof(*items));
	message_write(body, &attribute, 1, PMIX_INFO);
	free(items);
	info_array_release(&given);
}

/* Main thread. The same for all of a node's members, so the last group's is kept. */
static void write_all_info(struct collective_result result, struct writer *body)
{
	static struct {
		uint64_t id;
		size_t count;
		struct writer attributes;
	} last;
	struct reader shares = reader_of(result.shares);
	struct member_data data;
	struct bytes attributes;

	if (last.id != result.id) {
		writer_free(&last.attributes);
		last.id = result.id;
		for (last.count = 0; next_share(&shares, &data); last.count += data.info.size > 0)
			if (data.info.size)
				write_member_info(&data, &last.attributes);
	}
	attributes = must_write(&last.attributes);
	message_write(body, &last.count, 1, PMIX_SIZE);
	write_raw(body, attributes.data, attributes.size);
}

static void write_construct_reply(const struct collective_call *call, const struct greeting *client,
				  struct collective_result result, struct writer *body)
{
	const uint32_t release = client->release;
	const size_t id = (size_t)result.id;

	if (release >= RELEASE_KNOWS_MEMBERS)
		message_write_procs(body, call->procs);
	if (release >= RELEASE_FLAGS_ID)
		message_write(body, &(bool){ true }, 1, PMIX_BOOL);
	message_write(body, &id, 1, PMIX_SIZE);
	if (release >= RELEASE_TAKES_INFO)
		write_all_info(result, body);
}

/* A group whose members are not all named at the start cannot be served. */
static bool is_refused(struct info_array info)
{
	static const char *const known[] = { PMIX_TIMEOUT,          PMIX_GROUP_ASSIGN_CONTEXT_ID,
					     PMIX_GROUP_INFO,       PMIX_EMBED_BARRIER,
					     PMIX_GROUP_LOCAL_ONLY, NULL };

	return directives_refused(info.items, info.count, known) ||
	       directive_find(info.items, info.count, PMIX_GROUP_ADD_MEMBERS) ||
	       directive_find(info.items, info.count, KEY_BOOTSTRAP);
}

/* Takes the name and the members. */
static struct collective_call *call_of(const struct request *request, const char *verb, char *name,
				       struct proc_list members, struct info_array info)
{
	struct collective_call *call = must(malloc(sizeof(*call)));

	proc_list_sort(members);
	*call = (struct collective_call){
		.caller = *request->caller,
		.purpose = must(text_create("%s %s", verb, name)),
		.group = name,
		.procs = members,
		.directives.timeout_ms = directives_of(info.items, info.count).timeout_ms,
		.refusal =
			is_refused(info) || !members.count ? PMIX_ERR_NOT_SUPPORTED : PMIX_SUCCESS,
	};
	return call;
}

/* PMIx 6 puts the member's name first. */
static void share_own_info(struct writer *share, struct info_array info)
{
	const pmix_value_t *value =
		directive_value(info.items, info.count, PMIX_GROUP_INFO, PMIX_DATA_ARRAY);
	const pmix_data_array_t *array = value ? value->data.darray : NULL;
	struct writer packed = { 0 };

	if (array && array->type == PMIX_INFO && array->size) {
		const pmix_info_t *items = array->array;
		const size_t skipped = PMIX_CHECK_KEY(items, PMIX_PROCID) ? 1 : 0;

		message_write_info(&packed, items + skipped, array->size - skipped);
	}
	write_bytes(share, must_write(&packed));
	writer_free(&packed);
}

static void share_committed(struct writer *share, uint32_t rank)
{
	struct writer record = { 0 };

	kvs_on_collective(&this_agent, rank);
	kvs_export(&this_agent, rank, &record);
	write_bytes(share, must_write(&record));
	writer_free(&record);
}

/* No release that packs in fixed widths has groups, but a later one can be told to pack so. */
static bool refuse_old_encoding(const struct request *request)
{
	if (request->message.encoding == ENCODING_NATIVE)
		return false;
	connection_reply_status(request->caller, PMIX_ERR_NOT_SUPPORTED);
	return true;
}

static void construct(struct request *request)
{
	static const struct collective_kind kind = { on_constructed,
						     .write_reply = write_construct_reply };
	char *name = message_read_text(&request->message);
	const struct proc_list members = message_read_procs(&request->message);
	struct info_array info = message_read_info(&request->message);
	struct collective_call *call = call_of(request, "group", name, members, info);
	const uint32_t rank = request->caller->client.rank;

	call->kind = &kind;
	write_u32(&call->share, rank);
	share_own_info(&call->share, info);
	share_committed(&call->share, rank);
	info_array_release(&info);
	collective_join(call);
}

bool group_on_construct(struct request *request)
{
	if (!refuse_old_encoding(request))
		construct(request);
	return true;
}

static void on_destructed(const struct collective_call *call, struct collective_result result)
{
	group_table_remove(call->group, call->caller.client.rank);
}

/*
 * Our own list of the members comes first. After a failed construct, PMIx 5 remembers a group of
 * that name with none, and what it then sends after them cannot be read.
 */
static void destruct(struct request *request)
{
	static const struct collective_kind kind = { .on_success = on_destructed };
	const struct greeting *client = &request->caller->client;
	const bool lists_members = client->release >= RELEASE_KNOWS_MEMBERS;
	char *name = message_read_text(&request->message);
	struct proc_list members = { 0 }, known = group_table_find(name, client->rank);
	struct info_array info = { 0 };
	struct collective_call *call;

	if (lists_members)
		members = message_read_procs(&request->message);
	if (members.count || !lists_members)
		info = message_read_info(&request->message);
	if (known.items) {
		free(members.items);
		members = known;
	}
	if (members.count) {
		call = call_of(request, "ungroup", name, members, info);
		call->kind = &kind;
		collective_join(call);
	} else {
		connection_reply_status(request->caller, PMIX_ERR_NOT_FOUND);
		free(members.items);
		free(name);
	}
	info_array_release(&info);
}

bool group_on_destruct(struct request *request)
{
	if (!refuse_old_encoding(request))
		destruct(request);
	return true;
}
