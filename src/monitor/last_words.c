#include "monitor/last_words.h"

#include <string.h>
#include <unistd.h>

#include "util/text.h"

#define PIPE_CAPACITY 65536

bool last_words_read(struct last_words *words, int fd)
{
	char all[sizeof(words->text) + PIPE_CAPACITY];
	size_t size = strlen(words->text), kept;
	ssize_t added = read(fd, (char *)mempcpy(all, words->text, size), PIPE_CAPACITY);

	if (added <= 0)
		return added < 0;
	size += (size_t)added;
	kept = size < sizeof(words->text) ? size : sizeof(words->text) - 1;
	*(char *)mempcpy(words->text, all + size - kept, kept) = '\0';
	return true;
}

const char *last_words_line(struct last_words *words)
{
	const char *text = text_trim(words->text), *line = strrchr(text, '\n');

	return line ? line + 1 : text;
}
