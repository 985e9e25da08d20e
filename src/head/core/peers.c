#include "head/core/peers.h"

#include <errno.h>
#include <sodium.h>

#include "config/limits.h"
#include "head/core/output.h"
#include "rpc/client.h"
#include "util/clock.h"
#include "util/log.h"
#include "util/text.h"

/* A session with a peer. Two roots that invite each other have two, and each sends on its first. */
struct peer_link {
	LIST_ENTRY(peer_link) at_head;
	TAILQ_ENTRY(peer_link) of_peer;
	struct head *head;
	struct peer *peer;    /* NULL until our invitation is accepted */
	struct event *expiry; /* ends the link, and its peer */
	bool is_dialled;

	struct client client; /* if we dial */
	struct auth auth;
	struct invitee invitee; /* if the peer does */
};

struct step_number {
	LIST_ENTRY(step_number) of_peer;
	uint32_t ours, theirs;
};

static struct session *session_of(struct peer_link *link)
{
	return link->is_dialled ? &link->client.session : &link->invitee.session;
}

/* A spawned step passes on its root's numbers too, so its own are in the upper half. */
uint32_t peer_step(struct peer *peer, uint32_t theirs)
{
	const uint32_t base = RPC_OUTSIDE + (peer->head->step == RPC_ROOT ? 0 : RPC_OUTSIDE / 2);
	struct step_number *number;

	LIST_FOREACH(number, &peer->numbers, of_peer)
		if (number->theirs == theirs)
			return number->ours;
	number = NEW(struct step_number, .ours = base + ++peer->head->last_step, .theirs = theirs);
	LIST_INSERT_HEAD(&peer->numbers, number, of_peer);
	return number->ours;
}

static struct step_number *find_number(const struct peer *peer, uint32_t ours)
{
	struct step_number *number;

	LIST_FOREACH(number, &peer->numbers, of_peer)
		if (number->ours == ours)
			break;
	return number;
}

struct peer *peer_of_step(const struct head *head, uint32_t step)
{
	struct peer *peer;

	LIST_FOREACH(peer, &head->peers, at_head)
		if (find_number(peer, step))
			break;
	return peer;
}

struct peer *peer_of_family(const struct head *head, const char *family)
{
	struct peer *peer;

	LIST_FOREACH(peer, &head->peers, at_head)
		if (family[0] && strcmp(peer->family, family) == 0)
			break;
	return peer;
}

/* The root's number stays, as its head outlasts its step. */
static void end_step(struct peer *peer, struct step_number *number)
{
	const uint32_t step = number->ours;
	struct head *head = peer->head;

	if (step != peer->root) {
		LIST_REMOVE(number, of_peer);
		free(number);
		rpc_cancel_all(&head->rpc, (struct rpc_address){ step, RPC_ALL }, RPC_UNREACHABLE);
	}
	head->on_step_ended(head, step, false); /* peer_fail_step() tells of a failure */
}

void peer_end_step(struct peer *peer, uint32_t step)
{
	struct step_number *number = find_number(peer, step);

	if (number)
		end_step(peer, number);
}

void peer_fail_step(struct peer *peer, uint32_t step)
{
	struct writer body = { 0 };

	if (!peer->has_described_steps)
		return;
	write_u32(&body, step);
	rpc_notify(&peer->head->rpc, EVERY_AGENT, TOPIC_STEP_FAILED, &body);
}

/* The steps of a launcher that has gone die with it. Agents know those that had ended before. */
static void fail_all_steps(struct peer *peer)
{
	const struct step_number *number;

	LIST_FOREACH(number, &peer->numbers, of_peer)
		peer_fail_step(peer, number->ours);
}

static void end_all_steps(struct peer *peer)
{
	for (struct step_number *number = LIST_FIRST(&peer->numbers), *next; number;
	     number = next) {
		next = LIST_NEXT(number, of_peer);
		end_step(peer, number);
	}
	rpc_cancel_all(&peer->head->rpc, (struct rpc_address){ peer->root, RPC_ALL },
		       RPC_UNREACHABLE);
}

static void free_link(struct peer_link *link)
{
	LIST_REMOVE(link, at_head);
	if (link->is_dialled)
		client_close(&link->client);
	else
		invitee_close(&link->invitee);
	event_free(link->expiry);
	free(link);
}

