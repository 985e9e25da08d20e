/* Ranks backends. The score uses nothing local, so all nodes rank them in the same order. */
#ifndef DCONN_LIB_BACKEND_SCORE_H
#define DCONN_LIB_BACKEND_SCORE_H

#include <dconn/backend.h>

/* The estimated time, in microseconds, for typical traffic under `needs`. Lower is better. */
uint64_t score_of(struct dconn_costs costs, unsigned needs);
/* The capabilities that a backend must have. */
uint64_t capabilities_for(unsigned needs);

#endif
