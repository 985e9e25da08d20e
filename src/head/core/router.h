/* The head's sessions, with its nodes and with other heads, and the way that each message takes. */
#ifndef DCONN_HEAD_CORE_ROUTER_H
#define DCONN_HEAD_CORE_ROUTER_H

#include "head/core/context.h"
#include "rpc/session.h"

/* A session with another step's head, on a socket pair, so it never resumes. Part of its owner. */
struct link {
	struct session session;
	LIST_ENTRY(link) at_head;
	struct head *head;
	uint32_t step; /* at the other end */
	bool is_listed, has_heard;
	void (*on_closed)(struct link *link);
};

void router_open(struct head *head);
void router_close(struct head *head);

/* Takes the connection of a node that has proved itself. */
void router_attach(struct head *head, const struct hello *hello, struct rpc_connection *connection);
/* Takes the messages that an agent has left to its monitor. `is_all`: it has sent none since. */
void router_import(struct head *head, dconn_node node, struct bytes messages, bool is_all);
/* Whether its tasks and its agent have all ended. Nothing more is sent to it. */
bool router_is_gone(const struct head *head, dconn_node node);
/* The launcher has seen all tasks end. */
void router_on_all_gone(struct head *head);
/* When its agent first joined, by the wall clock. */
uint64_t router_joined_us(const struct head *head, dconn_node node);

/* Takes the socket. The owner has set the link's `step` and `on_closed`. */
void router_add_link(struct head *head, struct link *link, int fd);
/* With no callback. Harmless once the link is closed. */
void router_remove_link(struct link *link);

#endif
