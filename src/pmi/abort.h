/* What a PMI abort means for its step. Any thread. */
#ifndef DCONN_PMI_ABORT_H
#define DCONN_PMI_ABORT_H

#include "job/ending.h"
#include "pmi/message.h"

struct ending pmi_abort_ending(const struct pmi_message *request, uint32_t rank, const char *host);

#endif
