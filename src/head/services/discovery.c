#include "head/services/discovery.h"

#include "config/limits.h"
#include "head/core/output.h"
#include "head/core/peers.h"
#include "head/names/open_mpi_port.h"
#include "head/spawn/job_table.h"
#include "util/clock.h"
#include "util/text.h"

/* A step that we have invited. */
struct invited_step {
	LIST_ENTRY(invited_step) listed;
	struct head *head;
	char nspace[FAMILY_NAME_SIZE];
	char *nodes;
	struct invitation invitation;
	uint64_t deadline_ms; /* 0 once that has passed; it may still answer */
	struct blocking_call delivery;
	bool is_delivering, was_delivered;
};

struct discovery {
	struct head *head;
	LIST_HEAD(, invited_step) invited;
	struct event *retry;
	uint64_t deadline_ms; /* while a list of the steps is wanted; else 0 */
	bool is_listing, is_outdated, has_listed;

	/* The other thread's, while it lists. */
	struct blocking_call listing;
	struct writer steps;
	struct dconn_error error;
	bool is_listed;
};

static enum invitation_state state_of(const struct invited_step *step)
{
	return peers_invitation_state(step->head, step->invitation.auth.node);
}

static bool is_awaited(const struct invited_step *step)
{
	return step->deadline_ms && state_of(step) == INVITATION_OPEN;
}

/* No rank of the family is left to meet anyone. */
static bool is_pointless(const struct head *head)
{
	return head->is_closing && LIST_EMPTY(&head->children);
}

static void deliver(struct blocking_call *call)
{
	struct invited_step *step = CONTAINER_OF(call, struct invited_step, delivery);

	step->was_delivered =
		step->head->plan->host->deliver(step->nspace, step->nodes, step->invitation);
}

/* A step that takes no invitation has ended, has another MPI plugin, or has yet to start. */
static void on_delivered(struct blocking_call *call)
{
	struct invited_step *step = CONTAINER_OF(call, struct invited_step, delivery);

	step->is_delivering = false;
	if (!step->was_delivered)
		peers_withdraw(step->head, step->invitation.auth.node);
}

static void start_delivery(struct invited_step *step)
{
	struct offload *calls = step->head->system.cluster_calls;

	step->is_delivering = true;
	calls->submit(calls, &step->delivery);
}

static bool is_known(const struct head *head, const char *nspace)
{
	const struct invited_step *step;

	LIST_FOREACH(step, &head->discovery->invited, listed)
		if (strcmp(step->nspace, nspace) == 0 && state_of(step) != INVITATION_VOID)
			return true;
	return strcmp(nspace, head->plan->nspace) == 0 || job_table_find_named(head, nspace) ||
	       peer_of_family(head, nspace);
}

static void forget(struct invited_step *step)
{
	LIST_REMOVE(step, listed);
	free(step->nodes);
	free(step);
}

static void forget_void(struct discovery *discovery)
{
	for (struct invited_step *step = LIST_FIRST(&discovery->invited), *next; step;
	     step = next) {
		next = LIST_NEXT(step, listed);
		if (!step->is_delivering && state_of(step) == INVITATION_VOID)
			forget(step);
	}
}

static void invite_all(struct discovery *discovery)
{
	struct reader steps = reader_of(must_write(&discovery->steps));
	struct head *head = discovery->head;

	forget_void(discovery);
	while (steps.rest.size && !steps.failed) {
		const char *nspace = read_text(&steps), *nodes = read_text(&steps);
		struct invited_step *step;

		if (is_known(head, nspace))
			continue;
		step = NEW(struct invited_step, .head = head, .nodes = must(strdup(nodes)),
			   .invitation = peers_invite(head),
			   .deadline_ms = clock_ms() + head->lost_after_ms,
			   .delivery = { deliver, .done = on_delivered });
		text_format(step->nspace, sizeof(step->nspace), "%s", nspace);
		LIST_INSERT_HEAD(&discovery->invited, step, listed);
		start_delivery(step);
	}
}

static void start_listing(struct discovery *discovery)
{
	struct offload *calls = discovery->head->system.cluster_calls;

	discovery->is_listing = true;
	discovery->is_outdated = false;
	calls->submit(calls, &discovery->listing);
}

static void list(struct blocking_call *call)
{
	struct discovery *discovery = CONTAINER_OF(call, struct discovery, listing);

	discovery->is_listed =
		discovery->head->plan->host->list_steps(&discovery->steps, &discovery->error);
}

