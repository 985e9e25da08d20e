#include "head/core/router.h"

#include <errno.h>
#include <signal.h>

#include "head/core/peers.h"
#include "util/clock.h"
#include "util/log.h"

/* The head's end of one agent's or monitor's session. */
struct node_session {
	struct session session;
	struct head *head;
	dconn_node node;
	enum role role;
	struct wake_target wake;
};

struct node {
	struct node_session sessions[ROLES];
	uint64_t joined_us; /* 0 until its agent has */
	bool is_gone;
};

static void notify_u32(struct head *head, struct rpc_address to, const char *topic, uint32_t value)
{
	struct writer body = { 0 };

	write_u32(&body, value);
	rpc_notify(&head->rpc, to, topic, &body);
}

/* libdconn would wait for an answer to its sideband message, so its sender is told. */
static void bounce(struct session *session, const struct rpc_message *message)
{
	const struct node_session *to = CONTAINER_OF(session, struct node_session, session);

	if (strcmp(message->topic, TOPIC_SIDEBAND) == 0)
		notify_u32(to->head, message->from.address, TOPIC_NODE_GONE, to->node);
}

/* A request can be refused, but any other message would be lost. */
static enum rpc_status send_on(struct head *head, struct session *session, const char *name,
			       const struct rpc_message *message)
{
	const enum rpc_status status = session_send(session, message);

	if (status != RPC_OK && message->kind != RPC_REQUEST) {
		const struct ending ending = ending_of(
			"Is it stopped?", "the launcher has no room for more messages to %s", name);

		head_fault(head, &ending);
	}
	return status;
}

/* No sender waits for a lost node, so what ranks send to it would pile up without bound. */
static bool is_needless_if_lost(const struct rpc_message *message)
{
	return message->kind == RPC_REQUEST || strcmp(message->topic, TOPIC_NOTIFY) == 0 ||
	       strcmp(message->topic, TOPIC_SIGNAL) == 0;
}

static enum rpc_status to_node(struct head *head, uint32_t address,
			       const struct rpc_message *message)
{
	const enum role role = address & RPC_MONITOR ? ROLE_MONITOR : ROLE_AGENT;
	const dconn_node node = address & ~RPC_MONITOR;
	struct session *session;

	if (node >= head->plan->layout->node_count)
		return RPC_UNREACHABLE;
	session = &head->nodes[node].sessions[role].session;
	if (role == ROLE_AGENT && head->nodes[node].is_gone) {
		bounce(session, message);
		return RPC_UNREACHABLE;
	}
	if (head_evidence(head)->nodes[node].state == NODE_LOST && is_needless_if_lost(message))
		return RPC_UNREACHABLE;
	waker_on_sent(&head->waker, &head->nodes[node].sessions[role].wake);
	return send_on(head, session, head->plan->layout->hosts[node], message);
}

/* Any other step is reached through the root. */
static enum rpc_status to_other_steps(struct head *head, struct rpc_message message)
{
	const uint32_t step = message.to.step;
	enum rpc_status status = RPC_UNREACHABLE;
	struct link *link;

	LIST_FOREACH(link, &head->links, at_head) {
		if (head->step == RPC_ROOT && step != link->step && step != RPC_ALL)
			continue;
		message.to.step = head->step == RPC_ROOT ? link->step : step;
		status = send_on(head, &link->session, "another step", &message);
	}
	return status;
}

static void deliver(struct head *head, const struct rpc_message *message)
{
	if (message->kind == RPC_REPLY)
		rpc_on_reply(&head->rpc, message);
	else
		head->serve(head, message);
}

static enum rpc_status route(struct rpc *rpc, const struct rpc_message *message)
{
	struct head *head = CONTAINER_OF(rpc, struct head, rpc);
	const struct rpc_address to = message->to;

	if (rpc_is_outside(to.step) && (head->step == RPC_ROOT || peer_of_step(head, to.step)))
		return peers_route(head, *message);
	if (to.step != head->step) {
		const enum rpc_status status = to_other_steps(head, *message);

		if (to.step != RPC_ALL || head->step != RPC_ROOT)
			return status;
	}
	if (to.node != RPC_HEAD && to.node != RPC_ALL)
		return to_node(head, to.node, message);
	if (to.node == RPC_HEAD)
		deliver(head, message);
	for (dconn_node node = 0; to.node == RPC_ALL && node < head->plan->layout->node_count;
	     node++)
		to_node(head, node, message);
	return RPC_OK;
}

static void receive(struct head *head, struct rpc_message *message)
{
	if (message->to.step == RPC_OWN_STEP)
		message->to.step = head->step;
	if (message->kind == RPC_REPLY || rpc_address_equals(message->to, head->rpc.self))
		deliver(head, message);
	else
		rpc_forward(&head->rpc, *message);
}

static void mark_gone(struct head *head, dconn_node node)
{
	head->nodes[node].is_gone = true;
	head->nodes[node].sessions[ROLE_AGENT].wake.session = NULL;
	session_close(&head->nodes[node].sessions[ROLE_AGENT].session, bounce);
	rpc_cancel_all(&head->rpc, head_agent(head, node), RPC_UNREACHABLE);
}

/* The monitor's news of the last task may overtake the agent's last messages, so both must end. */
static void check_gone(struct head *head, dconn_node node)
{
	if (!head->nodes[node].is_gone &&
	    !head->nodes[node].sessions[ROLE_AGENT].session.connection &&
	    evidence_tasks_ended(head_evidence(head), node)) {
		mark_gone(head, node);
		runner_tell(&head->errors, &(struct fact){ FACT_CLOSED, .node = node });
	}
}

