#include "head/spawn/spawn.h"

#include <stdlib.h>

#include "head/spawn/children.h"
#include "head/spawn/job_table.h"
#include "head/state.h"
#include "job/spawn_request.h"
#include "util/clock.h"
#include "util/text.h"

static void answer(struct head *head, const struct birth *birth, enum spawn_fault fault,
		   const char *text)
{
	struct writer body = { 0 };

	if (fault != SPAWN_FINE)
		say("%s cannot spawn%s%s: %s", birth->asker_name, birth->program[0] ? " " : "",
		    birth->program, text);
	write_u32(&body, fault);
	write_text(&body, text);
	office_reply(head, birth->asker, POST_OK, &body);
}

static bool is_open(const struct child *child)
{
	return child && child->birth.stage < BIRTH_DONE;
}

static void conclude(struct child *child, enum spawn_fault fault, const char *text)
{
	struct birth *birth = &child->birth;

	birth->stage = fault == SPAWN_FINE ? BIRTH_DONE : BIRTH_REFUSED;
	event_discard(birth->deadline);
	birth->deadline = NULL;
	for (uint32_t i = 0; i < birth->ready_count; i++)
		office_reply(child->head, birth->ready[i],
			     fault == SPAWN_FINE ? POST_OK : POST_FAILED, NULL);
	if (!child->dismissed)
		answer(child->head, birth, fault, text);
	free(birth->ready);
	writer_free(&birth->order);
	writer_free(&birth->info);
}

static void on_deadline(evutil_socket_t fd, short what, void *argument)
{
	conclude(argument, SPAWN_TIMED_OUT, "its step did not start within the time limit");
	child_dismiss(argument);
}

static struct child *start_child(struct head *head, const struct birth *birth,
				 const struct step_request *request)
{
	struct command command = { 0 };
	struct dconn_error error;
	const enum spawn_fault fault = head->plan->host->plan_step(request, &command, &error);
	struct child *child = fault == SPAWN_FINE ? child_start(head, &command, &error) : NULL;

	command_free(&command);
	if (!child)
		answer(head, birth, fault == SPAWN_FINE ? SPAWN_NOT_LAUNCHED : fault, error.text);
	return child;
}

static void begin(struct head *head, const struct birth *birth, const struct step_request *request,
		  struct bytes order, unsigned timeout_ms)
{
	struct child *child = start_child(head, birth, request);

	if (!child)
		return;
	child->birth = *birth;
	write_raw(&child->birth.order, order.data, order.size);
	child->birth.deadline = evtimer_new(head->worker.events, on_deadline, child);
	if (child->birth.order.failed || !child->birth.deadline)
		head_end_for_memory(head);
	else if (timeout_ms)
		timer_start(child->birth.deadline, timeout_ms);
}

/* Nobody would end a step that began after the others were dismissed. */
static bool may_spawn(const struct head *head, const struct member *parent, struct address asker)
{
	const struct child *child = child_find(head, asker.step);

	return head->plan->host->plan_step && !head->status && !(child && child->dismissed) &&
	       parent && asker.node < parent->info.layout.node_count;
}

void births_on_spawn(struct head *head, struct sender from, struct reader *body)
{
	const unsigned timeout_ms = read_u32(body);
	const struct bytes info = read_bytes(body);
	const struct member *parent = roster_find_parent(head, from.address.step, info);
	struct birth birth = { .asker = from };
	struct dconn_error error;
	struct spawn_request order;
	const bool valid = spawn_request_read(&order, body->rest, &error);

	if (body->failed || !may_spawn(head, parent, from.address)) {
		office_reply(head, from, POST_FAILED, NULL);
		spawn_request_free(&order);
		return;
	}
	text_format(birth.asker_name, sizeof(birth.asker_name), "rank %u of step %s",
		    order.parent_rank, parent->info.step_name);
	text_format(birth.program, sizeof(birth.program), "%s",
		    order.app_count ? order.apps[0].program : "");
	birth.rank_count = order.rank_count;
	if (valid)
		begin(head, &birth,
		      &(struct step_request){ &order, basename(birth.program),
					      parent->info.layout.hosts[from.address.node] },
		      body->rest, timeout_ms);
	else
		answer(head, &birth, SPAWN_INVALID, error.text);
	spawn_request_free(&order);
}

