#include "head/core/foreign.h"

#include "util/log.h"

struct held {
	struct head *head;
	struct rpc_connection *connection; /* of an agent; NULL if there is none */
};

struct foreign {
	struct ending ending; /* it names the first such node */
	struct held held[];   /* by node */
};

static void end_step(struct head *head)
{
	if (!head_status(head))
		head_fault(head, &head->foreign->ending);
}

static bool on_frame(struct rpc_connection *connection, enum rpc_frame type, struct reader *body)
{
	const struct held *held = connection->owner;

	if (type == RPC_FRAME_MESSAGE)
		end_step(held->head);
	return true;
}

static void on_closed(struct rpc_connection *connection, int error)
{
	struct held *held = connection->owner;

	held->connection = NULL;
}

static void let_go(struct held *held)
{
	if (held->connection)
		held->connection->transport->close(held->connection);
	held->connection = NULL;
}

static void note_first(struct head *head, const struct hello *hello)
{
	const struct layout *layout = head->plan->layout;

	head->foreign =
		must(calloc(1, sizeof(struct foreign) + layout->node_count * sizeof(struct held)));
	head->foreign->ending = ending_of(
		ADVICE_UPGRADE, "%s has " RELEASE_FORMAT ", but the launcher has " RELEASE_FORMAT,
		layout->hosts[hello->auth.node], RELEASE_WORDS(&hello->release),
		RELEASE_WORDS(&own_release));
	log_info("%s", head->foreign->ending.cause);
}

/* A monitor has only news of exits, and is refused so that it does not wait for an answer. */
bool foreign_take(struct head *head, const struct hello *hello, struct rpc_connection *connection)
{
	struct writer refusal = { 0 };
	struct held *held;

	if (!head->foreign)
		note_first(head, hello);
	foreign_review(head);
	if (hello->role != ROLE_AGENT) {
		write_text(&refusal, "it has another protocol");
		transport_send(connection, RPC_FRAME_REFUSED, &refusal);
		return false;
	}
	held = &head->foreign->held[hello->auth.node];
	let_go(held);
	*held = (struct held){ head, connection };
	*connection = (struct rpc_connection){ connection->transport, RPC_MAX_FRAME, on_frame,
					       on_closed, held };
	connection->transport->pause(connection, false);
	return true;
}

void foreign_review(struct head *head)
{
	for (dconn_node node = 0;
	     head->foreign && !head_status(head) && node < head->plan->layout->node_count; node++)
		if (head_evidence(head)->nodes[node].progress.started)
			end_step(head);
}

void foreign_close(struct head *head)
{
	for (dconn_node node = 0; head->foreign && node < head->plan->layout->node_count; node++)
		let_go(&head->foreign->held[node]);
	free(head->foreign);
}
