/*
 * How a process outside a step gets a session with its head: dconn status, or another step's head.
 *
 * Slurm tells nobody a head's port, so the head is the one that dials. The inviter has a port,
 * and gives an invitation to the monitor of any of the step's nodes (monitor/invitations.h), which
 * takes it only from the job's user. The head then joins the inviter as a node joins a head, with
 * the invitation's key in place of a credential. One thread.
 */
#ifndef DCONN_RPC_INVITATION_H
#define DCONN_RPC_INVITATION_H

#include "rpc/session.h"

/* Under Slurm, a monitor's socket is this and the step's name, in SlurmdSpoolDir. */
#define INVITATION_SOCKET_PREFIX "dconn."
/* slurmd puts so many bytes before what it forwards. Any other sender puts as many. */
#define INVITATION_OFFSET 8
#define MAX_INVITATION 512
#define FAMILY_NAME_SIZE 64

struct invitation {
	struct auth auth; /* its node is the invitation's number; it has no credential */
	char family[FAMILY_NAME_SIZE]; /* the inviting root's namespace; empty for a command */
};

void invitation_write(const struct invitation *invitation, struct writer *writer);
bool invitation_read(struct invitation *invitation, struct bytes bytes);

/* The inviter's end of one invitation. Part of its owner, who sets the session's functions. */
struct invitee {
	struct session session; /* it may have messages before the head has joined */
	LIST_ENTRY(invitee) listed;
	uint32_t number;
	struct key key;
	uint64_t last_hello; /* 0 until the head has joined */
};

/* Part of its owner, who sets the first field. */
struct inviter {
	/*
	 * A head has proved itself, also after a break. The hello's credential is its namespace.
	 * The session gets the connection afterwards, unless the head has another protocol.
	 */
	void (*on_joined)(struct inviter *inviter, struct invitee *invitee,
			  const struct hello *hello);
	struct contact contact; /* set by inviter_open(), or by an owner that has a port already */
	LIST_HEAD(, invitee) invitees;
	uint32_t last_number;

	/* For a port of its own. */
	const struct rpc_transport *transport;
	struct port_plan port_plan;
	struct listener *listener; /* NULL unless it is open */
	struct key secret_key;
};

/* `ip` is NULL for every address, and outlasts the inviter. */
bool inviter_open(struct inviter *inviter, struct event_base *events,
		  const struct rpc_transport *transport, const struct in6_addr *ip,
		  struct port_range ports, struct dconn_error *error);
/* Harmless for one that is not open. Close its invitees first. */
void inviter_close(struct inviter *inviter);
/* For a hello that has come to the owner's port. False if the connection is to be closed. */
bool inviter_admit(struct inviter *inviter, struct rpc_connection *connection,
		   const struct hello *hello);
/* The caller fills in the family, and in `auth.head.ip` the address that the head is to dial. */
struct invitation inviter_invite(struct inviter *inviter, struct invitee *invitee);
/* With no callback. Its invitation is then void. */
void invitee_close(struct invitee *invitee);

#endif
