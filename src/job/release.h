/*
 * Which releases of dconn work together: those with the same protocol number. No release speaks two
 * protocols. docs/contributing/internals.md says when to raise the number, and which formats never
 * change.
 */
#ifndef DCONN_JOB_RELEASE_H
#define DCONN_JOB_RELEASE_H

#include "util/wire.h"

#define PROTOCOL_NUMBER "1"
#define ADVICE_UPGRADE "Install releases of dconn with one protocol number everywhere."

/* It owns nothing. */
struct release {
	const char *version;  /* "1.1.0" */
	const char *protocol; /* "protocol 1" */
};

extern const struct release own_release;

void release_write(const struct release *release, struct writer *writer);
/* The result points into the input. */
struct release release_read(struct reader *reader);
bool release_is_compatible(const struct release *other);

/* For printf(): "dconn 1.1.0 with protocol 1". */
#define RELEASE_FORMAT "dconn %.40s with %.40s"
#define RELEASE_WORDS(release) (release)->version, (release)->protocol

#endif
