#include "cmd/run/request/config_file.h"

#include <errno.h>

#include "util/must.h"
#include "util/text.h"

#define BLANKS " \t\r"
#define BYTE_ORDER_MARK "\xef\xbb\xbf" /* editors on Windows begin a file with it */

/* The length of the backslash and the line's end at `text`; 0 if there are none. */
static size_t continuation_at(const char *text)
{
	const size_t length = text[0] == '\\' ? 1 + strspn(text + 1, BLANKS) : 0;

	if (length && text[length] == '\n')
		return length + 1;
	return text[length] ? 0 : length;
}

/* Whether `text` is a backslash that takes away the meaning of what follows it, as in a shell. */
static bool is_escape(const char *text, char quote)
{
	return text[0] == '\\' && text[1] && quote != '\'' &&
	       strchr(quote ? "\"\\" : "\"\\' #", text[1]);
}

/* Copies the word at `text`, less its quotes. Returns what follows; NULL if a quote stays open. */
static const char *take_word(const char *text, char *word)
{
	char quote = '\0';

	for (; *text && *text != '\n'; text++) {
		if (!quote && (strchr(BLANKS, *text) || continuation_at(text)))
			break;
		if (is_escape(text, quote))
			*word++ = *++text;
		else if (*text == quote)
			quote = '\0';
		else if (!quote && (*text == '"' || *text == '\''))
			quote = *text;
		else
			*word++ = *text;
	}
	*word = '\0';
	return quote ? NULL : text;
}

static bool split(const char *text, struct words *words)
{
	char *word = must(malloc(strlen(text) + 1));
	bool needs_colon = false, is_new_line = false;

	if (text_begins_with(text, BYTE_ORDER_MARK))
		text += strlen(BYTE_ORDER_MARK);
	while (text && *(text += strspn(text, BLANKS))) {
		if (continuation_at(text)) {
			text += continuation_at(text);
		} else if (*text == '#') {
			text += strcspn(text, "\n");
		} else if (*text == '\n') {
			is_new_line = true;
			text++;
		} else if ((text = take_word(text, word))) {
			if (is_new_line && needs_colon && strcmp(word, ":") != 0)
				words_add(words, ":");
			words_add(words, word);
			needs_colon = strcmp(word, ":") != 0;
			is_new_line = false;
		}
	}
	free(word);
	return text != NULL;
}

bool config_file_read(const char *path, struct words *words, struct dconn_error *error)
{
	FILE *file = fopen(path, "re");
	char *text = NULL;
	size_t room = 0;
	const ssize_t size = file ? getdelim(&text, &room, '\0', file) : -1;
	bool is_read = true;

	if (!file || ferror(file))
		is_read = error_set(error, "cannot read %.300s: %s", path, strerror(errno));
	else if (size > 0 && !text[size - 1])
		is_read = error_set(error, "%.300s is not a text file", path);
	else if (size > 0 && !split(text, words))
		is_read = error_set(error, "a line of %.300s ends inside quotes", path);
	if (file)
		fclose(file);
	free(text);
	return is_read;
}
