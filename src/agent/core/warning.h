/*
 * This node's first warning. It is held until a rank has called PMIx_Init, because the state of the
 * network is no concern of a step that does not use it. The head prints one for the step. Any
 * thread.
 */
#ifndef DCONN_AGENT_CORE_WARNING_H
#define DCONN_AGENT_CORE_WARNING_H

#include "util/macros.h"

void warning_raise(const char *format, ...) PRINTF_LIKE(1, 2);
void warning_release(void);

#endif
