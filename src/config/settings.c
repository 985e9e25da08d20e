#include "config/settings.h"

#include <ctype.h>
#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/text.h"

#define OWN_PREFIX "DCONN_"
#define KEY_PREFIX "Dconn"
/* Letters that are wrong, missing or extra. */
#define MOST_TYPOS 2
#define LONGEST_KEY 32

bool setting_is_given(const char *value)
{
	return value && value[strspn(value, " \t\r\n")];
}

const char *setting_variable(enum setting_id id)
{
	return setting_table[id].variable ? getenv(setting_table[id].variable) : NULL;
}

struct setting_choice setting_choose(enum setting_id id, const char *of_job, const char *of_site)
{
	if (setting_is_given(of_job))
		return (struct setting_choice){ of_job, ORIGIN_JOB };
	if (setting_is_given(of_site))
		return (struct setting_choice){ of_site, ORIGIN_SITE };
	return (struct setting_choice){ setting_table[id].preset, ORIGIN_PRESET };
}

bool setting_apply(struct settings *settings, enum setting_id id, struct setting_choice choice,
		   struct dconn_error *error)
{
	const struct setting *setting = &setting_table[id];
	const char *name =
		choice.origin == ORIGIN_SITE && setting->key ? setting->key : setting->variable;
	const char *place = choice.origin == ORIGIN_SITE ? " in mpi.conf" : "", *value;
	char copy[PATH_MAX];
	struct dconn_error why;

	if (!setting->parse || !choice.value[0])
		return true;
	if (strlen(choice.value) >= sizeof(copy))
		return error_set(error, "%s%s is longer than %zu bytes", name, place,
				 sizeof(copy) - 1);
	text_format(copy, sizeof(copy), "%s", choice.value);
	value = text_trim(copy);
	return setting->parse(settings, value, &why) ||
	       error_set(error, "%s=\"%.100s\"%s is not valid: %s", name, value, place, why.text);
}

bool setting_load(struct settings *settings, enum setting_id id, const char *of_job,
		  const char *of_site, struct dconn_error *error)
{
	struct setting_choice choice = setting_choose(id, of_job, of_site);
	struct dconn_error why;

	while (!setting_apply(settings, id, choice, &why)) {
		const bool is_jobs = choice.origin == ORIGIN_JOB;
		struct dconn_error *complaint =
			is_jobs ? &settings->job_complaint : &settings->site_complaint;

		if (id < SETTING_FIRST_STOCK)
			return error_set(error, "%s", why.text);
		if (!complaint->text[0])
			error_set(complaint, "%s; ignoring it", why.text);
		choice = setting_choose(id, NULL, is_jobs ? of_site : NULL);
	}
	return true;
}

bool settings_load(struct settings *settings, const char *const *site, struct dconn_error *error)
{
	*settings = (struct settings){ 0 };
	for (enum setting_id id = 0; id < SETTING_COUNT; id++)
		if (!setting_load(settings, id, setting_variable(id), site ? site[id] : NULL,
				  error))
			return false;
	return true;
}

static bool is_own_setting(const char *name, size_t length)
{
	for (enum setting_id id = 0; id < SETTING_FIRST_STOCK; id++)
		if (setting_table[id].variable &&
		    strncmp(name, setting_table[id].variable, length) == 0 &&
		    !setting_table[id].variable[length])
			return true;
	return false;
}

bool settings_find_misspelt(struct dconn_error *complaint)
{
	char names[256] = "";

	for (char **entry = environ; *entry; entry++) {
		const size_t length = strcspn(*entry, "=");

		if (strncasecmp(*entry, OWN_PREFIX, strlen(OWN_PREFIX)) == 0 &&
		    !is_own_setting(*entry, length))
			text_append(names, sizeof(names), "%s%.*s", names[0] ? ", " : "",
				    (int)length, *entry);
	}
	if (!names[0])
		return false;
	error_set(complaint, "there is no setting %s; ignoring it. Valid are", names);
	for (enum setting_id id = 0; id < SETTING_FIRST_STOCK; id++)
		if (setting_table[id].variable)
			text_append(complaint->text, sizeof(complaint->text), "%s %s",
				    id ? "," : "", setting_table[id].variable);
	return true;
}

enum setting_id setting_of_key(const char *key)
{
	enum setting_id id = 0;

	while (id < SETTING_COUNT &&
	       !(setting_table[id].key && strcasecmp(key, setting_table[id].key) == 0))
		id++;
	return id;
}

/* The edit distance, whatever the case. `row[i]` is that between `known[0..i)` and what was read.
 */
static size_t count_typos(const char *typed, const char *known)
{
	const size_t length = strnlen(known, LONGEST_KEY);
	size_t row[LONGEST_KEY + 1];

	for (size_t i = 0; i <= length; i++)
		row[i] = i;
	for (; *typed; typed++) {
		size_t diagonal = row[0]++;

		for (size_t i = 1; i <= length; i++) {
			const size_t replaced = diagonal + (tolower((unsigned char)*typed) !=
							    tolower((unsigned char)known[i - 1]));

			diagonal = row[i];
			row[i] = MIN(replaced, MIN(row[i], row[i - 1]) + 1);
		}
	}
	return row[length];
}

void settings_note_if_misspelt(const char *key, char list[SETTING_LIST_SIZE])
{
	bool is_like_ours = strncasecmp(key, KEY_PREFIX, strlen(KEY_PREFIX)) == 0;

	for (enum setting_id id = 0; id < SETTING_COUNT; id++)
		is_like_ours |= setting_table[id].key &&
				count_typos(key, setting_table[id].key) <= MOST_TYPOS;
	if (is_like_ours && setting_of_key(key) == SETTING_COUNT)
		text_append(list, SETTING_LIST_SIZE, "%s%s", list[0] ? ", " : "", key);
}

static bool can_write(const char *path)
{
	char copy[PATH_MAX];
	struct stat status;

	if (stat(path, &status) == 0) {
		errno = EISDIR;
		return !S_ISDIR(status.st_mode) && access(path, W_OK) == 0;
	}
	text_format(copy, sizeof(copy), "%s", path);
	return errno == ENOENT && access(dirname(copy), W_OK | X_OK) == 0;
}

bool settings_check_trace(const struct settings *settings, struct dconn_error *error)
{
	const char *pattern = settings->trace;

	return !pattern[0] || can_write(pattern) ||
	       error_set(error, "DCONN_TRACE=\"%.200s\" cannot be written: %s", pattern,
			 strerror(errno));
}
