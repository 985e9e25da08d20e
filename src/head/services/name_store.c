#include "head/services/name_store.h"

#include <search.h>

#include "util/must.h"

/* The names that share a key. */
struct bucket {
	const char *key;
	LIST_HEAD(, name) names;
};

struct name {
	LIST_ENTRY(name) in_store, in_bucket;
	struct bucket *bucket;
	struct name_party publisher;
	enum name_range range;
	enum name_life life;
	struct bytes value;
	size_t charge;
	char storage[];
};

bool name_party_equal(const struct name_party *a, const struct name_party *b)
{
	return a->rank == b->rank && strcmp(a->nspace, b->nspace) == 0;
}

static bool are_within(enum name_range range, const struct name_party *a,
		       const struct name_party *b)
{
	switch (range) {
	case NAME_RANGE_PROCESS:
		return name_party_equal(a, b);
	case NAME_RANGE_HOST:
		return strcmp(a->host, b->host) == 0;
	case NAME_RANGE_STEP:
		return a->step == b->step;
	default:
		return true;
	}
}

static int compare_keys(const void *a, const void *b)
{
	return strcmp(((const struct bucket *)a)->key, ((const struct bucket *)b)->key);
}

static struct bucket *find_bucket(const struct name_store *store, const char *key)
{
	struct bucket *const *found =
		tfind(&(struct bucket){ .key = key }, &store->by_key, compare_keys);

	return found ? *found : NULL;
}

static struct name *first_with_key(const struct name_store *store, const char *key)
{
	const struct bucket *bucket = find_bucket(store, key);

	return bucket ? LIST_FIRST(&bucket->names) : NULL;
}

static struct bucket *bucket_for(struct name_store *store, const char *key)
{
	struct bucket *bucket = find_bucket(store, key);

	if (!bucket) {
		bucket = NEW(struct bucket, .key = must(strdup(key)));
		must(tsearch(bucket, &store->by_key, compare_keys));
	}
	return bucket;
}

static void drop(struct name_store *store, struct name *name)
{
	LIST_REMOVE(name, in_store);
	LIST_REMOVE(name, in_bucket);
	if (LIST_EMPTY(&name->bucket->names)) {
		tdelete(name->bucket, &store->by_key, compare_keys);
		free((char *)name->bucket->key);
		free(name->bucket);
	}
	store->size -= name->charge;
	free(name);
}

static bool is_taken(const struct name_store *store, const struct name_call *call, const char *key)
{
	for (const struct name *name = first_with_key(store, key); name;
	     name = LIST_NEXT(name, in_bucket))
		if (name->range == call->range &&
		    are_within(call->range, &name->publisher, &call->caller))
			return true;
	return false;
}

static enum rpc_status add(struct name_store *store, const struct name_call *call,
			   struct name_item item)
{
	const struct name_party *caller = &call->caller;
	const size_t size = strlen(caller->nspace) + 1 + strlen(caller->host) + 1 + item.value.size;
	const size_t charge = NAME_OVERHEAD + strlen(item.key) + size;
	struct name *name;
	char *host, *value;

	if (is_taken(store, call, item.key))
		return RPC_DUPLICATE;
	if (charge > MAX_PUBLISHED - store->size)
		return RPC_NO_ROOM;
	name = must(malloc(sizeof(*name) + size));
	*name = (struct name){ .bucket = bucket_for(store, item.key),
			       *caller,
			       call->range,
			       call->life,
			       .charge = charge };
	host = stpcpy(name->storage, caller->nspace) + 1;
	value = stpcpy(host, caller->host) + 1;
	name->publisher.nspace = name->storage;
	name->publisher.host = host;
	if (item.value.size)
		name->value = (struct bytes){ memcpy(value, item.value.data, item.value.size),
					      item.value.size };
	store->size += charge;
	LIST_INSERT_HEAD(&name->bucket->names, name, in_bucket);
	LIST_INSERT_HEAD(&store->newest_first, name, in_store);
	return RPC_OK;
}

static void drop_newer(struct name_store *store, const struct name *kept)
{
	for (struct name *name = LIST_FIRST(&store->newest_first), *next; name != kept;
	     name = next) {
		next = LIST_NEXT(name, in_store);
		drop(store, name);
	}
}

enum rpc_status name_store_publish(struct name_store *store, const struct name_call *call)
{
	const struct name *newest = LIST_FIRST(&store->newest_first);
	struct reader items = reader_of(call->items);
	enum rpc_status status = RPC_OK;
	struct name_item item;

