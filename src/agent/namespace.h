/* The job, as libpmix is told of it. Main thread. */
#ifndef DCONN_AGENT_NAMESPACE_H
#define DCONN_AGENT_NAMESPACE_H

#include <stdnoreturn.h>

#include "step/card.h"

/* Registers the job and its local ranks. After the bindings are known. */
void namespace_register(void);
/* Registers another step of the family. */
void namespace_register_kin(const struct card *card);
/* From now on, a fence over the whole job reaches us once this many local ranks are in. */
void namespace_expect(uint32_t local_ranks);
/* After the last task: libpmix removes the job's files, unless we are killed first. Then exits.
 */
noreturn void namespace_leave(void);

#endif
