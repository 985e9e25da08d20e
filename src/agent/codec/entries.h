/*
 * A list of keys and their values, as the agents keep and exchange it. Values are packed, in the
 * native encoding, so that a list is split and passed on without libpmix. Any thread.
 */
#ifndef DCONN_AGENT_CODEC_ENTRIES_H
#define DCONN_AGENT_CODEC_ENTRIES_H

#include "agent/codec/info_list.h"
#include "agent/codec/message.h"

/* It points into its list. */
struct entry {
	const char *key;
	struct bytes value;
};

/* A value that cannot be packed fails the writer. */
void entries_add(struct writer *list, const char *key, const pmix_value_t *value);
/* Takes the attributes. */
void entries_add_info(struct writer *list, struct info_list info);
void entries_add_entry(struct writer *list, struct entry entry);
/* Adds the keys and values that a client has packed, up to the message's end. */
void entries_add_packed(struct writer *list, struct message *message);

/* False at the list's end. */
bool entries_next(struct reader *list, struct entry *entry);
bool entries_have(struct bytes list, const char *key);
/* Whether it has the key inside a value with qualifiers, whatever those are. */
bool entries_have_qualified(struct bytes list, const char *key);
/* Whether every entry of `old` is in `list` too, with the same value. */
bool entries_include(struct bytes list, struct bytes old);

/* Packs the value alone. False, with nothing written, if the encoding has no such type. */
bool entry_pack_value(struct writer *body, enum encoding encoding, struct entry entry);
/* Packs each key with its value, as a client's store takes them. Leaves out what cannot be. */
void entries_pack(struct writer *body, enum encoding encoding, struct bytes list);
/* The same after a rank's name, as one block of the reply to a get. */
void entries_pack_block(struct writer *body, enum encoding encoding, const pmix_proc_t *proc,
			struct bytes list);

#endif
