#include "lib/coll/group.h"

#include <search.h>
#include <sys/queue.h>

#include "lib/coll/exchange.h"
#include "lib/core/frame.h"
#include "lib/core/members.h"
#include "util/clock.h"

/* A message for a group that this node has yet to create. */
struct parked {
	STAILQ_ENTRY(parked) in_order;
	dconn_node from;
	struct gather_header header;
	struct dconn_blob *message;
};

/*
 * The entry for one name and list of members. It outlives its group, and counts how often that was
 * created, so that a new group does not accept a message meant for an old one.
 */
struct slot {
	struct group_id id; /* first: the key of the tree */
	uint32_t incarnation;
	struct dconn_group *group; /* NULL between incarnations */
	STAILQ_HEAD(parked_list, parked) parked;
};

struct dconn_group {
	LIST_ENTRY(dconn_group) live;
	struct groups *groups;
	struct slot *slot;
	struct collective collective;
	struct event *timer;
	uint64_t deadline_ms; /* of the latest call; 0 for none */

	LIST_HEAD(, exchange) exchanges; /* those that are not idle */
	struct alarm alarm;              /* for their deadlines */
	struct call on_missed;
};

struct groups {
	struct dconn *dc;
	pthread_mutex_t lock; /* guards the fields below, and every group */
	void *slots;          /* a tsearch() tree */
	LIST_HEAD(, dconn_group) live;
};

static int compare_ids(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct group_id));
}

static struct slot *get_slot(struct groups *groups, const struct group_id *id)
{
	struct slot *const *found = tfind(id, &groups->slots, compare_ids);
	struct slot *slot;

	if (found)
		return *found;
	slot = calloc(1, sizeof(*slot));
	if (!slot)
		return NULL;
	slot->id = *id;
	STAILQ_INIT(&slot->parked);
	if (tsearch(slot, &groups->slots, compare_ids))
		return slot;
	free(slot);
	return NULL;
}

static struct exchange *find_exchange(const struct dconn_group *group,
				      const struct dconn_exchange_name *name)
{
	struct exchange *exchange;

	LIST_FOREACH(exchange, &group->exchanges, in_group)
		if (memcmp(&exchange->collective.name, name, sizeof(*name)) == 0)
			break;
	return exchange;
}

/* NULL if out of memory. put_exchange() follows. */
static struct exchange *get_exchange(struct dconn_group *group,
				     const struct dconn_exchange_name *name)
{
	struct exchange *exchange = find_exchange(group, name);

	if (!exchange && (exchange = exchange_create(&group->collective, name)))
		LIST_INSERT_HEAD(&group->exchanges, exchange, in_group);
	return exchange;
}

/* Frees it if it is idle, and else sees that the timer fires by its deadline. */
static void put_exchange(struct dconn_group *group, struct exchange *exchange)
{
	if (exchange_is_idle(exchange)) {
		LIST_REMOVE(exchange, in_group);
		exchange_destroy(exchange, &(struct outcome){ 0 });
	} else if (exchange->deadline_ms) {
		alarm_ring_by(&group->alarm, exchange->deadline_ms);
	}
}

static void take_message(struct dconn_group *group, dconn_node from,
			 const struct gather_header *header, struct dconn_blob *message,
			 struct outcome *outcome)
{
	struct exchange *exchange = header->is_exchange ? get_exchange(group, &header->name) : NULL;

	if (!header->is_exchange) {
		collective_on_message(&group->collective, from, header, message, outcome);
	} else if (exchange) {
		const uint64_t missed = exchange->missed;

		exchange_on_message(exchange, from, header, message, outcome);
		if (exchange->missed > missed && !outcome->call.allgather_done)
			*outcome = (struct outcome){ group->on_missed, DCONN_ETIMEDOUT, NULL };
		put_exchange(group, exchange);
	}
}

/* Stops at the first call that it ends. */
static void review_exchanges(struct dconn_group *group, struct outcome *outcome)
{
	for (struct exchange *exchange = LIST_FIRST(&group->exchanges), *next;
	     exchange && outcome->status == DCONN_OK; exchange = next) {
		next = LIST_NEXT(exchange, in_group);
		exchange_review(exchange, outcome);
		put_exchange(group, exchange);
	}
}

