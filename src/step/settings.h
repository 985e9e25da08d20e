/* The settings, as one table. A job's variable wins over the site's mpi.conf key. */
#ifndef DCONN_STEP_SETTINGS_H
#define DCONN_STEP_SETTINGS_H

#include <limits.h>
#include <stdbool.h>

#include "util/device.h"

#define SETTING_COUNT 9

struct settings {
	char backend_dir[PATH_MAX];
	char backends[512];
	char device[DEVICE_TEXT_SIZE]; /* empty for the best one */
	bool fallback;
	bool report;
	char trace[PATH_MAX]; /* empty for none */
	uint32_t head_links;
	uint32_t connect_timeout;
	uint32_t lost_after;
};

struct setting {
	const char *variable;
	const char *key; /* in mpi.conf; NULL if only a job can set it */
	const char *preset;
	const char *help;
	/* `value` is trimmed, and not empty. The error lists what is valid. */
	bool (*parse)(struct settings *settings, const char *value, struct dconn_error *error);
};

extern const struct setting setting_table[SETTING_COUNT];

/* False for NULL, and for a blank value. */
bool setting_is_given(const char *value);
/*
 * Reads this process's environment. `site` has the mpi.conf values in the table's order, or is
 * NULL. Looks at files that the user names, so never as root.
 */
bool settings_load(struct settings *settings, const char *const *site, struct dconn_error *error);

#endif
