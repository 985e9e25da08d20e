#include "lib/coll/collective.h"

#include "lib/peer/send.h"

void collective_place(struct collective *collective, const dconn_node *members, uint32_t count,
		      uint32_t index)
{
	struct tree_place place = schedule_tree(index, count);

	collective->member_count = count;
	collective->parent = index ? members[place.parent] : DCONN_NO_NODE;
	collective->child_count = place.child_count;
	for (unsigned i = 0; i < place.child_count; i++)
		collective->children[i] = (struct child){ .node = members[place.children[i].root],
							  .subtree_size = place.children[i].size };
}

static bool is_root(const struct collective *collective)
{
	return collective->parent == DCONN_NO_NODE;
}

static bool collects(const struct collective *collective)
{
	return collective->call.allgather_done != NULL;
}

static struct gather_header header_for(const struct collective *collective, enum gather_kind kind)
{
	return (struct gather_header){ .group = collective->group,
				       .incarnation = collective->incarnation,
				       .kind = kind,
				       .collects = collects(collective),
				       .status = collective->poison,
				       .generation = collective->generation,
				       .is_exchange = collective->is_exchange,
				       .has_limit = collective->has_limit,
				       .name = collective->name };
}

void collective_clear(struct collective *collective)
{
	dconn_blob_release(collective->own_part);
	collective->own_part = NULL;
	for (unsigned i = 0; i < collective->child_count; i++) {
		dconn_blob_release(collective->children[i].report);
		collective->children[i].report = NULL;
	}
}

void collective_end_call(struct collective *collective, dconn_status status,
			 struct dconn_gathered *result, struct outcome *outcome)
{
	if (collective->called)
		*outcome = (struct outcome){ collective->call, status, result };
	collective->called = collective->reported = false;
	collective->generation++;
	collective_clear(collective);
}

/* A peer that has failed is found by collective_check_peers(), so only a lack of memory counts. */
static dconn_status tell(const struct collective *collective, enum gather_kind kind,
			 dconn_node node)
{
	const struct gather_header header = header_for(collective, kind);
	struct dconn_blob *message = NULL;
	dconn_status status = gather_write(&header, NULL, 0, &message);

	if (status == DCONN_OK)
		status = peer_send(collective->dc, node, CHANNEL_GROUP, message);
	dconn_blob_release(message);
	return status == DCONN_ENOMEM ? status : DCONN_OK;
}

dconn_status collective_tell_parent(const struct collective *collective, enum gather_kind kind)
{
	return is_root(collective) ? DCONN_OK : tell(collective, kind, collective->parent);
}

dconn_status collective_flood(const struct collective *collective, enum gather_kind kind,
			      dconn_node source)
{
	dconn_status status =
		collective->parent == source ? DCONN_OK : collective_tell_parent(collective, kind);

	for (unsigned i = 0; i < collective->child_count; i++)
		if (collective->children[i].node != source &&
		    tell(collective, kind, collective->children[i].node) != DCONN_OK)
			status = DCONN_ENOMEM;
	return status;
}

static void poison(struct collective *collective, dconn_status status, dconn_node source,
		   struct outcome *outcome)
{
	if (collective->poison != DCONN_OK)
		return;
	collective->poison = status;
	collective_end_call(collective, status, NULL, outcome);
	collective_flood(collective, GATHER_POISON, source);
}

void collective_poison(struct collective *collective, dconn_status status, struct outcome *outcome)
{
	poison(collective, status, DCONN_NO_NODE, outcome);
}

/* Whether a message is of our kind of collective, and holds the parts of `count` members. */
static bool read_parts(const struct collective *collective, const struct dconn_blob *message,
		       uint32_t count, struct parts *parts)
{
	struct gather_header header;

	return gather_read_header(message, &header) && header.collects == collects(collective) &&
	       gather_read_parts(message, header.collects ? count : 0, parts);
}

/* Sends to the children first, because once this node's call has ended its process may exit. */
static dconn_status release(struct collective *collective, struct dconn_blob *message,
			    struct outcome *outcome)
{
	struct dconn_gathered *result = NULL;
	struct parts parts;

	if (!read_parts(collective, message, collective->member_count, &parts))
		return DCONN_EMISMATCH;
	for (unsigned i = 0; i < collective->child_count; i++)
		if (peer_send(collective->dc, collective->children[i].node, CHANNEL_GROUP,
			      message) == DCONN_ENOMEM)
			return DCONN_ENOMEM;
	if (collects(collective)) {
		result = gathered_create(message, &parts);
		if (!result)
			return DCONN_ENOMEM;
	}
	collective_end_call(collective, DCONN_OK, result, outcome);
	return DCONN_OK;
}