/* Gives the group what was parked for it. With no group, frees all that is parked. */
static void unpark(struct slot *slot)
{
	struct parked *parked = STAILQ_FIRST(&slot->parked), *next;
	struct outcome none = { 0 }; /* a new group has no call to end */

	STAILQ_INIT(&slot->parked);
	for (; parked; parked = next) {
		next = STAILQ_NEXT(parked, in_order);
		if (slot->group && parked->header.incarnation != slot->incarnation) {
			STAILQ_INSERT_TAIL(&slot->parked, parked, in_order);
			continue;
		}
		if (slot->group)
			take_message(slot->group, parked->from, &parked->header, parked->message,
				     &none);
		dconn_blob_release(parked->message);
		free(parked);
	}
}

static void free_slot(void *slot)
{
	unpark(slot);
	free(slot);
}

static void unlock_and_announce(struct groups *groups, struct dconn_group *group,
				const struct outcome *outcome)
{
	/* Without blocking, since the timer's callback may be waiting for the lock. */
	if (group && group->deadline_ms && !group->collective.called) {
		event_del_noblock(group->timer);
		group->deadline_ms = 0;
	}
	pthread_mutex_unlock(&groups->lock);
	outcome_announce(outcome);
}

static void on_timer(evutil_socket_t fd, short what, void *argument)
{
	struct dconn_group *group = argument;
	struct outcome outcome = { 0 };
	uint64_t now;

	pthread_mutex_lock(&group->groups->lock);
	now = clock_ms();
	if (group->deadline_ms > now)
		timer_start(group->timer, (unsigned)(group->deadline_ms - now));
	else if (group->deadline_ms)
		collective_poison(&group->collective, DCONN_ETIMEDOUT, &outcome);
	unlock_and_announce(group->groups, group, &outcome);
}

/* A callback may destroy the group, so the timer fires again for the exchanges after that one. */
static void on_alarm(evutil_socket_t fd, short what, void *argument)
{
	struct dconn_group *group = argument;
	struct outcome outcome = { 0 };

	pthread_mutex_lock(&group->groups->lock);
	group->alarm.at_ms = 0;
	review_exchanges(group, &outcome);
	if (outcome.status != DCONN_OK)
		alarm_ring_by(&group->alarm, clock_ms());
	unlock_and_announce(group->groups, group, &outcome);
}

static void park(struct slot *slot, dconn_node from, const struct gather_header *header,
		 struct dconn_blob *message)
{
	struct parked *parked = malloc(sizeof(*parked));

	if (!parked)
		return;
	*parked = (struct parked){ .from = from, .header = *header, .message = message };
	dconn_blob_hold(message);
	STAILQ_INSERT_TAIL(&slot->parked, parked, in_order);
}

void groups_on_message(struct dconn *dc, dconn_node from, struct dconn_blob *message)
{
	struct groups *groups = dc->groups;
	struct dconn_group *group = NULL;
	struct outcome outcome = { 0 };
	struct gather_header header;
	struct slot *slot;

	if (!gather_read_header(message, &header))
		return;
	pthread_mutex_lock(&groups->lock);
	slot = get_slot(groups, &header.group);
	if (slot && slot->group && header.incarnation == slot->incarnation) {
		group = slot->group;
		take_message(group, from, &header, message, &outcome);
	} else if (slot && header.incarnation >= slot->incarnation) {
		park(slot, from, &header, message);
	}
	unlock_and_announce(groups, group, &outcome);
}

/* A callback may change the list, so the search starts again after each call that it fails. */
void groups_on_peer_failed(struct dconn *dc)
{
	struct groups *groups = dc->groups;
	struct dconn_group *group;

	do {
		struct outcome outcome = { 0 };

		pthread_mutex_lock(&groups->lock);
		LIST_FOREACH(group, &groups->live, live) {
			collective_check_peers(&group->collective, &outcome);
			review_exchanges(group, &outcome);
			if (outcome.status != DCONN_OK)
				break;
		}
		unlock_and_announce(groups, group, &outcome);
	} while (group);
}