static void on_listed(struct blocking_call *call)
{
	struct discovery *discovery = CONTAINER_OF(call, struct discovery, listing);
	struct head *head = discovery->head;
	const bool invites = !is_pointless(head) && discovery->is_listed;

	if (invites)
		invite_all(discovery);
	writer_free(&discovery->steps);
	discovery->is_listing = false;
	discovery->has_listed |= invites;
	if (invites && discovery->is_outdated)
		start_listing(discovery);
	else if (invites)
		discovery->deadline_ms = 0;
	head_review_soon(head);
}

/* Only a new delivery shows whether a step that does not answer has ended. */
static void retry_invitation(struct invited_step *step)
{
	if (clock_ms() >= step->deadline_ms) {
		step->deadline_ms = 0;
		head_say(step->head,
			 "the launcher of %s does not answer, so step %s goes on without its names "
			 "and ranks",
			 step->nspace, step->head->plan->step_name);
	} else if (!step->is_delivering) {
		start_delivery(step);
	}
}

static void retry_listing(struct discovery *discovery)
{
	if (clock_ms() >= discovery->deadline_ms) {
		discovery->deadline_ms = 0;
		head_say(discovery->head, "step %s cannot look for the other steps of its job (%s)",
			 discovery->head->plan->step_name,
			 discovery->is_listing ? "Slurm does not answer" : discovery->error.text);
	} else if (!discovery->is_listing) {
		start_listing(discovery);
	}
}

static void on_retry(evutil_socket_t fd, short what, void *argument)
{
	struct discovery *discovery = argument;
	struct invited_step *step;

	if (discovery->deadline_ms)
		retry_listing(discovery);
	LIST_FOREACH(step, &discovery->invited, listed)
		if (is_awaited(step))
			retry_invitation(step);
	if (!discovery_is_over(discovery->head))
		timer_start(discovery->retry, LIMIT_INVITATION_MS);
	head_review_soon(discovery->head);
}

void discovery_start(struct head *head)
{
	struct discovery *discovery = head->discovery;

	if (!head->plan->host->list_steps || is_pointless(head))
		return;
	if (!discovery) {
		discovery = head->discovery =
			NEW(struct discovery, head, .listing = { list, .done = on_listed });
		discovery->retry = must(evtimer_new(head->system.events, on_retry, discovery));
	}
	discovery->deadline_ms = clock_ms() + head->lost_after_ms;
	timer_start(discovery->retry, LIMIT_INVITATION_MS);
	if (discovery->is_listing)
		discovery->is_outdated = true;
	else
		start_listing(discovery);
}

void discovery_start_once(struct head *head)
{
	if (!head->discovery || (!head->discovery->has_listed && !head->discovery->deadline_ms))
		discovery_start(head);
}

bool discovery_is_over(const struct head *head)
{
	const struct invited_step *step;

	if (!head->discovery)
		return true;
	LIST_FOREACH(step, &head->discovery->invited, listed)
		if (is_awaited(step))
			return false;
	return !head->discovery->deadline_ms;
}

bool discovery_knows_port_job(const struct head *head, uint32_t job)
{
	bool is_running = port_job_is(job, head->plan->nspace);
	const struct invited_step *step;
	const struct known_step *known;
	const struct peer *peer;

	LIST_FOREACH(known, &head->steps, in_table)
		is_running |= port_job_is(job, known->info.nspace);
	LIST_FOREACH(peer, &head->peers, at_head)
		is_running |= port_job_is(job, peer->family);
	if (head->discovery)
		LIST_FOREACH(step, &head->discovery->invited, listed)
			is_running |=
				port_job_is(job, step->nspace) && state_of(step) != INVITATION_VOID;
	return is_running;
}

void discovery_close(struct head *head)
{
	if (!head->discovery)
		return;
	for (struct invited_step *step = LIST_FIRST(&head->discovery->invited), *next; step;
	     step = next) {
		next = LIST_NEXT(step, listed);
		forget(step);
	}
	event_free(head->discovery->retry);
	free(head->discovery);
}

/* A spawned step serves dconn status itself, and leaves another family to its root. */
void discovery_on_invitation(struct head *head, struct rpc_sender from, struct reader *body)
{
	struct invitation invitation;
	const bool is_valid = invitation_read(&invitation, body->rest);
	struct writer copy = { 0 };

	rpc_reply(&head->rpc, from, is_valid ? RPC_OK : RPC_MALFORMED, NULL);
	if (!is_valid)
		return;
	if (invitation.family[0] && head->step != RPC_ROOT) {
		invitation_write(&invitation, &copy);
		rpc_notify(&head->rpc, ROOT_HEAD, TOPIC_INVITATION, &copy);
	} else if (strcmp(invitation.family, head->plan->nspace) == 0) {
		peers_withdraw(head, invitation.auth.node);
	} else {
		peers_accept(head, &invitation);
	}
}
