#include "head/core/admission.h"

#include <sodium.h>

#include "head/core/foreign.h"
#include "head/core/router.h"
#include "rpc/invitation.h"
#include "util/log.h"
#include "util/text.h"

/* Beyond one for each agent and monitor, a connection whose hello would have to wait is closed. */
#define SPARE_CHECKS 64

/* A node's key is known once its credential has passed. */
struct known_key {
	_Atomic bool is_known; /* the checking thread sets it, after the key */
	struct key key;
	uint64_t last_hello[ROLES];
};

struct admission {
	struct key public_key, secret_key;
	struct welcome welcome;
	struct port_plan port;
	struct listener *listener;
	struct known_key *keys; /* by node */
	size_t check_count;
};

/* A paused connection, whose credential is being checked. */
struct check {
	struct blocking_call call;
	struct head *head;
	struct rpc_connection *connection;
	struct hello hello;
	struct dconn_error refusal;
	uint8_t opened[]; /* what the hello points into */
};

/* For a node whose key is known. False if the connection is to be closed. */
static bool admit(struct head *head, struct rpc_connection *connection, const struct hello *hello)
{
	struct known_key *known = &head->admission->keys[hello->auth.node];
	struct writer welcome = { 0 };

	if (sodium_memcmp(&known->key, &hello->auth.node_key, sizeof(known->key)) != 0)
		return false;
	if (hello->number <= known->last_hello[hello->role] ||
	    (hello->role == ROLE_AGENT && router_is_gone(head, hello->auth.node)))
		return false;
	known->last_hello[hello->role] = hello->number;
	if (!release_is_compatible(&hello->release))
		return foreign_take(head, hello, connection);
	welcome_seal(&head->admission->welcome, hello, &welcome);
	transport_send(connection, RPC_FRAME_WELCOME, &welcome);
	connection->transport->pause(connection, false);
	router_attach(head, hello, connection);
	return true;
}

/* A node's agent and monitor may show the same credential, and munge refuses a second look. */
static void run_check(struct blocking_call *call)
{
	struct check *check = CONTAINER_OF(call, struct check, call);
	const struct auth *auth = &check->hello.auth;
	struct known_key *known = &check->head->admission->keys[auth->node];

	if (!known->is_known && check->head->plan->host->check_credential(
					auth->credential, auth_claim(auth).text, &check->refusal)) {
		known->key = auth->node_key;
		known->is_known = true;
	}
}

/* The sender hears why its credential was refused. That tells a stranger nothing of the step. */
static void on_checked(struct blocking_call *call)
{
	struct check *check = CONTAINER_OF(call, struct check, call);
	struct rpc_connection *connection = check->connection;
	struct head *head = check->head;
	const dconn_node node = check->hello.auth.node;
	struct writer refusal = { 0 };

	head->admission->check_count--;
	if (check->refusal.text[0]) {
		log_info("a credential for %s is refused (%s)", head->plan->layout->hosts[node],
			 check->refusal.text);
		write_text(&refusal, check->refusal.text);
		transport_send(connection, RPC_FRAME_REFUSED, &refusal);
	}
	if (!head->admission->keys[node].is_known || !admit(head, connection, &check->hello))
		connection->transport->close(connection);
	free(check);
}

static bool on_hello(struct rpc_connection *connection, enum rpc_frame type, struct reader *body)
{
	struct head *head = connection->owner;
	struct admission *admission = head->admission;
	const uint32_t node_count = head->plan->layout->node_count;
	struct check *check = must(malloc(sizeof(*check) + body->rest.size));
	bool is_valid;

	*check =
		(struct check){ { run_check, .done = on_checked }, head, .connection = connection };
	is_valid = type == RPC_FRAME_HELLO &&
		   hello_open(&check->hello, &admission->public_key, &admission->secret_key,
			      body->rest, check->opened);
	if (is_valid && check->hello.auth.node >= node_count) {
		is_valid = head->inviter && inviter_admit(head->inviter, connection, &check->hello);
	} else if (is_valid && admission->keys[check->hello.auth.node].is_known) {
		is_valid = admit(head, connection, &check->hello);
	} else if (is_valid && admission->check_count < (size_t)ROLES * node_count + SPARE_CHECKS) {
		admission->check_count++;
		connection->transport->pause(connection, true);
		head->system.cluster_calls->submit(head->system.cluster_calls, &check->call);
		return true;
	} else {
		is_valid = false;
	}
	free(check);
	return is_valid;
}

static void on_closed(struct rpc_connection *connection, int error)
{
	log_debug("a connection has ended before it was admitted");
}

static void on_accept(void *head, struct rpc_connection *connection)
{
	*connection = (struct rpc_connection){ connection->transport, MAX_HELLO, on_hello,
					       on_closed, head };
}

/* The kernel has taken the node's connection, so the node would wait for its welcome for ever. */
static void on_starved(void *head, int error)
{
	const struct ending ending =
		ending_of(ADVICE_OPEN_FILES, "the launcher cannot accept a node's connection (%s)",
			  strerror(error));

	head_fault(head, &ending);
}

bool admission_open(struct head *head, struct contact *contact, struct dconn_error *error)
{
	const struct head_plan *plan = head->plan;
	struct admission *admission = head->admission =
		NEW(struct admission, .welcome.goes_on = plan->goes_on,
		    .port = { head->system.events, plan->ip, plan->ports, plan->layout->node_count,
			      on_accept, head, on_starved },
		    .keys = must(calloc(plan->layout->node_count, sizeof(*admission->keys))));

	if (sodium_init() < 0)
		return error_set(error, "libsodium would not start");
	crypto_box_keypair(admission->public_key.bytes, admission->secret_key.bytes);
	randombytes_buf(admission->welcome.secret, sizeof(admission->welcome.secret));
	contact->head_key = admission->public_key;
	admission->listener =
		head->system.transport->listen(&admission->port, &contact->port, error);
	head->contact = *contact;
	return admission->listener != NULL;
}

void admission_close(struct head *head)
{
	head->system.transport->stop_listening(head->admission->listener);
	free(head->admission->keys);
	sodium_memzero(head->admission, sizeof(*head->admission));
	free(head->admission);
}