static dconn_status install(struct groups *groups, struct dconn_group *group)
{
	struct slot *slot = get_slot(groups, &group->collective.group);

	if (!slot)
		return DCONN_ENOMEM;
	if (slot->group)
		return DCONN_EBUSY;
	slot->group = group;
	group->slot = slot;
	group->collective.incarnation = slot->incarnation;
	LIST_INSERT_HEAD(&groups->live, group, live);
	unpark(slot);
	return DCONN_OK;
}

dconn_status dconn_group_create(struct dconn *dc, const void *name, size_t name_size,
				const dconn_node *members, uint32_t count,
				struct dconn_group **group)
{
	struct dconn_group *made;
	dconn_status status;
	uint32_t index;

	*group = NULL;
	if (name_size && !name)
		return DCONN_EINVAL;
	status = dc->closing ? DCONN_ECANCELED : members_find_self(dc, members, count, &index);
	if (status != DCONN_OK)
		return status;
	made = calloc(1, sizeof(*made));
	if (!made)
		return DCONN_ENOMEM;
	made->groups = dc->groups;
	made->collective.dc = dc;
	members_digest((struct bytes){ name, name_size }, members, count,
		       made->collective.group.bytes, sizeof(made->collective.group.bytes));
	collective_place(&made->collective, members, count, index);
	made->timer = evtimer_new(dc->events, on_timer, made);
	made->alarm.timer = evtimer_new(dc->events, on_alarm, made);
	pthread_mutex_lock(&dc->groups->lock);
	status = made->timer && made->alarm.timer ? install(dc->groups, made) : DCONN_ENOMEM;
	pthread_mutex_unlock(&dc->groups->lock);
	if (status == DCONN_OK) {
		*group = made;
	} else {
		event_discard(made->timer);
		event_discard(made->alarm.timer);
		free(made);
	}
	return status;
}

/* False if there is none left. */
static bool destroy_an_exchange(struct dconn_group *group)
{
	struct outcome outcome = { 0 };
	struct exchange *exchange;
	bool is_found;

	pthread_mutex_lock(&group->groups->lock);
	exchange = LIST_FIRST(&group->exchanges);
	is_found = exchange != NULL;
	if (is_found) {
		LIST_REMOVE(exchange, in_group);
		exchange_destroy(exchange, &outcome);
	}
	unlock_and_announce(group->groups, NULL, &outcome);
	return is_found;
}

void dconn_group_destroy(struct dconn_group *group)
{
	struct outcome outcome = { 0 };

	if (!group)
		return;
	pthread_mutex_lock(&group->groups->lock);
	if (group->collective.called)
		collective_poison(&group->collective, DCONN_ECANCELED, &outcome);
	collective_clear(&group->collective);
	LIST_REMOVE(group, live);
	group->slot->group = NULL;
	group->slot->incarnation++;
	unlock_and_announce(group->groups, group, &outcome);
	while (destroy_an_exchange(group))
		continue;
	event_free(group->timer); /* waits for its callback, if that runs on another thread */
	event_free(group->alarm.timer);
	free(group);
}

void dconn_group_expire(struct dconn_group *group)
{
	struct outcome outcome = { 0 };

	pthread_mutex_lock(&group->groups->lock);
	collective_poison(&group->collective, DCONN_ETIMEDOUT, &outcome);
	unlock_and_announce(group->groups, group, &outcome);
}

dconn_status dconn_group_connect(struct dconn_group *group)
{
	const struct collective *collective = &group->collective;

	/* Only the child connects, so that the two ends never send requests at once. */
	if (collective->parent == DCONN_NO_NODE)
		return DCONN_OK;
	return dconn_connect(collective->dc, collective->parent);
}

bool dconn_group_neighbour(const struct dconn_group *group, uint32_t index, dconn_node *node)
{
	const struct collective *collective = &group->collective;

	if (index > collective->child_count)
		return false;
	*node = index < collective->child_count ? collective->children[index].node
						: collective->parent;
	return *node != DCONN_NO_NODE;
}

static dconn_status start_call(struct dconn_group *group, struct call call,
			       struct dconn_blob *own_part, unsigned timeout_ms)
{
	struct outcome outcome = { 0 };
	dconn_status status;

