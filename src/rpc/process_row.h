/* One rank in a step's table of processes. */
#ifndef DCONN_RPC_PROCESS_ROW_H
#define DCONN_RPC_PROCESS_ROW_H

#include "util/wire.h"

enum process_state {
	PROCESS_UNKNOWN, /* its node does not answer */
	PROCESS_RUNNING,
	PROCESS_ENDED,
	PROCESS_STATES,
};

/* It owns nothing. */
struct process_row {
	uint32_t rank;
	enum process_state state;
	const char *host;
	uint32_t pid;        /* 0 unless it is running */
	const char *program; /* empty unless it is running */
};

void process_row_write(const struct process_row *row, struct writer *writer);
/* False after the last. */
bool process_row_next(struct reader *reader, struct process_row *row);

#endif