/* Any message will do as the answer to a ping, which may be queued behind relayed data. */
static void on_node_message(struct session *session, struct rpc_message *message)
{
	const struct node_session *from = CONTAINER_OF(session, struct node_session, session);
	struct head *head = from->head;

	message->from.address =
		head_agent(head, from->node | (from->role == ROLE_MONITOR ? RPC_MONITOR : 0));
	if (from->role == ROLE_AGENT)
		runner_tell(&head->errors, &(struct fact){ FACT_ALIVE, .node = from->node });
	receive(head, message);
	check_gone(head, from->node);
}

/* After a reset the agent may be alive, and dial again. EPIPE means that it had closed first. */
static void on_node_broken(struct session *session, int error)
{
	struct node_session *from = CONTAINER_OF(session, struct node_session, session);
	const bool is_closed = !error || error == EPIPE;

	if (is_closed) /* a live one has dialled again by itself */
		from->wake.session = NULL;
	if (from->role != ROLE_AGENT)
		return;
	log_debug("the connection of %s has ended (%s)",
		  from->head->plan->layout->hosts[from->node], error ? strerror(error) : "closed");
	runner_tell(&from->head->errors,
		    &(struct fact){ is_closed ? FACT_CLOSED : FACT_BROKEN, .node = from->node });
	check_gone(from->head, from->node);
}

void router_import(struct head *head, dconn_node node, struct bytes messages, bool is_all)
{
	struct session *session = &head->nodes[node].sessions[ROLE_AGENT].session;

	if (head->nodes[node].is_gone)
		return;
	if (is_all) /* its closing may be held up by a cut */
		session_disconnect(session);
	session_import(session, messages);
}

void router_attach(struct head *head, const struct hello *hello, struct rpc_connection *connection)
{
	const dconn_node node = hello->auth.node;
	const enum role role = hello->role;
	struct node_session *to = &head->nodes[node].sessions[role];

	to->wake.session = &to->session;
	to->wake.endpoint = connection->transport->peer(connection);
	to->wake.token = wake_token_of(&hello->auth, role, hello->number);
	session_attach(&to->session, connection);
	waker_on_sent(&head->waker, &to->wake);
	if (role != ROLE_AGENT)
		return;
	log_info("%s has %s", head->plan->layout->hosts[node],
		 head->nodes[node].joined_us ? "resumed its session" : "joined");
	runner_tell(&head->errors, &(struct fact){ FACT_ALIVE, .node = node });
	if (head->nodes[node].joined_us)
		return;
	head->nodes[node].joined_us = clock_read_us(CLOCK_REALTIME);
	/* If the launcher has sent its signal, that may have come before this node's tasks. */
	if (head_status(head) && !errmgr_awaits_exit(head->errors.errmgr))
		notify_u32(head, head_agent(head, node), TOPIC_KILL, SIGKILL);
}

bool router_is_gone(const struct head *head, dconn_node node)
{
	return head->nodes[node].is_gone;
}

void router_on_all_gone(struct head *head)
{
	for (dconn_node node = 0; node < head->plan->layout->node_count; node++)
		mark_gone(head, node);
}

uint64_t router_joined_us(const struct head *head, dconn_node node)
{
	return head->nodes[node].joined_us;
}

static void on_link_message(struct session *session, struct rpc_message *message)
{
	struct link *link = CONTAINER_OF(session, struct link, session);

	link->has_heard = true;
	if (link->step != RPC_ROOT)
		message->from.address.step = link->step;
	receive(link->head, message);
}

static void on_link_broken(struct session *session, int error)
{
	struct link *link = CONTAINER_OF(session, struct link, session);
	const uint32_t gone = link->step == RPC_ROOT ? RPC_ALL : link->step;
	struct head *head = link->head;

	router_remove_link(link);
	rpc_cancel_all(&head->rpc, (struct rpc_address){ gone, RPC_ALL }, RPC_UNREACHABLE);
	link->on_closed(link);
}

void router_add_link(struct head *head, struct link *link, int fd)
{
	link->head = head;
	link->is_listed = true;
	link->session = (struct session){ on_link_message, .on_broken = on_link_broken };
	LIST_INSERT_HEAD(&head->links, link, at_head);
	session_attach(&link->session, tcp_adopt(head->system.events, fd));
}

void router_remove_link(struct link *link)
{
	if (link->is_listed)
		LIST_REMOVE(link, at_head);
	link->is_listed = false;
	session_close(&link->session, NULL);
}

void router_open(struct head *head)
{
	rpc_init(&head->rpc, head->system.events, (struct rpc_address){ head->step, RPC_HEAD },
		 route);
	waker_open(&head->waker, head->system.events, head->system.transport);
	head->nodes = must(calloc(head->plan->layout->node_count, sizeof(*head->nodes)));
	for (dconn_node node = 0; node < head->plan->layout->node_count; node++)
		for (enum role role = 0; role < ROLES; role++)
			head->nodes[node].sessions[role] =
				(struct node_session){ { on_node_message,
							 .on_broken = on_node_broken },
						       head,
						       node,
						       .role = role };
}

void router_close(struct head *head)
{
	rpc_cancel_all(&head->rpc, EVERY_AGENT, RPC_UNREACHABLE);
	for (dconn_node node = 0; node < head->plan->layout->node_count; node++)
		for (enum role role = 0; role < ROLES; role++)
			session_close(&head->nodes[node].sessions[role].session, NULL);
	waker_close(&head->waker);
	free(head->nodes);
}
