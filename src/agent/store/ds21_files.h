/*
 * The files of the shared store, as libpmix's ds21 clients map them. One caller at a time.
 *
 * A rank is given a link, which leads to the directory for its encoding. Each has an index, with a
 * place in the data for the job and for each rank. The data, its list of segments and the readers'
 * locks are the same files in both.
 *
 * The agent never takes a reader's lock, so a rank that is stopped or dies in a get holds nobody
 * up. It writes new blocks, then turns the index to them, and uses the old ones again only after it
 * has seen all locks free.
 */
#ifndef DCONN_AGENT_STORE_DS21_FILES_H
#define DCONN_AGENT_STORE_DS21_FILES_H

#include "agent/codec/message.h"

/* No block is longer than this. */
#define DS21_MAX_BLOCK ((size_t)3584 << 10)

/* A place in the data, and how many entries a reader may meet from there on. */
struct chain {
	size_t offset; /* 0 for none */
	size_t count;
};

/* Before the tasks run: what a client opens before it connects. False if that fails. */
bool ds21_files_create(void);
/* The link, as the rank names it. The caller frees it. */
char *ds21_files_path(uint32_t rank);
/* Before a client reads. This call and the next set errno, and return false, if they fail. */
bool ds21_files_direct(uint32_t rank, enum encoding encoding);
bool ds21_files_open_index(enum encoding encoding);
/* For a rank, or PMIX_RANK_WILDCARD. */
void ds21_files_point(enum encoding encoding, uint32_t rank, struct chain chain);

/* These two return the block's place; 0, with errno set, if there is no room. It stays for good. */
size_t ds21_files_append(struct bytes block);
/* This one can be given back, with the same size, once the index no longer leads to it. */
size_t ds21_files_store(struct bytes block);
void ds21_files_retire(size_t offset, size_t size);
/* Frees the blocks that were given back, unless a rank is reading. */
void ds21_files_reclaim(void);

#endif
