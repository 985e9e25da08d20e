#include "cmd/run/request/words.h"

#include "util/must.h"

void words_add(struct words *words, const char *word)
{
	words->list = must(reallocarray(words->list, words->count + 2, sizeof(*words->list)));
	words->list[words->count++] = must(strdup(word));
	words->list[words->count] = NULL;
}

void words_add_all(struct words *words, const struct words *more)
{
	for (size_t i = 0; i < more->count; i++)
		words_add(words, more->list[i]);
}

void words_free(struct words *words)
{
	while (words->count)
		free(words->list[--words->count]);
	free(words->list);
	words->list = NULL;
}