	if (group->groups->dc->closing)
		return DCONN_ECANCELED;
	pthread_mutex_lock(&group->groups->lock);
	status = collective_call(&group->collective, call, own_part, &outcome);
	if (status == DCONN_OK && group->collective.called && timeout_ms) {
		group->deadline_ms = clock_ms() + timeout_ms;
		timer_start(group->timer, timeout_ms);
	}
	unlock_and_announce(group->groups, group, &outcome);
	return status;
}

dconn_status dconn_group_barrier(struct dconn_group *group, unsigned timeout_ms,
				 dconn_done_fn *done, void *context)
{
	struct call call = { .barrier_done = done, .context = context };

	return done ? start_call(group, call, NULL, timeout_ms) : DCONN_EINVAL;
}

dconn_status dconn_group_allgather(struct dconn_group *group, const void *data, size_t size,
				   unsigned timeout_ms, dconn_gathered_fn *done, void *context)
{
	struct call call = { .allgather_done = done, .context = context };
	struct dconn_blob *own_part;
	dconn_status status = done ? payload_copy(data, size, &own_part) : DCONN_EINVAL;

	if (status != DCONN_OK)
		return status;
	status = start_call(group, call, own_part, timeout_ms);
	dconn_blob_release(own_part);
	return status;
}

dconn_status dconn_group_exchange(struct dconn_group *group, const struct dconn_exchange_name *name,
				  const void *data, size_t size, unsigned timeout_ms,
				  dconn_gathered_fn *done, void *context)
{
	const struct call call = { .allgather_done = done, .context = context };
	struct outcome outcome = { 0 };
	struct exchange *exchange;
	struct dconn_blob *own_part;
	dconn_status status;

	if (group->groups->dc->closing)
		return DCONN_ECANCELED;
	status = done ? payload_copy(data, size, &own_part) : DCONN_EINVAL;
	if (status != DCONN_OK)
		return status;
	pthread_mutex_lock(&group->groups->lock);
	exchange = get_exchange(group, name);
	status = exchange ? exchange_call(exchange, call, own_part, timeout_ms, &outcome)
			  : DCONN_ENOMEM;
	if (exchange)
		put_exchange(group, exchange);
	unlock_and_announce(group->groups, group, &outcome);
	dconn_blob_release(own_part);
	return status;
}

dconn_status dconn_group_skip(struct dconn_group *group, const struct dconn_exchange_name *name)
{
	struct exchange *exchange;
	dconn_status status;

	if (group->groups->dc->closing)
		return DCONN_ECANCELED;
	pthread_mutex_lock(&group->groups->lock);
	exchange = get_exchange(group, name);
	status = exchange ? exchange_skip(exchange) : DCONN_ENOMEM;
	pthread_mutex_unlock(&group->groups->lock);
	return status;
}

bool dconn_group_has_missed(const struct dconn_group *group, const struct dconn_exchange_name *name)
{
	const struct exchange *exchange;
	bool has_missed;

	pthread_mutex_lock(&group->groups->lock);
	exchange = find_exchange(group, name);
	has_missed = exchange && exchange->missed;
	pthread_mutex_unlock(&group->groups->lock);
	return has_missed;
}

void dconn_group_on_missed(struct dconn_group *group, dconn_done_fn *missed, void *context)
{
	pthread_mutex_lock(&group->groups->lock);
	group->on_missed = (struct call){ .barrier_done = missed, .context = context };
	pthread_mutex_unlock(&group->groups->lock);
}

struct groups *groups_create(struct dconn *dc)
{
	struct groups *groups = calloc(1, sizeof(*groups));

	if (groups) {
		groups->dc = dc;
		pthread_mutex_init(&groups->lock, NULL);
	}
	return groups;
}

static struct dconn_group *first_live(struct groups *groups)
{
	struct dconn_group *group;

	pthread_mutex_lock(&groups->lock);
	group = LIST_FIRST(&groups->live);
	pthread_mutex_unlock(&groups->lock);
	return group;
}

/* A cancelled call's callback may destroy other groups, so this keeps no pointer into the list. */
void groups_destroy(struct groups *groups)
{
	struct dconn_group *group;

	if (!groups)
		return;
	while ((group = first_live(groups)))
		dconn_group_destroy(group);
	tdestroy(groups->slots, free_slot);
	pthread_mutex_destroy(&groups->lock);
	free(groups);
}
