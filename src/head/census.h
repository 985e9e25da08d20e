/*
 * Gathers the step's table of processes, only when it is asked for. A request names one host, or
 * with an empty text all. The reply is a run of struct process_row, in no order.
 */
#ifndef DCONN_HEAD_CENSUS_H
#define DCONN_HEAD_CENSUS_H

#include "head/services.h"

head_service_fn census_serve;

#endif
