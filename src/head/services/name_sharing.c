#include "head/services/name_sharing.h"

#include "config/limits.h"
#include "head/core/output.h"
#include "head/core/peers.h"
#include "head/services/discovery.h"
#include "util/clock.h"

enum news {
	NEWS_SUBSCRIBE,
	NEWS_ADDED,
	NEWS_DROPPED,
	NEWS_READ,
	NEWS_KINDS,
};

static void tell(struct peer *peer, enum news news, const struct shared_name *name)
{
	struct writer body = { 0 }, items = { 0 };
	struct name_call call = name->call;

	write_u32(&body, news);
	write_u64(&body, name->id);
	if (news == NEWS_ADDED) {
		name_item_write(name->item, &items);
		call.items = must_write(&items);
		write_u32(&body, call.caller.step);
		name_call_write(&call, &body);
		writer_free(&items);
	} else {
		write_text(&body, name->item.key);
	}
	rpc_notify(&peer->head->rpc, peer_root(peer), TOPIC_SHARE_NAMES, &body);
	peer->has_unconfirmed_names = true;
}

static void on_change(struct name_store *store, const struct shared_name *name, bool is_added)
{
	const struct head *head = CONTAINER_OF(store, struct name_sharing, store)->head;
	struct peer *peer;

	LIST_FOREACH(peer, &head->peers, at_head) {
		if (name->owner == peer->root)
			tell(peer, NEWS_READ, name);
		else if (name->owner == OWN_NAME && peer->wants_names)
			tell(peer, is_added ? NEWS_ADDED : NEWS_DROPPED, name);
	}
}

static bool is_behind(const struct peer *peer)
{
	return peer->subscription == SUBSCRIPTION_ASKED || peer->is_confirming;
}

static void answer_all(struct name_sharing *sharing)
{
	for (uint32_t i = 0; i < sharing->unanswered_count; i++)
		rpc_reply(&sharing->head->rpc, sharing->unanswered[i], RPC_OK, NULL);
	sharing->unanswered_count = 0;
	evtimer_del(sharing->deadline);
}

/* A launcher that is stopped costs our ranks this wait once. It reads our news when it goes on. */
static void on_deadline(evutil_socket_t fd, short what, void *argument)
{
	struct name_sharing *sharing = argument;
	struct peer *peer;

	sharing->is_search_slow = true;
	LIST_FOREACH(peer, &sharing->head->peers, at_head)
		peer->is_slow = is_behind(peer);
	answer_all(sharing);
}

static void on_subscribed(void *context, enum rpc_status status, struct reader *body)
{
	struct peer *peer = context;

	peer->subscription = SUBSCRIPTION_SETTLED;
	peer->is_slow = status != RPC_OK;
	head_review_soon(peer->head);
}

static void on_confirmed(void *context, enum rpc_status status, struct reader *body)
{
	struct peer *peer = context;

	peer->is_confirming = false;
	peer->is_slow = status != RPC_OK;
	head_review_soon(peer->head);
}

static void subscribe(struct peer *peer)
{
	struct writer body = { 0 };

	peer->subscription = SUBSCRIPTION_ASKED;
	write_u32(&body, NEWS_SUBSCRIBE);
	rpc_call(&peer->head->rpc, peer_root(peer), TOPIC_SHARE_NAMES, &body,
		 peer->head->lost_after_ms, on_subscribed, peer);
}

/* Nobody waits for this. The peer reads it if it ever goes on, and sends its names again. */
static void renew(struct peer *peer)
{
	struct writer body = { 0 };

	peer->subscription = SUBSCRIPTION_SETTLED;
	write_u32(&body, NEWS_SUBSCRIBE);
	rpc_notify(&peer->head->rpc, peer_root(peer), TOPIC_SHARE_NAMES, &body);
}

/* A session keeps its order, so a ping's reply confirms all that went before. */
static void confirm(struct peer *peer)
{
	peer->has_unconfirmed_names = false;
	peer->is_confirming = true;
	rpc_call(&peer->head->rpc, peer_root(peer), TOPIC_PING, NULL, 0, on_confirmed, peer);
}

