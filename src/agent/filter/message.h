/* The body of a message between a PMIx client and its server. Any thread. */
#ifndef DCONN_AGENT_FILTER_MESSAGE_H
#define DCONN_AGENT_FILTER_MESSAGE_H

#include <pmix_common.h>

#include "agent/proc_list.h"
#include "util/wire.h"

/* A client's release, as a number that compares. */
#define RELEASE(major, minor, patch) ((uint32_t)(major) << 16 | (uint32_t)(minor) << 8 | (patch))

/* A request begins with one of these. The numbers are part of the protocol. */
enum command {
	COMMAND_COMMIT = 2,
	COMMAND_FENCE = 3,
	COMMAND_GET = 4,
	COMMAND_CONNECT = 10,
	COMMAND_DISCONNECT = 11,
	COMMAND_GROUP_CONSTRUCT = 24,
	COMMAND_GROUP_DESTRUCT = 28,
};

enum encoding {
	ENCODING_NATIVE,      /* PMIx 4 and later, which our libpmix packs and unpacks */
	ENCODING_FIXED_WIDTH, /* PMIx 3, as inside Open MPI 4 */
};

/* As with any reader, the first failure stays, and later calls give zeroes. */
struct message {
	struct reader reader;
	enum encoding encoding;
};

/* The caller ends it with info_array_release(). */
struct info_array {
	pmix_info_t *items;
	size_t count;
};

uint8_t message_read_command(struct message *message);
pmix_status_t message_read_status(struct message *message);
pmix_rank_t message_read_rank(struct message *message);
/* The caller frees it. Never NULL. */
char *message_read_text(struct message *message);
struct proc_list message_read_procs(struct message *message);
struct info_array message_read_info(struct message *message);
/* The same, from bytes in the native encoding. Empty bytes give an empty array. */
struct info_array info_array_unpack(struct bytes packed);
void info_array_release(struct info_array *info);

void message_write_status(struct writer *body, enum encoding encoding, pmix_status_t status);
/* The rest write the native encoding. */
void message_write(struct writer *body, const void *objects, size_t count, pmix_data_type_t type);
void message_write_procs(struct writer *body, struct proc_list procs);
void message_write_info(struct writer *body, const pmix_info_t info[], size_t count);
/* As libpmix's stores pack a key and its value. */
void message_write_key_value(struct writer *body, const char *key, const pmix_value_t *value);

#endif