static void free_peer(struct peer *peer)
{
	log_info("the session with %s has ended", peer->family[0] ? peer->family : "a command");
	LIST_REMOVE(peer, at_head);
	for (struct peer_link *link = TAILQ_FIRST(&peer->links), *next; link; link = next) {
		next = TAILQ_NEXT(link, of_peer);
		free_link(link);
	}
	fail_all_steps(peer);
	if (peer->family[0])
		end_all_steps(peer);
	for (struct step_number *number = LIST_FIRST(&peer->numbers), *next; number;
	     number = next) {
		next = LIST_NEXT(number, of_peer);
		free(number);
	}
	event_free(peer->watch);
	free(peer);
}

static void on_expiry(evutil_socket_t fd, short what, void *argument)
{
	struct peer_link *link = argument;
	struct head *head = link->head;

	if (link->peer)
		free_peer(link->peer);
	else
		free_link(link);
	head_review_soon(head);
}

/* A launcher that is stopped may go on, so its sessions stay, and only the waits for it fail. */
static void on_pong(void *context, enum rpc_status status, struct reader *body)
{
	struct peer *peer = context;

	peer->is_pinged = false;
	if (status != RPC_TIMED_OUT)
		return;
	head_say(peer->head,
		 "the launcher of %s has not answered for %u s, so the calls of step %s that wait "
		 "for it fail",
		 peer->family, peer->head->lost_after_ms / 1000, peer->head->plan->step_name);
	end_all_steps(peer);
	if (peer->subscription == SUBSCRIPTION_SETTLED)
		peer->subscription = SUBSCRIPTION_LAPSED;
	head_review_soon(peer->head);
}

static void on_watch(evutil_socket_t fd, short what, void *argument)
{
	struct peer *peer = argument;

	if (peer->is_pinged)
		return;
	peer->is_pinged = true;
	rpc_call(&peer->head->rpc, peer_root(peer), TOPIC_PING, NULL, peer->head->lost_after_ms,
		 on_pong, peer);
}

/* Agents repeat a fact for as long as they wait. No call fails for lack of a reply about names. */
static bool shows_wait(const struct rpc_message *message)
{
	return strcmp(message->topic, TOPIC_FACT) == 0 ||
	       strcmp(message->topic, TOPIC_FIND_STEP) == 0;
}

enum rpc_status peers_route(struct head *head, struct rpc_message message)
{
	struct peer *peer = peer_of_step(head, message.to.step);

	if (!peer)
		return RPC_UNREACHABLE;
	if (shows_wait(&message) && !evtimer_pending(peer->watch, NULL))
		timer_start(peer->watch, LIMIT_ROUND_MS(head->lost_after_ms));
	message.to.step = find_number(peer, message.to.step)->theirs;
	return session_send(session_of(TAILQ_FIRST(&peer->links)), &message);
}

static void receive(struct peer_link *link, struct rpc_message *message)
{
	struct head *head = link->head;

	if (message->kind == RPC_REPLY) {
		rpc_on_reply(&head->rpc, message);
		return;
	}
	message->from.address.step = peer_step(link->peer, message->from.address.step);
	if (message->to.step == RPC_OWN_STEP)
		message->to.step = head->step;
	if (rpc_address_equals(message->to, head->rpc.self))
		head->serve(head, message);
	else if (message->to.step < RPC_OUTSIDE)
		rpc_forward(&head->rpc, *message);
	else
		rpc_reply(&head->rpc, message->from, RPC_UNREACHABLE, NULL);
}

static void add_to_peer(struct peer_link *link, const char *family)
{
	struct head *head = link->head;
	struct peer *peer = peer_of_family(head, family);

	if (!peer) {
		peer = NEW(struct peer, .head = head);
		text_format(peer->family, sizeof(peer->family), "%s", family);
		TAILQ_INIT(&peer->links);
		peer->root = peer_step(peer, RPC_ROOT);
		peer->watch = must(evtimer_new(head->system.events, on_watch, peer));
		LIST_INSERT_HEAD(&head->peers, peer, at_head);
		log_info("a session with %s begins", family[0] ? family : "a command");
	}
	link->peer = peer;
	TAILQ_INSERT_TAIL(&peer->links, link, of_peer);
	head_review_soon(head);
}

static struct peer_link *new_link(struct head *head)
{
	struct peer_link *link = NEW(struct peer_link, .head = head);