void name_sharing_review(struct name_sharing *sharing)
{
	bool must_wait = !sharing->is_search_slow && !discovery_is_over(sharing->head);
	struct peer *peer;

	LIST_FOREACH(peer, &sharing->head->peers, at_head) {
		if (sharing->is_on && peer->family[0] && peer->subscription == SUBSCRIPTION_NONE)
			subscribe(peer);
		if (peer->subscription == SUBSCRIPTION_LAPSED)
			renew(peer);
		if (sharing->unanswered_count && peer->has_unconfirmed_names &&
		    !peer->is_confirming)
			confirm(peer);
		must_wait |= is_behind(peer) && !peer->is_slow;
	}
	if (!must_wait)
		answer_all(sharing);
}

void name_sharing_start(struct name_sharing *sharing)
{
	sharing->is_on = true;
	discovery_start_once(sharing->head);
	name_sharing_review(sharing);
}

bool name_sharing_is_complete(const struct name_sharing *sharing)
{
	const struct peer *peer;

	LIST_FOREACH(peer, &sharing->head->peers, at_head)
		if (peer->subscription == SUBSCRIPTION_ASKED)
			return false;
	return discovery_is_over(sharing->head);
}

void name_sharing_reply(struct name_sharing *sharing, struct rpc_sender to)
{
	sharing->unanswered =
		must(reallocarray(sharing->unanswered, sharing->unanswered_count + 1, sizeof(to)));
	sharing->unanswered[sharing->unanswered_count++] = to;
	if (!evtimer_pending(sharing->deadline, NULL))
		timer_start(sharing->deadline, LIMIT_SHARE_NAMES_MS);
	name_sharing_review(sharing);
}

static void tell_existing(const struct shared_name *name, void *peer)
{
	tell(peer, NEWS_ADDED, name);
}

static void add_copy(struct name_sharing *sharing, struct peer *peer, struct reader *body)
{
	struct shared_name name = { .owner = peer->root, .id = read_u64(body) };
	const uint32_t step = read_u32(body);
	struct reader items;

	name.call = name_call_read(body);
	name.call.caller.step = peer_step(peer, step);
	items = reader_of(name.call.items);
	if (body->failed || !name_item_next(&items, &name.item) ||
	    name_store_add_copy(&sharing->store, &name) || sharing->has_warned)
		return;
	sharing->has_warned = true;
	head_say(sharing->head,
		 "the other steps of its job have published more than %zu MiB, so step %s does not "
		 "find all of their names",
		 MAX_PUBLISHED >> 20, sharing->head->plan->step_name);
}

void name_sharing_receive(struct name_sharing *sharing, struct rpc_sender from, struct reader *body)
{
	struct peer *peer = peer_of_step(sharing->head, from.address.step);
	const enum news news = read_below(body, NEWS_KINDS);

	if (!peer || body->failed) {
		rpc_reply(&sharing->head->rpc, from, RPC_MALFORMED, NULL);
	} else if (news == NEWS_SUBSCRIBE) {
		name_store_each_shared(&sharing->store, tell_existing, peer);
		peer->wants_names = true;
		rpc_reply(&sharing->head->rpc, from, RPC_OK, NULL);
	} else if (news == NEWS_ADDED) {
		add_copy(sharing, peer, body);
	} else {
		const uint64_t id = read_u64(body);

		name_store_drop_shared(&sharing->store, news == NEWS_READ ? OWN_NAME : peer->root,
				       id, read_text(body));
	}
}

void name_sharing_init(struct name_sharing *sharing, struct head *head)
{
	*sharing = (struct name_sharing){ head, .store.on_change = on_change };
	sharing->deadline = must(evtimer_new(head->system.events, on_deadline, sharing));
}

void name_sharing_free(struct name_sharing *sharing)
{
	name_store_clear(&sharing->store);
	event_free(sharing->deadline);
	free(sharing->unanswered);
}
