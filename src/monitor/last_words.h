/* The end of what the agent has written to its standard error. */
#ifndef DCONN_MONITOR_LAST_WORDS_H
#define DCONN_MONITOR_LAST_WORDS_H

#include <stdbool.h>

/* Starts as { 0 }. */
struct last_words {
	char text[1024];
};

/* Takes a bounded amount of what a non-blocking descriptor has. False at its end. */
bool last_words_read(struct last_words *words, int fd);
/* The last line that is not blank; empty if there is none. */
const char *last_words_line(struct last_words *words);

#endif
