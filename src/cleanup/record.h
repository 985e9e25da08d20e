/*
 * The files and directories that a node's ranks have registered for removal. The agent writes them
 * into a memfd that its launcher also holds, so the record outlasts an agent that is killed. The
 * memfd is empty once nothing is left to do.
 *
 * The paths are the job's, so only a process of the job's user may call these. One thread at a
 * time.
 */
#ifndef DCONN_CLEANUP_RECORD_H
#define DCONN_CLEANUP_RECORD_H

#include "job/dirs.h"

/* In place of a rank. */
#define CLEANUP_STEP UINT32_MAX

enum cleanup_kind {
	CLEANUP_DONE,
	CLEANUP_FILE,
	CLEANUP_DIR,
	CLEANUP_IGNORE, /* a path that stays; or, with no slash, a name in the owner's directories
			 */
};

struct cleanup_entry {
	enum cleanup_kind kind;
	unsigned options; /* of a directory: enum dir_option */
	uint32_t owner;   /* the rank whose end it is removed at, or CLEANUP_STEP */
	const char *path; /* absolute, with no slash at its end */
};

/* Starts with only `fd` set. */
struct cleanup_record {
	int fd;
	uint8_t *copy; /* of the memfd's content */
	size_t size;
};

/* Does nothing for an entry that is there already. False if there is no room. */
bool cleanup_record_add(struct cleanup_record *record, struct cleanup_entry entry);
/* Whether a CLEANUP_IGNORE protects the entry's path. */
bool cleanup_record_ignores(const struct cleanup_record *record, struct cleanup_entry entry);
/* Removes what is due at the end of this rank. With CLEANUP_STEP, that is everything. */
void cleanup_record_run(struct cleanup_record *record, uint32_t owner);

/* Makes the memfd. -1 on failure. */
int cleanup_record_create(void);
/* It reads no path, so root may call it too. */
bool cleanup_record_is_empty(int fd);
/* After the agent's end: removes everything that it had yet to. */
void cleanup_record_finish(int fd);

#endif
