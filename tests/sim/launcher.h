/*
 * Plays the head, which the library counts on: a node that waits for a dead peer, or for one that
 * has given it up, is sooner or later told so, by dconn_peer_gone().
 */
#ifndef DCONN_SIM_LAUNCHER_H
#define DCONN_SIM_LAUNCHER_H

#include "node.h"

void launcher_tell(struct node *listener, const struct node *gone);
/* Keeps all news back, for a workload that must get on without. Each hold needs its release. */
void launcher_hold(void);
void launcher_release(void);

#endif