	link->expiry = must(evtimer_new(head->system.events, on_expiry, link));
	LIST_INSERT_HEAD(&head->peer_links, link, at_head);
	return link;
}

static void on_dialled_message(struct session *session, struct rpc_message *message)
{
	receive(CONTAINER_OF(session, struct peer_link, client.session), message);
}

static void on_down(struct client *client)
{
	timer_start(CONTAINER_OF(client, struct peer_link, client)->expiry, 0);
}

void peers_accept(struct head *head, const struct invitation *invitation)
{
	const char *family = head->plan->nspace;
	struct peer_link *link;

	LIST_FOREACH(link, &head->peer_links, at_head)
		if (link->is_dialled &&
		    sodium_memcmp(&link->auth.node_key, &invitation->auth.node_key,
				  sizeof(struct key)) == 0)
			return;
	link = new_link(head);
	link->is_dialled = true;
	link->auth = invitation->auth;
	link->auth.credential = (struct bytes){ (const uint8_t *)family, strlen(family) };
	client_open(&link->client,
		    &(struct client_plan){ head->system.events, head->system.transport, &link->auth,
					   ROLE_AGENT, head->lost_after_ms,
					   .on_message = on_dialled_message, .on_down = on_down,
					   .ends_when_refused = true });
	add_to_peer(link, invitation->family);
}

static void on_invitee_message(struct session *session, struct rpc_message *message)
{
	receive(CONTAINER_OF(session, struct peer_link, invitee.session), message);
}

/* A live peer dials again: at once if it has closed the connection itself. */
static void on_invitee_broken(struct session *session, int error)
{
	struct peer_link *link = CONTAINER_OF(session, struct peer_link, invitee.session);

	timer_start(link->expiry,
		    !error || error == EPIPE ? LIMIT_CLOSED_MS : link->head->lost_after_ms);
}

static void on_joined(struct inviter *inviter, struct invitee *invitee, const struct hello *hello)
{
	struct peer_link *link = CONTAINER_OF(invitee, struct peer_link, invitee);
	const struct bytes name = hello->auth.credential;
	char family[FAMILY_NAME_SIZE];

	if (link->peer) {
		evtimer_del(link->expiry);
		return;
	}
	text_format(family, sizeof(family), "%.*s", (int)name.size, (const char *)name.data);
	if (release_is_compatible(&hello->release)) {
		add_to_peer(link, family);
		return;
	}
	log_warn("%s has " RELEASE_FORMAT ", so the two steps cannot meet", family,
		 RELEASE_WORDS(&hello->release));
	timer_start(link->expiry, 0);
}

/* An invitation's number is above those of the nodes, which is how admission tells them apart. */
struct invitation peers_invite(struct head *head)
{
	struct peer_link *link = new_link(head);
	struct invitation invitation;

	if (!head->inviter)
		head->inviter = NEW(struct inviter, on_joined, head->contact,
				    .last_number = head->plan->layout->node_count);
	link->invitee.session =
		(struct session){ on_invitee_message, .on_broken = on_invitee_broken };
	invitation = inviter_invite(head->inviter, &link->invitee);
	text_format(invitation.family, sizeof(invitation.family), "%s", head->plan->nspace);
	return invitation;
}

static struct peer_link *find_invited(const struct head *head, uint32_t number)
{
	struct peer_link *link;

	LIST_FOREACH(link, &head->peer_links, at_head)
		if (!link->is_dialled && link->invitee.number == number)
			break;
	return link;
}

enum invitation_state peers_invitation_state(const struct head *head, uint32_t number)
{
	const struct peer_link *link = find_invited(head, number);

	if (!link)
		return INVITATION_VOID;
	return link->peer ? INVITATION_ACCEPTED : INVITATION_OPEN;
}

void peers_withdraw(struct head *head, uint32_t number)
{
	struct peer_link *link = find_invited(head, number);

	if (link && !link->peer)
		on_expiry(-1, 0, link);
}

void peers_close(struct head *head)
{
	for (struct peer *peer = LIST_FIRST(&head->peers), *next; peer; peer = next) {
		next = LIST_NEXT(peer, at_head);
		free_peer(peer);
	}
	for (struct peer_link *link = LIST_FIRST(&head->peer_links), *next; link; link = next) {
		next = LIST_NEXT(link, at_head);
		free_link(link);
	}
	free(head->inviter);
}
