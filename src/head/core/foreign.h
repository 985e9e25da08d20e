/*
 * Nodes whose dconn has another protocol than the head's, as during an upgrade. They cannot take
 * part in the step, which matters only once a rank uses PMIx or PMI, there or on any other node.
 *
 * Such an agent gets no welcome, and its connection is kept. The head cannot read its messages, but
 * no release sends one before its welcome, unless a rank has started or the step cannot go on.
 */
#ifndef DCONN_HEAD_CORE_FOREIGN_H
#define DCONN_HEAD_CORE_FOREIGN_H

#include "head/core/context.h"

/* For a hello that has proved itself. False if the caller is to close the connection. */
bool foreign_take(struct head *head, const struct hello *hello, struct rpc_connection *connection);
/* After each message. Ends the step if there is such a node, and a rank has started. */
void foreign_review(struct head *head);
void foreign_close(struct head *head);

#endif