static dconn_status join_subtree(const struct collective *collective, struct dconn_blob **message)
{
	struct gather_header header =
		header_for(collective, is_root(collective) ? GATHER_DOWN : GATHER_UP);
	struct parts runs[1 + TREE_FANOUT] = { 0 };
	const struct dconn_blob *own = collective->own_part;
	uint8_t own_size[sizeof(uint32_t)];

	store_u32(own_size, own ? (uint32_t)own->size : 0);
	if (collects(collective))
		runs[0] = (struct parts){ 1, .sizes = { own_size, sizeof(own_size) } };
	if (own)
		runs[0].data = (struct bytes){ own->bytes, own->size };
	for (unsigned i = 0; i < collective->child_count; i++) {
		const struct child *child = &collective->children[i];

		if (!read_parts(collective, child->report, child->subtree_size, &runs[1 + i]))
			return DCONN_EMISMATCH;
	}
	return gather_write(&header, runs, 1 + collective->child_count, message);
}

static bool subtree_has_arrived(const struct collective *collective)
{
	for (unsigned i = 0; i < collective->child_count; i++)
		if (!collective->children[i].report)
			return false;
	return collective->called;
}

static void advance(struct collective *collective, struct outcome *outcome)
{
	struct dconn_blob *message = NULL;
	dconn_status status;

	if (collective->reported || !subtree_has_arrived(collective))
		return;
	status = join_subtree(collective, &message);
	collective->reported = true;
	collective_clear(collective);
	if (status == DCONN_OK)
		status = is_root(collective) ? release(collective, message, outcome)
					     : peer_send(collective->dc, collective->parent,
							 CHANNEL_GROUP, message);
	dconn_blob_release(message);
	if (status != DCONN_OK)
		collective_poison(collective, status, outcome);
}

void collective_check_peers(struct collective *collective, struct outcome *outcome)
{
	bool blocked;

	if (!collective->called)
		return;
	blocked = !is_root(collective) && peer_has_failed(collective->dc, collective->parent);
	for (unsigned i = 0; i < collective->child_count && !collective->reported; i++)
		blocked |= !collective->children[i].report &&
			   peer_has_failed(collective->dc, collective->children[i].node);
	if (blocked)
		collective_poison(collective, DCONN_EUNREACH, outcome);
}

dconn_status collective_call(struct collective *collective, struct call call,
			     struct dconn_blob *own_part, struct outcome *outcome)
{
	if (collective->poison != DCONN_OK)
		return collective->poison;
	if (collective->called)
		return DCONN_EBUSY;
	collective->called = true;
	collective->call = call;
	collective->own_part = dconn_blob_hold(own_part);
	advance(collective, outcome);
	collective_check_peers(collective, outcome);
	return DCONN_OK;
}

static dconn_status on_report(struct collective *collective, dconn_node from,
			      struct dconn_blob *message, struct outcome *outcome)
{
	for (unsigned i = 0; i < collective->child_count; i++) {
		struct child *child = &collective->children[i];

		if (child->node == from && !child->report && !collective->reported) {
			child->report = dconn_blob_hold(message);
			advance(collective, outcome);
			return DCONN_OK;
		}
	}
	return DCONN_EMISMATCH;
}

void collective_on_message(struct collective *collective, dconn_node from,
			   const struct gather_header *header, struct dconn_blob *message,
			   struct outcome *outcome)
{
	bool current = header->generation == collective->generation;
	dconn_status status = DCONN_EMISMATCH;

	if (collective->poison != DCONN_OK)
		return;
	if (header->kind == GATHER_POISON) {
		poison(collective, header->status, from, outcome);
		return;
	}
	if (current && header->kind == GATHER_UP)
		status = on_report(collective, from, message, outcome);
	else if (current && from == collective->parent && collective->reported)
		status = release(collective, message, outcome);
	if (status != DCONN_OK)
		collective_poison(collective, status, outcome);
}

void outcome_announce(const struct outcome *outcome)
{
	if (outcome->call.barrier_done)
		outcome->call.barrier_done(outcome->call.context, outcome->status);
	else if (outcome->call.allgather_done)
		outcome->call.allgather_done(outcome->call.context, outcome->status,
					     outcome->result);
}
