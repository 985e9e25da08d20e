#include "util/backend_list.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/text.h"

#define SEPARATORS ", \t\r\n"
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789_-"

char *backend_path(const char *directory, const char *name)
{
	return text_create("%s/%s.so", directory, name);
}

/* Moves the next word of *text into `name`, in lower case. A word that is too long is cut. */
static bool next_name(const char **text, char name[BACKEND_NAME_SIZE])
{
	const char *word = *text + strspn(*text, SEPARATORS);
	size_t length = strcspn(word, SEPARATORS), i;

	for (i = 0; i < length && i < BACKEND_NAME_SIZE - 1; i++)
		name[i] = (char)tolower((unsigned char)word[i]);
	name[i] = '\0';
	*text = word + length;
	return length > 0;
}

bool backend_is_installed(const char *directory, const char *name)
{
	char *path = backend_path(directory, name);
	const bool found = path && access(path, F_OK) == 0;

	free(path);
	return found;
}

static bool is_valid(const char *name, const char *directory)
{
	char built[BACKEND_NAME_SIZE];

	for (const char *rest = DCONN_BACKENDS "," BACKEND_RELAY; next_name(&rest, built);)
		if (strcmp(name, built) == 0)
			return true;
	return !name[strspn(name, NAME_LETTERS)] && backend_is_installed(directory, name);
}

static bool add(struct backend_list *list, const char *name, bool named, struct dconn_error *error)
{
	for (unsigned i = 0; i < list->count; i++)
		if (strcmp(list->names[i], name) == 0)
			return true;
	if (list->count == MAX_BACKENDS)
		return error_set(error, "at most %d backends may be listed", MAX_BACKENDS);
	list->named[list->count] = named;
	text_format(list->names[list->count++], BACKEND_NAME_SIZE, "%s", name);
	return true;
}

bool backend_list_add_built(struct backend_list *list, struct dconn_error *error)
{
	char name[BACKEND_NAME_SIZE];

	for (const char *rest = DCONN_BACKENDS; next_name(&rest, name);)
		if (!add(list, name, false, error))
			return false;
	return true;
}

bool backend_list_parse(const char *text, const char *directory, struct backend_list *list,
			struct dconn_error *error)
{
	static const char valid[] = "valid are auto, or a list from " DCONN_BACKENDS;
	char name[BACKEND_NAME_SIZE];

	list->count = 0;
	while (next_name(&text, name)) {
		bool all = strcmp(name, "auto") == 0;

		if (!all && !is_valid(name, directory))
			return error_set(error, "there is no backend \"%s\"; %s", name, valid);
		if (!(all ? backend_list_add_built(list, error) : add(list, name, true, error)))
			return false;
	}
	return list->count || error_set(error, "no backend is named; %s", valid);
}
