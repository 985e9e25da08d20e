#include "head/names/name_store.h"

#include <search.h>

#include "head/names/open_mpi_port.h"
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
	enum port_side side;
	struct bytes value;
	uint32_t owner;
	uint64_t id; /* 0 for an own name that is not shared */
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

static struct shared_name shared_name_of(const struct name *name)
{
	return (struct shared_name){ name->owner,
				     name->id,
				     { NAME_PUBLISH, name->publisher, name->range,
				       .life = name->life },
				     { name->bucket->key, name->value } };
}

static void tell_change(struct name_store *store, const struct name *name, bool is_added)
{
	const struct shared_name shared = shared_name_of(name);

	if (store->on_change && name->id)
		store->on_change(store, &shared, is_added);
}

static size_t *size_for(struct name_store *store, uint32_t owner)
{
	return owner == OWN_NAME ? &store->size : &store->copies_size;
}

static void drop(struct name_store *store, struct name *name)
{
	if (name->owner == OWN_NAME)
		tell_change(store, name, false);
	LIST_REMOVE(name, in_store);
	LIST_REMOVE(name, in_bucket);
	if (LIST_EMPTY(&name->bucket->names)) {
		tdelete(name->bucket, &store->by_key, compare_keys);
		free((char *)name->bucket->key);
		free(name->bucket);
	}
	*size_for(store, name->owner) -= name->charge;
	free(name);
}

static bool is_taken(const struct name_store *store, const struct name_call *call, const char *key)
{
	for (const struct name *name = first_with_key(store, key); name;
	     name = LIST_NEXT(name, in_bucket))
		if (name->owner == OWN_NAME && name->range == call->range &&
		    are_within(call->range, &name->publisher, &call->caller))
			return true;
	return false;
}

static enum port_side side_of(const struct name_call *call, const char *key)
{
	return call->life == NAME_UNTIL_READ ? port_key_of(key).side : PORT_NONE;
}

static struct name *find_port_name(const struct name_store *store,
				   const struct name_party *publisher, const char *key)
{
	struct name *name = first_with_key(store, key);

	while (name && !(name->side && name_party_equal(&name->publisher, publisher)))
		name = LIST_NEXT(name, in_bucket);
	return name;
}

static bool awaits_turn(const struct name_store *store, const struct name_party *client,
			const char *key)
{
	const struct port_key port = port_key_of(key);

	return port.side == PORT_ACCEPT && find_port_name(store, client, port.connect_key);
}

/* An accept or a connect that has failed leaves its name behind. */
static void drop_failed_tries(struct name_store *store, const struct name_call *call)
{
	struct reader items = reader_of(call->items);
	struct name_item item;

	while (name_item_next(&items, &item)) {
		struct name *old = find_port_name(store, &call->caller, item.key);

		if (old)
			drop(store, old);
	}
}

static enum rpc_status add(struct name_store *store, const struct shared_name *new)
{
	const struct name_call *call = &new->call;
	const struct name_item item = new->item;
	const struct name_party *caller = &call->caller;
	const size_t size = strlen(caller->nspace) + 1 + strlen(caller->host) + 1 + item.value.size;
	const size_t charge = NAME_OVERHEAD + strlen(item.key) + size;
	const enum port_side side = side_of(call, item.key);
	struct name *name;
	char *host, *value;

	if (new->owner == OWN_NAME && side != PORT_CONNECT &&is_taken(store, call, item.key))
		return RPC_DUPLICATE;
	if (charge > MAX_PUBLISHED - *size_for(store, new->owner))
		return RPC_NO_ROOM;
	name = must(malloc(sizeof(*name) + size));
	*name = (struct name){ .bucket = bucket_for(store, item.key),
			       *caller,
			       call->range,
			       call->life,
			       side,
			       .owner = new->owner,
			       .id = new->id,
			       .charge = charge };
	host = stpcpy(name->storage, caller->nspace) + 1;
	value = stpcpy(host, caller->host) + 1;
	name->publisher.nspace = name->storage;
	name->publisher.host = host;
	if (item.value.size)
		name->value = (struct bytes){ memcpy(value, item.value.data, item.value.size),
					      item.value.size };
	*size_for(store, new->owner) += charge;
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

static void share_newer(struct name_store *store, const struct name *old)
{
	for (struct name *name = LIST_FIRST(&store->newest_first); name != old;
	     name = LIST_NEXT(name, in_store)) {
		name->id = ++store->last_id;
		tell_change(store, name, true);
	}
}

enum rpc_status name_store_publish(struct name_store *store, const struct name_call *call)
{
	struct reader items = reader_of(call->items);
	enum rpc_status status = RPC_OK;
	const struct name *newest;
	struct name_item item;

	drop_failed_tries(store, call);
	newest = LIST_FIRST(&store->newest_first);
	while (status == RPC_OK && name_item_next(&items, &item))
		status = add(store, &(struct shared_name){ OWN_NAME, 0, *call, item });
	if (status != RPC_OK)
		drop_newer(store, newest);
	else if (name_range_is_shared(call->range))
		share_newer(store, newest);
	return status;
}

bool name_store_add_copy(struct name_store *store, const struct shared_name *name)
{
	name_store_drop_shared(store, name->owner, name->id, name->item.key);
	return add(store, name) == RPC_OK;
}

void name_store_drop_shared(struct name_store *store, uint32_t owner, uint64_t id, const char *key)
{
	struct name *name = first_with_key(store, key);

	while (name && (name->owner != owner || name->id != id))
		name = LIST_NEXT(name, in_bucket);
	if (name)
		drop(store, name);
}

void name_store_each_shared(const struct name_store *store,
			    void (*visit)(const struct shared_name *name, void *context),
			    void *context)
{
	const struct name *name;

	LIST_FOREACH(name, &store->newest_first, in_store) {
		const struct shared_name shared = shared_name_of(name);

		if (name->owner == OWN_NAME && name->id)
			visit(&shared, context);
	}
}

/* `name` is the older. A port's clients are served in their order. */
static bool is_better(const struct name *name, const struct name *than)
{
	if (name->side == PORT_CONNECT)
		return true;
	if ((name->owner == OWN_NAME) != (than->owner == OWN_NAME))
		return name->owner == OWN_NAME;
	return name->range < than->range;
}

static struct name *find(const struct name_store *store, const struct name_call *call,
			 const char *key)
{
	struct name *best = NULL;

	if (awaits_turn(store, &call->caller, key))
		return NULL;
	for (struct name *name = first_with_key(store, key); name;
	     name = LIST_NEXT(name, in_bucket))
		if (are_within(name->range, &name->publisher, &call->caller) &&
		    are_within(call->range, &name->publisher, &call->caller) &&
		    (!best || is_better(name, best)))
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
		if (name->life != NAME_UNTIL_READ)
			continue;
		if (name->owner != OWN_NAME)
			tell_change(store, name, false);
		drop(store, name);
	}
	return status;
}

/* The widest range, which is the default, stands for all. */
static bool may_unpublish(const struct name *name, const struct name_call *call)
{
	return name_party_equal(&name->publisher, &call->caller) &&
	       (call->range == NAME_RANGE_JOB || call->range == name->range);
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
	return (name->life == NAME_WITH_PROCESS || name->side) &&
	       name_party_equal(&name->publisher, &call->caller);
}

void name_store_end_process(struct name_store *store, const struct name_party *process)
{
	drop_each(store, &(struct name_call){ .caller = *process }, ends_with_process);
}

static bool ends_with_step(const struct name *name, const struct name_call *call)
{
	return (name->life == NAME_WITH_PROCESS || name->life == NAME_WITH_STEP || name->side) &&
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