/* Our PATH serves tasks that have none, as with srun --export=NONE. */
void births_on_order(struct head *head, struct sender from, struct reader *body)
{
	struct child *child = child_find(head, from.address.step);
	const char *search = getenv("PATH");
	struct writer reply = { 0 };
	struct bytes order;

	if (!is_open(child)) {
		office_reply(head, from, POST_FAILED, NULL);
		return;
	}
	order = writer_bytes(&child->birth.order);
	write_u32(&reply, child->step);
	write_text(&reply, search ? search : "/usr/bin:/bin");
	write_raw(&reply, order.data, order.size);
	office_reply(head, from, POST_OK, &reply);
}

/* An agent that has gone needs no introduction, so any reply will do. */
static void on_introduced(void *context, enum post_status status, struct reader *body)
{
	struct head *head = context;
	struct child *child;

	if (--head->family.introductions)
		return;
	LIST_FOREACH(child, &head->family.children, in_family)
		if (child->birth.stage == BIRTH_INTRODUCING)
			conclude(child, SPAWN_FINE, roster_find(head, child->step)->info.nspace);
}

static struct writer introduction_of(const struct member *member)
{
	struct writer body = { 0 }, info = { 0 };

	step_info_write(member->info.nspace, member->info.step_name, &member->info.layout, &info);
	write_u32(&body, member->step);
	write_bytes(&body, writer_bytes(&info));
	body.failed |= info.failed;
	writer_free(&info);
	return body;
}

static void introduce_to(struct head *head, const struct member *member, const struct member *other)
{
	struct writer body = introduction_of(other);

	office_tell(head, (struct address){ member->step, POST_ALL }, POST_KIN, &body);
	for (dconn_node node = 0; node < other->info.layout.node_count; node++) {
		body = introduction_of(member);
		head->family.introductions++;
		office_ask(head, (struct address){ other->step, node }, POST_KIN, &body, 0,
			   on_introduced, head);
	}
}

static void introduce(struct child *child)
{
	struct head *head = child->head;
	const struct member *member =
		roster_add(head, child->step, writer_bytes(&child->birth.info));
	const struct member *other;

	if (!member) {
		conclude(child, SPAWN_NOT_LAUNCHED, "its step cannot be recorded");
		return;
	}
	text_format(child->step_name, sizeof(child->step_name), "%s", member->info.step_name);
	child->birth.stage = BIRTH_INTRODUCING;
	head->family.introductions++; /* ours, since a reply may come at once */
	LIST_FOREACH(other, &head->family.roster, in_roster)
		if (other != member)
			introduce_to(head, member, other);
	on_introduced(head, POST_OK, NULL);
}

static bool hold(struct birth *birth, struct sender agent)
{
	struct sender *ready = reallocarray(birth->ready, birth->ready_count + 1, sizeof(*ready));

	if (ready) {
		birth->ready = ready;
		ready[birth->ready_count++] = agent;
	}
	return ready != NULL;
}

void births_on_ready(struct head *head, struct sender from, struct reader *body)
{
	struct child *child = child_find(head, from.address.step);
	const enum spawn_fault fault = read_below(body, SPAWN_FAULTS);
	const char *cause = read_text(body);
	const uint32_t node_count = read_u32(body);

	if (body->failed || !child || child->birth.stage != BIRTH_STARTING ||
	    !hold(&child->birth, from)) {
		office_reply(head, from, POST_FAILED, NULL);
		return;
	}
	write_raw(&child->birth.info, body->rest.data, body->rest.size);
	if (fault != SPAWN_FINE)
		conclude(child, fault, cause);
	else if (child->birth.ready_count == node_count)
		introduce(child);
}

void birth_end(struct child *child)
{
	char cause[128];

	if (!is_open(child))
		return;
	text_format(cause, sizeof(cause),
		    "the launcher of its %u ranks ended with status %d before they ran",
		    child->birth.rank_count, child->exit_code);
	conclude(child, SPAWN_NOT_LAUNCHED, cause);
}
