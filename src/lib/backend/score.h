/* Ranks backends. It depends on nothing of this node, so all nodes come to the same order. */
#ifndef DCONN_LIB_BACKEND_SCORE_H
#define DCONN_LIB_BACKEND_SCORE_H

#include <dconn/backend.h>

/* The microseconds that the traffic which `needs` implies would take. Lower is better. */
uint64_t score_of(struct dconn_costs costs, unsigned needs);
/* The capabilities that a backend must have. */
uint64_t capabilities_for(unsigned needs);

#endif
