#include "head/spawn/spawn.h"

#include "head/core/output.h"
#include "head/spawn/children.h"
#include "head/spawn/job_table.h"
#include "util/clock.h"
#include "util/log.h"
#include "util/text.h"

enum stage {
	STAGE_STARTING,
	STAGE_ANNOUNCING,
	STAGE_ANSWERED,
};

/* Freed when its child has ended, or was never started. */
struct spawn {
	struct child child;
	LIST_ENTRY(spawn) unanswered;
	enum stage stage;
	struct rpc_sender asker;
	unsigned timeout_ms;
	struct event *deadline;
	char program[128], parent_host[256];
	struct writer packed, info; /* the request, and the new step's step_info */
	struct spawn_request request;
	struct rpc_sender *ready; /* the agents that wait for our reply */
	uint32_t ready_count;

	/* While the launcher plans the step, which may ask Slurm's controller. */
	struct blocking_call planning;
	struct command command;
	enum spawn_fault fault;
	struct dconn_error error;
};

/* NULL unless that step is a child whose spawn is in this stage. */
static struct spawn *find_spawn(const struct head *head, uint32_t step, enum stage stage)
{
	struct child *child = child_find(head, step);
	struct spawn *spawn = child ? CONTAINER_OF(child, struct spawn, child) : NULL;

	return spawn && spawn->stage == stage ? spawn : NULL;
}

static void answer(struct spawn *spawn, enum spawn_fault fault, const char *text)
{
	struct head *head = spawn->child.head;
	struct writer body = { 0 };

	if (spawn->stage == STAGE_ANSWERED)
		return;
	LIST_REMOVE(spawn, unanswered);
	spawn->stage = STAGE_ANSWERED;
	spawn->child.has_started = fault == SPAWN_FINE;
	for (uint32_t i = 0; i < spawn->ready_count; i++)
		rpc_reply(&head->rpc, spawn->ready[i], fault == SPAWN_FINE ? RPC_OK : RPC_FAILED,
			  NULL);
	if (!spawn->child.is_dismissed) {
		if (fault != SPAWN_FINE && head->unprinted < MAX_UNPRINTED)
			head_say(head, "%s cannot spawn%s%s: %s", spawn->child.parent_name,
				 spawn->program[0] ? " " : "", spawn->program, text);
		write_u32(&body, fault);
		write_text(&body, text);
		rpc_reply(&head->rpc, spawn->asker, RPC_OK, &body);
	}
	event_discard(spawn->deadline);
	free(spawn->ready);
	spawn_request_free(&spawn->request);
	writer_free(&spawn->packed);
	writer_free(&spawn->info);
}

static void on_child_ended(struct child *child)
{
	struct spawn *spawn = CONTAINER_OF(child, struct spawn, child);
	char cause[128];

	text_format(cause, sizeof(cause),
		    "the launcher of its %u ranks ended with status %d before they ran",
		    spawn->request.rank_count, child->exit_code);
	answer(spawn, SPAWN_NOT_LAUNCHED, cause);
	child->head->on_step_ended(child->head, child->link.step, child->outcome == OUTCOME_FAILED);
	free(spawn);
}

static void on_deadline(evutil_socket_t fd, short what, void *argument)
{
	struct spawn *spawn = argument;

	answer(spawn, SPAWN_TIMED_OUT, "its step did not start within the time limit");
	child_dismiss(&spawn->child);
}

/* Nobody would end a step that began after the others were dismissed. */
static bool may_spawn(const struct head *head, uint32_t step)
{
	const struct child *parent = child_find(head, step);

	return head->plan->host->plan_step && !head_status(head) &&
	       (step == RPC_ROOT ? !head->is_closing : parent && !parent->is_dismissed);
}

static void plan(struct blocking_call *call)
{
	struct spawn *spawn = CONTAINER_OF(call, struct spawn, planning);
	const struct step_request request = { &spawn->request, basename(spawn->program),
					      spawn->parent_host };

	spawn->fault =
		spawn->child.head->plan->host->plan_step(&request, &spawn->command, &spawn->error);
}

