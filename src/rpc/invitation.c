#include "rpc/invitation.h"

#include <sodium.h>

#include "util/must.h"
#include "util/text.h"

/* Heads that may dial at the same moment. Any more are turned away, and dial again. */
#define EXPECTED_HEADS 64

/* Every release keeps these fields, so that it can tell another of its protocol. */
void invitation_write(const struct invitation *invitation, struct writer *writer)
{
	const struct auth *auth = &invitation->auth;

	write_raw(writer, &auth->head.ip, sizeof(auth->head.ip));
	write_u32(writer, auth->head.port);
	write_raw(writer, &auth->head_key, sizeof(auth->head_key));
	write_u32(writer, auth->node);
	write_raw(writer, &auth->node_key, sizeof(auth->node_key));
	write_text(writer, invitation->family);
}

bool invitation_read(struct invitation *invitation, struct bytes bytes)
{
	struct reader reader = reader_of(bytes);
	struct auth *auth = &invitation->auth;

	*invitation = (struct invitation){ 0 };
	read_raw(&reader, &auth->head.ip, sizeof(auth->head.ip));
	auth->head.port = (uint16_t)read_below(&reader, UINT16_MAX + 1);
	read_raw(&reader, &auth->head_key, sizeof(auth->head_key));
	auth->node = read_u32(&reader);
	read_raw(&reader, &auth->node_key, sizeof(auth->node_key));
	text_format(invitation->family, sizeof(invitation->family), "%s", read_text(&reader));
	return !reader.failed;
}

/* NULL unless the hello has the key of an open invitation, and is no copy of an earlier one. */
static struct invitee *sender_of(const struct inviter *inviter, const struct hello *hello)
{
	struct invitee *invitee;

	LIST_FOREACH(invitee, &inviter->invitees, listed)
		if (invitee->number == hello->auth.node && hello->number > invitee->last_hello &&
		    sodium_memcmp(&invitee->key, &hello->auth.node_key, sizeof(struct key)) == 0)
			break;
	return invitee;
}

bool inviter_admit(struct inviter *inviter, struct rpc_connection *connection,
		   const struct hello *hello)
{
	struct invitee *invitee = sender_of(inviter, hello);
	struct writer welcome = { 0 };

	if (!invitee)
		return false;
	inviter->on_joined(inviter, invitee, hello);
	invitee->last_hello = hello->number;
	if (!release_is_compatible(&hello->release))
		return false;
	welcome_seal(&(struct welcome){ 0 }, hello, &welcome);
	transport_send(connection, RPC_FRAME_WELCOME, &welcome);
	connection->transport->pause(connection, false);
	session_attach(&invitee->session, connection);
	return true;
}

static bool on_hello(struct rpc_connection *connection, enum rpc_frame type, struct reader *body)
{
	struct inviter *inviter = connection->owner;
	uint8_t opened[MAX_HELLO];
	struct hello hello;

	return type == RPC_FRAME_HELLO &&
	       hello_open(&hello, &inviter->contact.head_key, &inviter->secret_key, body->rest,
			  opened) &&
	       inviter_admit(inviter, connection, &hello);
}

static void on_stranger_closed(struct rpc_connection *connection, int error)
{
}

static void on_accept(void *inviter, struct rpc_connection *connection)
{
	*connection = (struct rpc_connection){ connection->transport, MAX_HELLO, on_hello,
					       on_stranger_closed, inviter };
}

bool inviter_open(struct inviter *inviter, struct event_base *events,
		  const struct rpc_transport *transport, const struct in6_addr *ip,
		  struct port_range ports, struct dconn_error *error)
{
	if (sodium_init() < 0)
		return error_set(error, "libsodium would not start");
	crypto_box_keypair(inviter->contact.head_key.bytes, inviter->secret_key.bytes);
	inviter->transport = transport;
	inviter->port_plan = (struct port_plan){ events,         ip,        ports,
						 EXPECTED_HEADS, on_accept, .owner = inviter };
	inviter->listener = transport->listen(&inviter->port_plan, &inviter->contact.port, error);
	return inviter->listener != NULL;
}

void inviter_close(struct inviter *inviter)
{
	if (inviter->listener)
		inviter->transport->stop_listening(inviter->listener);
	inviter->listener = NULL;
	sodium_memzero(&inviter->secret_key, sizeof(inviter->secret_key));
}

struct invitation inviter_invite(struct inviter *inviter, struct invitee *invitee)
{
	const struct auth auth =
		auth_create(&inviter->contact, in6addr_any, ++inviter->last_number);

	invitee->number = auth.node;
	invitee->key = auth.node_key;
	LIST_INSERT_HEAD(&inviter->invitees, invitee, listed);
	return (struct invitation){ .auth = auth };
}

void invitee_close(struct invitee *invitee)
{
	LIST_REMOVE(invitee, listed);
	session_close(&invitee->session, NULL);
}
