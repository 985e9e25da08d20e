#include "agent/bridge.h"

#include <ctype.h>
#include <dlfcn.h>
#include <pmix.h>
#include <pthread.h>
#include <stdatomic.h>

#include "agent/agent.h"

#define NEEDS_BRIDGE (PMIX_NUMERIC_VERSION == 0x00040202)

static struct {
	atomic_bool is_needed;
	pthread_mutex_t lock;
	LIST_HEAD(, bridged_reply) replies;
} bridge = { .lock = PTHREAD_MUTEX_INITIALIZER };

/* The library may have been replaced since the build: release 5 has the same soname. */
static bool runs_on_4_2_2(void)
{
	static const char name[] = "OpenPMIx 4.2.2";
	const char *version = PMIx_Get_version();

	return strncmp(version, name, strlen(name)) == 0 && !isdigit(version[strlen(name)]);
}

/* The rank comes first, and then the client's release as text. */
void bridge_on_greeting(struct bytes rest)
{
	if (NEEDS_BRIDGE && rest.size > sizeof(pmix_rank_t) && runs_on_4_2_2())
		atomic_store(&bridge.is_needed, rest.data[sizeof(pmix_rank_t)] == '5');
}

bool bridge_is_needed(void)
{
	return atomic_load(&bridge.is_needed);
}

void bridge_add(struct bridged_reply *reply)
{
	pthread_mutex_lock(&bridge.lock);
	LIST_INSERT_HEAD(&bridge.replies, reply, pending);
	pthread_mutex_unlock(&bridge.lock);
}

void bridge_remove(struct bridged_reply *reply)
{
	if (!reply->members)
		return;
	pthread_mutex_lock(&bridge.lock);
	LIST_REMOVE(reply, pending);
	pthread_mutex_unlock(&bridge.lock);
}

#if NEEDS_BRIDGE

#define GROUP_DESTRUCT_COMMAND 28

/* libpmix's own. Its table of types and its buffer are opaque here. */
typedef pmix_status_t pack_fn(void *types, void *buffer, const void *values, int count,
			      pmix_data_type_t type);
typedef pmix_status_t unpack_fn(void *types, void *buffer, void *values, int32_t *count,
				pmix_data_type_t type);

__attribute__((visibility("default"))) pack_fn pmix_bfrops_base_pack;
__attribute__((visibility("default"))) unpack_fn pmix_bfrops_base_unpack;

static pack_fn *pack;
static unpack_fn *unpack;

__attribute__((constructor)) static void find_originals(void)
{
	*(void **)&pack = dlsym(RTLD_NEXT, "pmix_bfrops_base_pack");
	*(void **)&unpack = dlsym(RTLD_NEXT, "pmix_bfrops_base_unpack");
}

/* Ids have 62 random bits, so no other size is taken for one. Only this thread removes a reply. */
static const pmix_data_array_t *members_for(size_t id)
{
	const struct bridged_reply *reply;

	pthread_mutex_lock(&bridge.lock);
	LIST_FOREACH(reply, &bridge.replies, pending)
		if (reply->id == id)
			break;
	pthread_mutex_unlock(&bridge.lock);
	return reply ? reply->members : NULL;
}

pmix_status_t pmix_bfrops_base_pack(void *types, void *buffer, const void *values, int count,
				    pmix_data_type_t type)
{
	const pmix_data_array_t *members = type == PMIX_SIZE && count == 1 && bridge_is_needed()
						   ? members_for(*(const size_t *)values)
						   : NULL;
	pmix_status_t status = PMIX_SUCCESS;

	if (members)
		status = pack(types, buffer, &members->size, 1, PMIX_SIZE);
	if (members && status == PMIX_SUCCESS)
		status = pack(types, buffer, members->array, (int)members->size, PMIX_PROC);
	return status == PMIX_SUCCESS ? pack(types, buffer, values, count, type) : status;
}

static pmix_status_t skip_members(void *types, void *buffer)
{
	pmix_proc_t *members;
	int32_t count = 1;
	size_t size;
	pmix_status_t status = unpack(types, buffer, &size, &count, PMIX_SIZE);

	if (status != PMIX_SUCCESS)
		return status;
	members = size && size <= MAX_RANKS ? calloc(size, sizeof(*members)) : NULL;
	if (!members)
		return PMIX_ERR_BAD_PARAM;
	count = (int32_t)size;
	status = unpack(types, buffer, members, &count, PMIX_PROC);
	free(members);
	return status;
}

/* A destruct is its command, the group's name, and then the members. */
pmix_status_t pmix_bfrops_base_unpack(void *types, void *buffer, void *values, int32_t *count,
				      pmix_data_type_t type)
{
	static _Thread_local bool after_destruct;
	const bool members_follow = after_destruct && type == PMIX_STRING;
	pmix_status_t status = unpack(types, buffer, values, count, type);

	after_destruct = status == PMIX_SUCCESS && type == PMIX_COMMAND &&
			 *(const uint8_t *)values == GROUP_DESTRUCT_COMMAND && bridge_is_needed();
	return status == PMIX_SUCCESS && members_follow ? skip_members(types, buffer) : status;
}

#endif
