/*
 * PMI's messages on the wire. Pure: no I/O and no state. A message's first byte tells its form:
 *
 *   PMI-1        cmd=NAME KEY=VALUE KEY=VALUE, and a newline
 *   PMI-1 spawn  for each program: mcmd=spawn, KEY=VALUE and endcmd, each on a line of its own
 *   PMI-2        a length in six characters, then cmd=NAME;KEY=VALUE; where ;; is a semicolon
 *
 * Clients differ on whether a backslash escapes in PMI-1. Values keep theirs, so that each client
 * gets back what it put.
 */
#ifndef DCONN_PMI_MESSAGE_H
#define DCONN_PMI_MESSAGE_H

#include <dconn/dconn.h>

#include "util/wire.h"

#define PMI_MAX_MESSAGE 65536
/* A barrier may list its ranks, and MPICH's first one lists a rank of each node. */
#define PMI_MAX_BARRIER_MESSAGE (1 << 20)
/* As clients are told them. */
#define PMI_MAX_JOB_NAME 256
#define PMI_MAX_KEY 64
#define PMI_MAX_VALUE 1024

enum pmi_version {
	PMI_1 = 1,
	PMI_2,
};

struct pmi_field {
	const char *name, *value;
};

struct pmi_message {
	enum pmi_version version;
	struct pmi_field *fields; /* in their order. The first is the command */
	uint32_t field_count;
	char *text; /* what they point into */
};

enum pmi_parse_result {
	PMI_PARSED,
	PMI_INCOMPLETE,
	PMI_MALFORMED,
};

/* Parses the first message of `input`, which took *size bytes. Only a parsed one needs freeing. */
enum pmi_parse_result pmi_parse(struct bytes input, struct pmi_message *message, size_t *size,
				struct dconn_error *error);
void pmi_message_free(struct pmi_message *message);
/* The value of the first field of that name, or NULL. */
const char *pmi_value(const struct pmi_message *message, const char *name);
/* Removes PMI-1's backslashes, in place, from a text that is not to go back to a client. */
void pmi_unescape(char *text);

static inline const char *pmi_command(const struct pmi_message *message)
{
	return message->fields[0].value;
}

/* The room that pmi_write() needs. */
size_t pmi_room_for(const struct pmi_field *fields, size_t count);
/* The first field is "cmd". Returns the size; 0 if a PMI-1 value has a newline. */
size_t pmi_write(enum pmi_version version, const struct pmi_field *fields, size_t count,
		 char *text);

#endif
