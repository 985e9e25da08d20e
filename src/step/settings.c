#include "step/settings.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "util/backend_list.h"
#include "util/text.h"

#define MOST_SECONDS 86400

static bool parse_switch(bool *on, const char *value, struct dconn_error *error)
{
	static const char *const words[][2] = {
		{ "no", "yes" }, { "false", "true" }, { "0", "1" }, { "off", "on" }, { "n", "y" },
	};

	for (size_t i = 0; i < COUNT_OF(words); i++) {
		*on = strcasecmp(value, words[i][1]) == 0;
		if (*on || strcasecmp(value, words[i][0]) == 0)
			return true;
	}
	return error_set(error, "valid are yes, no, true, false, on, off, 1 and 0");
}

static bool parse_backend_dir(struct settings *settings, const char *value,
			      struct dconn_error *error)
{
	text_format(settings->backend_dir, sizeof(settings->backend_dir), "%s", value);
	return true;
}

static bool parse_backends(struct settings *settings, const char *value, struct dconn_error *error)
{
	struct backend_list list;

	if (!backend_list_parse(value, settings->backend_dir, &list, error))
		return false;
	settings->backends[0] = '\0';
	for (unsigned i = 0; i < list.count; i++)
		text_append(settings->backends, sizeof(settings->backends), "%s%s", i ? "," : "",
			    list.names[i]);
	if (strcasecmp(value, "auto") == 0)
		text_format(settings->backends, sizeof(settings->backends), "auto");
	return true;
}

static bool parse_device(struct settings *settings, const char *value, struct dconn_error *error)
{
	const bool any = strcasecmp(value, "auto") == 0;
	struct device_wish wish;

	text_format(settings->device, sizeof(settings->device), "%s", any ? "" : value);
	return device_wish_parse(value, &wish, error);
}

static bool parse_fallback(struct settings *settings, const char *value, struct dconn_error *error)
{
	return parse_switch(&settings->fallback, value, error);
}

static bool parse_report(struct settings *settings, const char *value, struct dconn_error *error)
{
	return parse_switch(&settings->report, value, error);
}

/* Whoever takes it for a switch would else get a file named "yes". */
static bool parse_trace(struct settings *settings, const char *value, struct dconn_error *error)
{
	bool on;

	if (parse_switch(&on, value, NULL))
		value = on ? "dconn-%J.json" : "";
	text_format(settings->trace, sizeof(settings->trace), "%s", value);
	return true;
}

static bool parse_head_links(struct settings *settings, const char *value,
			     struct dconn_error *error)
{
	return text_to_number(value, 1, DCONN_MAX_NODES, &settings->head_links) ||
	       error_set(error, "valid are whole numbers from 1 to %u", DCONN_MAX_NODES);
}

static bool parse_seconds(uint32_t *seconds, const char *value, struct dconn_error *error)
{
	return text_to_number(value, 1, MOST_SECONDS, seconds) ||
	       error_set(error, "valid are whole seconds from 1 to %d", MOST_SECONDS);
}

static bool parse_connect_timeout(struct settings *settings, const char *value,
				  struct dconn_error *error)
{
	return parse_seconds(&settings->connect_timeout, value, error);
}

static bool parse_lost_after(struct settings *settings, const char *value,
			     struct dconn_error *error)
{
	return parse_seconds(&settings->lost_after, value, error);
}

/* The directory comes first, because it decides which backends are valid. */
const struct setting setting_table[SETTING_COUNT] = {
	{ "DCONN_BACKEND_DIR", "DconnBackendDir", DCONN_BACKEND_DIR,
	  "where backends are loaded from", parse_backend_dir },
	{ "DCONN_BACKEND", "DconnBackend", "auto",
	  "auto, or a list from " DCONN_BACKENDS ", in order of preference", parse_backends },
	{ "DCONN_DEVICE", "DconnDevice", "auto",
	  "the RDMA device: auto, NAME, NAME:PORT or NAME:PORT:GID-INDEX", parse_device },
	{ "DCONN_FALLBACK", "DconnFallback", "yes",
	  "no: try only the backends listed, and end the step if they fail", parse_fallback },
	{ "DCONN_REPORT", "DconnReport", "no",
	  "yes: print the backends used, and where start-up time went", parse_report },
	{ "DCONN_TRACE", NULL, "no",
	  "a file for the start-up timeline, which Perfetto opens; %J stands for the step",
	  parse_trace },
	{ "DCONN_HEAD_LINKS", "DconnHeadLinks", "512",
	  "nodes that stay connected to srun; the others call in when there is news",
	  parse_head_links },
	{ "DCONN_CONNECT_TIMEOUT", "DconnConnectTimeout", "20",
	  "seconds that one connect may take; half of it with fallback", parse_connect_timeout },
	{ "DCONN_LOST_AFTER", "DconnLostAfter", "60",
	  "seconds of silence after which a node that others wait for is lost", parse_lost_after },
};

bool setting_is_given(const char *value)
{
	return value && value[strspn(value, " \t\r\n")];
}

static bool apply(struct settings *settings, const struct setting *setting, const char *name,
		  const char *value, const char *place, struct dconn_error *error)
{
	char copy[PATH_MAX];
	struct dconn_error why;

	if (strlen(value) >= sizeof(copy))
		return error_set(error, "%s%s is longer than %zu bytes", name, place,
				 sizeof(copy) - 1);
	text_format(copy, sizeof(copy), "%s", value);
	value = text_trim(copy);
	return setting->parse(settings, value, &why) ||
	       error_set(error, "%s=\"%.100s\"%s is not valid: %s", name, value, place, why.text);
}

static bool load_one(struct settings *settings, const struct setting *setting, const char *site,
		     struct dconn_error *error)
{
	const char *own = getenv(setting->variable);

	if (setting_is_given(own))
		return apply(settings, setting, setting->variable, own, "", error);
	if (setting_is_given(site))
		return apply(settings, setting, setting->key ? setting->key : setting->variable,
			     site, " in mpi.conf", error);
	return apply(settings, setting, setting->variable, setting->preset, "", error);
}

bool settings_load(struct settings *settings, const char *const *site, struct dconn_error *error)
{
	for (size_t i = 0; i < SETTING_COUNT; i++)
		if (!load_one(settings, &setting_table[i], site ? site[i] : NULL, error))
			return false;
	return true;
}
