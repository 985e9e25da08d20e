/* Each option of dconn run, and what it does to the request. */
#ifndef DCONN_CMD_RUN_REQUEST_OPTION_TABLE_H
#define DCONN_CMD_RUN_REQUEST_OPTION_TABLE_H

#include <dconn/dconn.h>

#include "cmd/run/request/request.h"

/* What the options so far have said. A count that none has given is 0. */
struct parse {
	struct run_request *request;
	struct program program; /* the one that is being read */
	const char *config_file;
	uint32_t host_slots;
	bool has_slot_count; /* the hosts are more than one bare name */
	bool has_timeout, universe_is_cpus;
	bool wants_help, wants_version;
	struct dconn_error *error;

	/* The option that is being applied. */
	char option[64];       /* as the user wrote it */
	const char *values[2]; /* the second is NULL after NAME=VALUE */
};

enum option_values {
	NO_VALUE,
	ONE_VALUE,
	TWO_VALUES,
	NAME_AND_VALUE, /* NAME VALUE, or NAME=VALUE */
};

struct run_option {
	const char *name; /* with one dash or two before it */
	enum option_values values;
	bool (*apply)(struct parse *parse); /* false sets the error; NULL for a refused option */
	const char *advice;                 /* for a refused option: why, and what to use */
};

extern const struct run_option option_table[];
extern const size_t option_count;

#endif
