/* Chooses the faults of a run, and their moments. */
#ifndef DCONN_SIM_FAULTS_H
#define DCONN_SIM_FAULTS_H

#include "node.h"

/* Before the nodes open. */
void faults_plan(void);
bool faults_have_begun(void);
/* Whether a backend is to refuse to start, on the node that asks. */
bool faults_break_backend(void);
/* Most faults lie in wait for a packet, since little can go wrong while nothing is under way. */
void faults_on_packet(struct node *from, struct node *to);
/* A delicate moment for this node: perhaps one more fault strikes it. */
void faults_tempt(struct node *node);
/* Pauses it in a moment, whatever other faults this run has. */
void faults_pause(struct node *node);

#endif
