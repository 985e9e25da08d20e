/*
 * What an agent does when its launcher has another protocol, as during an upgrade. It cannot read
 * the job, but a step that uses neither PMIx nor PMI does not need it to. So it lets the tasks run,
 * and ends the step when one first speaks. It uses only what job/local.h says that all releases
 * keep.
 */
#ifndef DCONN_AGENT_MISMATCH_H
#define DCONN_AGENT_MISMATCH_H

#include <stdnoreturn.h>

#include "job/release.h"

noreturn void mismatch_serve(const struct release *launcher);

#endif