	while (status == RPC_OK && name_item_next(&items, &item))
		status = add(store, call, item);
	if (status != RPC_OK)
		drop_newer(store, newest);
	return status;
}

static struct name *find(const struct name_store *store, const struct name_call *call,
			 const char *key)
{
	struct name *best = NULL;

	for (struct name *name = first_with_key(store, key); name;
	     name = LIST_NEXT(name, in_bucket))
		if (are_within(name->range, &name->publisher, &call->caller) &&
		    are_within(call->range, &name->publisher, &call->caller) &&
		    (!best || name->range < best->range))
			best = name;
	return best;
}

/* The name for the next key that has one. */
static struct name *find_next(const struct name_store *store, const struct name_call *call,
			      struct reader *items)
{
	struct name *name = NULL;
	struct name_item item;

	while (!name && name_item_next(items, &item))
		name = find(store, call, item.key);
	return name;
}

uint32_t name_store_count(const struct name_store *store, const struct name_call *call)
{
	struct reader items = reader_of(call->items);
	uint32_t count = 0;

	while (find_next(store, call, &items))
		count++;
	return count;
}

/* A call may repeat a key, and so ask for more than the store holds. */
static enum rpc_status foresee_lookup(const struct name_store *store, const struct name_call *call)
{
	struct reader items = reader_of(call->items);
	const struct name *name;
	size_t size = 0;

	while ((name = find_next(store, call, &items)))
		if ((size += name->charge) > MAX_PUBLISHED)
			return RPC_NO_ROOM;
	return size ? RPC_OK : RPC_NOT_FOUND;
}

enum rpc_status name_store_lookup(struct name_store *store, const struct name_call *call,
				  struct writer *answer)
{
	enum rpc_status status = foresee_lookup(store, call);
	struct reader items = reader_of(call->items);
	struct name *name;

	while (status == RPC_OK && (name = find_next(store, call, &items))) {
		name_found_write(&(struct name_found){ { name->bucket->key, name->value },
						       name->publisher.nspace,
						       name->publisher.rank },
				 answer);
		if (name->life == NAME_UNTIL_READ)
			drop(store, name);
	}
	return status;
}

/* The widest range, which is the default, stands for all. */
static bool may_unpublish(const struct name *name, const struct name_call *call)
{
	return name_party_equal(&name->publisher, &call->caller) &&
	       (call->range == NAME_RANGE_FAMILY || call->range == name->range);
}

static bool unpublish_key(struct name_store *store, const struct name_call *call, const char *key)
{
	bool found = false;

	for (struct name *name = first_with_key(store, key), *next; name; name = next) {
		next = LIST_NEXT(name, in_bucket);
		if (may_unpublish(name, call)) {
			drop(store, name);
			found = true;
		}
	}
	return found;
}

static void drop_each(struct name_store *store, const struct name_call *call,
		      bool (*is_due)(const struct name *name, const struct name_call *call))
{
	for (struct name *name = LIST_FIRST(&store->newest_first), *next; name; name = next) {
		next = LIST_NEXT(name, in_store);
		if (is_due(name, call))
			drop(store, name);
	}
}

enum rpc_status name_store_unpublish(struct name_store *store, const struct name_call *call)
{
	struct reader items = reader_of(call->items);
	struct name_item item;
	bool found = false;

	if (!call->items.size) {
		drop_each(store, call, may_unpublish);
		return RPC_OK;
	}
	while (name_item_next(&items, &item))
		found |= unpublish_key(store, call, item.key);
	return found ? RPC_OK : RPC_NOT_FOUND;
}

static bool ends_with_process(const struct name *name, const struct name_call *call)
{
	return name->life == NAME_WITH_PROCESS && name_party_equal(&name->publisher, &call->caller);
}

void name_store_end_process(struct name_store *store, const struct name_party *process)
{
	drop_each(store, &(struct name_call){ .caller = *process }, ends_with_process);
}

static bool ends_with_step(const struct name *name, const struct name_call *call)
{
	return (name->life == NAME_WITH_PROCESS || name->life == NAME_WITH_STEP) &&
	       are_within(NAME_RANGE_STEP, &name->publisher, &call->caller);
}

void name_store_end_step(struct name_store *store, uint32_t step)
{
	drop_each(store, &(struct name_call){ .caller.step = step }, ends_with_step);
}

void name_store_clear(struct name_store *store)
{
	drop_newer(store, NULL);
}
