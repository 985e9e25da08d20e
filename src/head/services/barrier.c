#include "head/services/barrier.h"

#include <stdlib.h>

#include "head/spawn/children.h"
#include "head/spawn/job_table.h"
#include "head/state.h"
#include "util/clock.h"

struct meeting {
	LIST_ENTRY(meeting) in_family;
	struct head *head;
	uint64_t token; /* of the first to arrive */
	struct event *deadline;
	struct sender *arrivals;
	uint32_t arrival_count, node_count;
	size_t name_size;
	uint8_t name[]; /* its purpose, and each step with its ranks */
};

static struct bytes name_of(const struct meeting *meeting)
{
	return (struct bytes){ meeting->name, meeting->name_size };
}

static enum post_status count_nodes_of(const struct member *member, const struct rank_set *ranks,
				       uint32_t *count)
{
	const struct layout *layout = &member->info.layout;
	bool *takes_part = calloc(layout->node_count, sizeof(*takes_part));
	enum post_status status = takes_part ? POST_OK : POST_NO_ROOM;

	for (uint32_t i = 0; status == POST_OK && i < ranks->run_count; i++) {
		for (uint32_t rank = ranks->runs[i].first; rank < ranks->runs[i].end; rank++) {
			*count += !takes_part[layout->node_of[rank]];
			takes_part[layout->node_of[rank]] = true;
			if (member->has_ended[rank])
				status = POST_UNREACHABLE;
		}
	}
	free(takes_part);
	return status;
}

/* POST_OK if all participants may still come. */
static enum post_status count_nodes(const struct head *head, struct bytes name, uint32_t *count)
{
	struct reader reader = reader_of(name);
	enum post_status status = POST_OK;

	*count = 0;
	read_text(&reader);
	while (status == POST_OK && reader.rest.size && !reader.failed) {
		const struct member *member = roster_find(head, read_u32(&reader));
		struct rank_set ranks;

		if (!member)
			return POST_UNREACHABLE;
		rank_set_read(&ranks, &reader, member->info.layout.rank_count);
		if (!reader.failed)
			status = count_nodes_of(member, &ranks, count);
		rank_set_free(&ranks);
	}
	return reader.failed || !*count ? POST_MALFORMED : status;
}

static bool has_come(const struct meeting *meeting, uint32_t step)
{
	for (uint32_t i = 0; i < meeting->arrival_count; i++)
		if (meeting->arrivals[i].address.step == step)
			return true;
	return false;
}

/* A step that has disconnected from its parent may fail without taking the family along. */
static void note_connections(const struct meeting *meeting)
{
	struct reader reader = reader_of(name_of(meeting));
	const char *purpose = read_text(&reader);
	const bool connects = strcmp(purpose, PURPOSE_CONNECT) == 0;
	struct child *child;

	if (!connects && strcmp(purpose, PURPOSE_DISCONNECT) != 0)
		return;
	LIST_FOREACH(child, &meeting->head->family.children, in_family)
		if (has_come(meeting, child->step) &&
		    (connects || has_come(meeting, child->birth.asker.address.step)))
			child->connected = connects;
}

static void adjourn(struct meeting *meeting, enum post_status status)
{
	LIST_REMOVE(meeting, in_family);
	if (status == POST_OK)
		note_connections(meeting);
	for (uint32_t i = 0; i < meeting->arrival_count; i++) {
		struct writer body = { 0 };

		write_u64(&body, meeting->token);
		office_reply(meeting->head, meeting->arrivals[i], status, &body);
	}
	event_discard(meeting->deadline);
	free(meeting->arrivals);
	free(meeting);
}

static void on_deadline(evutil_socket_t fd, short what, void *meeting)
{
	adjourn(meeting, POST_TIMED_OUT);
}

static enum post_status convene(struct head *head, struct bytes name, uint64_t token,
				struct meeting **result)
{
	uint32_t node_count;
	const enum post_status status = count_nodes(head, name, &node_count);
	struct meeting *meeting = status == POST_OK ? malloc(sizeof(*meeting) + name.size) : NULL;

	if (!meeting)
		return status == POST_OK ? POST_NO_ROOM : status;
	*meeting = (struct meeting){
		.head = head,
		.token = token,
		.deadline = evtimer_new(head->worker.events, on_deadline, meeting),
		.arrivals = calloc(node_count, sizeof(*meeting->arrivals)),
		.node_count = node_count,
		.name_size = name.size,
	};
	memcpy(meeting->name, name.data, name.size);
	LIST_INSERT_HEAD(&head->family.meetings, meeting, in_family);
	if (!meeting->deadline || !meeting->arrivals) {
		adjourn(meeting, POST_NO_ROOM);
		return POST_NO_ROOM;
	}
	*result = meeting;
	return POST_OK;
}

static struct meeting *find_meeting(const struct head *head, struct bytes name)
{
	struct meeting *meeting;

	LIST_FOREACH(meeting, &head->family.meetings, in_family)
		if (meeting->name_size == name.size &&
		    memcmp(meeting->name, name.data, name.size) == 0)
			break;
	return meeting;
}

/* A node that is here already gave up waiting, and tries again. */
static void seat_arrival(struct meeting *meeting, struct sender from)
{
	uint32_t place = 0;

	while (place < meeting->arrival_count &&
	       !address_equals(meeting->arrivals[place].address, from.address))
		place++;
	if (place < meeting->arrival_count)
		office_reply(meeting->head, meeting->arrivals[place], POST_TIMED_OUT, NULL);
	else
		meeting->arrival_count++;
	meeting->arrivals[place] = from;
}

void meetings_on_arrival(struct head *head, struct sender from, struct reader *body)
{
	const unsigned timeout_ms = read_u32(body);
	const uint64_t token = read_u64(body);
	const bool is_whole = read_u8(body);
	struct meeting *meeting = body->failed ? NULL : find_meeting(head, body->rest);
	enum post_status status = body->failed ? POST_MALFORMED : POST_OK;

	if (!meeting && status == POST_OK)
		status = convene(head, body->rest, token, &meeting);
	if (!meeting) {
		office_reply(head, from, status, NULL);
		return;
	}
	seat_arrival(meeting, from);
	if (!is_whole)
		adjourn(meeting, POST_UNREACHABLE);
	else if (meeting->arrival_count == meeting->node_count)
		adjourn(meeting, POST_OK);
	else if (timeout_ms && !evtimer_pending(meeting->deadline, NULL))
		timer_start(meeting->deadline, timeout_ms);
}

void meetings_fail_doomed(struct head *head)
{
	for (struct meeting *meeting = LIST_FIRST(&head->family.meetings), *next; meeting;
	     meeting = next) {
		uint32_t count;
		const enum post_status status = count_nodes(head, name_of(meeting), &count);

		next = LIST_NEXT(meeting, in_family);
		if (status != POST_OK)
			adjourn(meeting, status);
	}
}
