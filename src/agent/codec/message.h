/* The body of a message between a PMIx client and its server. Any thread. */
#ifndef DCONN_AGENT_CODEC_MESSAGE_H
#define DCONN_AGENT_CODEC_MESSAGE_H

#include <pmix_common.h>

#include "agent/codec/proc_list.h"
#include "util/wire.h"

/* A client's release, as a number that compares. */
#define RELEASE(major, minor, patch) ((uint32_t)(major) << 16 | (uint32_t)(minor) << 8 | (patch))

/* A request begins with one of these. The numbers are part of the protocol. */
enum command {
	COMMAND_INIT = 0,
	COMMAND_ABORT = 1,
	COMMAND_COMMIT = 2,
	COMMAND_FENCE = 3,
	COMMAND_GET = 4,
	COMMAND_FINALIZE = 5,
	COMMAND_PUBLISH = 6,
	COMMAND_LOOKUP = 7,
	COMMAND_UNPUBLISH = 8,
	COMMAND_SPAWN = 9,
	COMMAND_CONNECT = 10,
	COMMAND_DISCONNECT = 11,
	COMMAND_NOTIFY = 12,
	COMMAND_REGISTER_EVENTS = 13,
	COMMAND_DEREGISTER_EVENTS = 14,
	COMMAND_QUERY = 15,
	COMMAND_LOG = 16,
	COMMAND_JOB_CONTROL = 18,
	COMMAND_IOF_PUSH = 23,
	COMMAND_GROUP_CONSTRUCT = 24,
	COMMAND_GROUP_DESTRUCT = 28,
	COMMAND_REFRESH = 33,
};

enum encoding {
	ENCODING_NATIVE,      /* PMIx 4 and later, which our libpmix packs and unpacks */
	ENCODING_FIXED_WIDTH, /* PMIx 3, as inside Open MPI 4 */
	ENCODING_COUNT,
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

/* The caller ends it with query_array_release(). */
struct query_array {
	pmix_query_t *items;
	size_t count;
};

/* For the log. */
const char *message_command_name(uint8_t command);
uint8_t message_read_command(struct message *message);
pmix_status_t message_read_status(struct message *message);
/* A counted array, which the caller frees. Never NULL. */
pmix_status_t *message_read_statuses(struct message *message, size_t *count);
pmix_rank_t message_read_rank(struct message *message);
pmix_data_range_t message_read_range(struct message *message);
time_t message_read_time(struct message *message);
pmix_scope_t message_read_scope(struct message *message);
/* A message within this one, into which it points. */
struct message message_read_buffer(struct message *message);
/*
 * As libpmix's stores pack the two. The caller frees the key and destructs the value. The message's
 * bytes must be writable, and are spoilt.
 */
char *message_read_key_value(struct message *message, pmix_value_t *value);
/* The caller frees it. Never NULL. */
char *message_read_text(struct message *message);
struct proc_list message_read_procs(struct message *message);
struct info_array message_read_info(struct message *message);
/* The same, from bytes in the native encoding. Empty bytes give an empty array. */
struct info_array info_array_unpack(struct bytes packed);
void info_array_release(struct info_array *info);
/* Only in the native encoding. */
struct query_array message_read_queries(struct message *message);
void query_array_release(struct query_array *queries);

void message_write_status(struct writer *body, enum encoding encoding, pmix_status_t status);
/* A body with PMIX_SUCCESS alone, as a fence gives each rank. Packed once, and never freed. */
struct bytes message_success(enum encoding encoding);
void message_write_as(struct writer *body, enum encoding encoding, const void *objects,
		      size_t count, pmix_data_type_t type);
/* Given the value as it is packed by itself, in that encoding. */
void message_write_key_value(struct writer *body, enum encoding encoding, const char *key,
			     struct bytes value);
/* The rest write the native encoding. */
void message_write(struct writer *body, const void *objects, size_t count, pmix_data_type_t type);
void message_write_procs(struct writer *body, struct proc_list procs);
void message_write_info(struct writer *body, const pmix_info_t info[], size_t count);

#endif
