/* A list of texts that grows, such as a command's arguments. Any thread. */
#ifndef DCONN_CMD_RUN_REQUEST_WORDS_H
#define DCONN_CMD_RUN_REQUEST_WORDS_H

#include <stddef.h>

/* Starts as { 0 }. It owns its texts. */
struct words {
	char **list; /* ends with NULL; itself NULL until the first is added */
	size_t count;
};

/* Adds a copy. */
void words_add(struct words *words, const char *word);
void words_add_all(struct words *words, const struct words *more);
void words_free(struct words *words);

#endif