static void on_planned(struct blocking_call *call)
{
	struct spawn *spawn = CONTAINER_OF(call, struct spawn, planning);
	struct head *head = spawn->child.head;

	if (spawn->child.is_dismissed || !may_spawn(head, spawn->asker.address.step)) {
		rpc_reply(&head->rpc, spawn->asker, RPC_FAILED, NULL);
		spawn->child.is_dismissed = true;
		spawn->fault = SPAWN_NOT_LAUNCHED;
	}
	if (spawn->fault == SPAWN_FINE &&
	    !child_start(&spawn->child, &spawn->command, &spawn->error))
		spawn->fault = SPAWN_NOT_LAUNCHED;
	command_free(&spawn->command);
	if (spawn->fault != SPAWN_FINE) {
		answer(spawn, spawn->fault, spawn->error.text);
		free(spawn);
	} else if (spawn->timeout_ms) {
		spawn->deadline = must(evtimer_new(head->system.events, on_deadline, spawn));
		timer_start(spawn->deadline, spawn->timeout_ms);
	}
}

/* The root's own step enters the job table here, with the step_info of its first spawn. */
void spawn_serve(struct head *head, struct rpc_sender from, struct reader *body)
{
	const unsigned timeout_ms = read_u32(body);
	const struct bytes info = read_bytes(body);
	const struct known_step *parent = job_table_find(head, from.address.step);
	const bool is_allowed = !body->failed && may_spawn(head, from.address.step);
	struct spawn *spawn;
	bool is_valid;

	if (!parent && is_allowed && from.address.step == RPC_ROOT)
		parent = job_table_add(head, RPC_ROOT, info);
	if (!parent || !is_allowed || from.address.node >= parent->info.layout.node_count) {
		rpc_reply(&head->rpc, from, RPC_FAILED, NULL);
		return;
	}
	spawn = NEW(struct spawn, .child = { head, from.address.step, .on_ended = on_child_ended },
		    .asker = from, .timeout_ms = timeout_ms,
		    .planning = { plan, .done = on_planned });
	LIST_INSERT_HEAD(&head->spawns, spawn, unanswered);
	write_raw(&spawn->packed, body->rest.data, body->rest.size);
	is_valid = spawn_request_read(&spawn->request, must_write(&spawn->packed), &spawn->error);
	spawn->child.program = from.address.step == RPC_ROOT
				       ? spawn->request.program
				       : child_find(head, from.address.step)->program;
	text_format(spawn->child.parent_name, sizeof(spawn->child.parent_name),
		    "rank %u of step %s", spawn->request.parent_rank, parent->info.step_name);
	text_format(spawn->parent_host, sizeof(spawn->parent_host), "%s",
		    parent->info.layout.hosts[from.address.node]);
	text_format(spawn->program, sizeof(spawn->program), "%s",
		    spawn->request.app_count ? spawn->request.apps[0].program : "");
	log_info("%s spawns %s", spawn->child.parent_name, spawn->program);
	if (is_valid) {
		head->system.launcher_calls->submit(head->system.launcher_calls, &spawn->planning);
	} else {
		answer(spawn, SPAWN_INVALID, spawn->error.text);
		free(spawn);
	}
}

/* The parent has had an error, so no child may run. One with no launcher yet is being planned. */
void spawn_cancel(struct head *head, struct rpc_sender from, struct reader *body)
{
	struct spawn *spawn = LIST_FIRST(&head->spawns);

	while (spawn && !rpc_sender_equals(spawn->asker, from))
		spawn = LIST_NEXT(spawn, unanswered);
	if (spawn && spawn->child.pid)
		on_deadline(-1, 0, spawn);
	else if (spawn)
		spawn->child.is_dismissed = true;
}

