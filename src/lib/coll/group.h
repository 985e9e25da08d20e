/* The groups of an instance: finds the group for a message, locks, and keeps the time limits. */
#ifndef DCONN_LIB_COLL_GROUP_H
#define DCONN_LIB_COLL_GROUP_H

#include "lib/core/instance.h"

/* NULL if out of memory. */
struct groups *groups_create(struct dconn *dc);
/* Destroys the groups that remain. Accepts NULL. */
void groups_destroy(struct groups *groups);

/* Progress thread, with no lock held. */
void groups_on_message(struct dconn *dc, dconn_node from, struct dconn_blob *message);
void groups_on_peer_failed(struct dconn *dc);

#endif