/* Its children may be waiting for it, inside MPI. */
void spawn_on_program_failed(struct head *head, struct rpc_sender from, struct reader *body)
{
	const uint32_t program = read_u32(body);
	struct spawn *spawn;

	if (!program)
		return;
	if (children_dismiss_of(head, program)) {
		head->children_status = head->children_status ? head->children_status : 1;
		head_say(head,
			 "process %u of step %s has ended without finalizing; ending the steps "
			 "that it spawned",
			 program, head->plan->step_name);
	}
	LIST_FOREACH(spawn, &head->spawns, unanswered)
		spawn->child.is_dismissed |= spawn->child.program == program;
}

/* Our PATH serves tasks that have none, as with srun --export=NONE. */
void spawn_serve_request(struct head *head, struct rpc_sender from, struct reader *body)
{
	struct spawn *spawn = find_spawn(head, from.address.step, STAGE_STARTING);
	const char *search = getenv("PATH");
	struct writer reply = { 0 };

	if (spawn) {
		const struct bytes packed = must_write(&spawn->packed);

		write_u32(&reply, from.address.step);
		write_text(&reply, search ? search : "/usr/bin:/bin");
		write_raw(&reply, packed.data, packed.size);
	}
	rpc_reply(&head->rpc, from, spawn ? RPC_OK : RPC_FAILED, &reply);
}

/* An agent that has gone needs no announcement, so any reply will do. */
static void on_announced(void *context, enum rpc_status status, struct reader *body)
{
	struct head *head = context;
	struct child *child;

	if (--head->open_announcements)
		return;
	LIST_FOREACH(child, &head->children, of_root) {
		struct spawn *spawn = CONTAINER_OF(child, struct spawn, child);

		if (spawn->stage == STAGE_ANNOUNCING)
			answer(spawn, SPAWN_FINE,
			       job_table_find(head, child->link.step)->info.nspace);
	}
}

/* The new agents get their news ahead of our reply, so they need not confirm it. */
static void announce_to(struct head *head, const struct known_step *new,
			const struct known_step *old)
{
	struct writer body = job_table_announcement(old);

	rpc_notify(&head->rpc, (struct rpc_address){ new->step, RPC_ALL }, TOPIC_NEW_STEP, &body);
	for (dconn_node node = 0; node < old->info.layout.node_count; node++) {
		body = job_table_announcement(new);
		head->open_announcements++;
		rpc_call(&head->rpc, (struct rpc_address){ old->step, node }, TOPIC_NEW_STEP, &body,
			 0, on_announced, head);
	}
}

static void announce(struct head *head, struct spawn *spawn)
{
	const struct known_step *new =
		job_table_add(head, spawn->child.link.step, must_write(&spawn->info));
	const struct known_step *old;

	if (!new) {
		answer(spawn, SPAWN_NOT_LAUNCHED, "its step cannot be recorded");
		return;
	}
	text_format(spawn->child.step_name, sizeof(spawn->child.step_name), "%s",
		    new->info.step_name);
	spawn->stage = STAGE_ANNOUNCING;
	head->open_announcements++; /* our own, in case there is no other step */
	LIST_FOREACH(old, &head->steps, in_table)
		if (old != new && !rpc_is_outside(old->step))
			announce_to(head, new, old);
	on_announced(head, RPC_OK, NULL);
}

void spawn_on_ready(struct head *head, struct rpc_sender from, struct reader *body)
{
	struct spawn *spawn = find_spawn(head, from.address.step, STAGE_STARTING);
	const enum spawn_fault fault = read_below(body, SPAWN_FAULTS);
	const char *cause = read_text(body);
	const uint32_t node_count = read_u32(body);

	if (body->failed || !spawn) {
		rpc_reply(&head->rpc, from, RPC_FAILED, NULL);
		return;
	}
	spawn->ready = must(reallocarray(spawn->ready, spawn->ready_count + 1, sizeof(from)));
	spawn->ready[spawn->ready_count++] = from;
	write_raw(&spawn->info, body->rest.data, body->rest.size); /* only node 0 sends it */
	if (fault != SPAWN_FINE)
		answer(spawn, fault, cause);
	else if (spawn->ready_count == node_count)
		announce(head, spawn);
}
