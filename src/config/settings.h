/* The settings, as one table. A job's variable wins over the site's mpi.conf key. */
#ifndef DCONN_CONFIG_SETTINGS_H
#define DCONN_CONFIG_SETTINGS_H

#include <limits.h>
#include <stdbool.h>

#include "net/device.h"
#include "net/interfaces.h"
#include "util/log.h"

#define SETTING_LIST_SIZE 512

/* In the order in which they are read: a later one may depend on an earlier one. */
enum setting_id {
	SETTING_BACKEND_DIR,
	SETTING_BACKEND,
	SETTING_INTERFACE,
	SETTING_DEVICE,
	SETTING_TRAFFIC_CLASS,
	SETTING_SERVICE_LEVEL,
	SETTING_FALLBACK,
	SETTING_REPORT,
	SETTING_CONNECT_TIMEOUT,
	SETTING_LOST_AFTER,
	SETTING_WATCH,
	SETTING_TRACE,
	SETTING_HEAD_LINKS,
	SETTING_LOG,
	SETTING_RECORD,

	/*
	 * The stock plugin's. Jobs have them set for another's sake, so a bad value is ignored,
	 * with a complaint.
	 */
	SETTING_FIRST_STOCK,
	SETTING_ENV = SETTING_FIRST_STOCK,
	SETTING_TMPDIR,
	SETTING_DIRECT,
	SETTING_DIRECT_UCX,
	SETTING_UCX_DEVICES,
	SETTING_UCX_TLS,
	SETTING_TIMEOUT,
	SETTING_SHARE_TOPOLOGY,
	SETTING_EARLY,
	SETTING_SAME_ARCH,
	SETTING_FENCE,
	SETTING_FENCE_BARRIER,
	SETTING_DEBUG,
	SETTING_COUNT,
};

enum sharing {
	SHARING_AMONG_SEVERAL,
	SHARING_ALWAYS,
	SHARING_NEVER,
};

/* When all of a step's nodes are watched, and not only those that a call waits for. */
enum watching {
	WATCHING_FOR_LISTENERS, /* while a rank listens for losses, in a step that goes on */
	WATCHING_ALWAYS,
	WATCHING_NEVER,
};

/* A text is empty, and a number 0, if its setting has no value. */
struct settings {
	char backend_dir[PATH_MAX];
	char backends[SETTING_LIST_SIZE];
	char interfaces[INTERFACE_LIST_SIZE];
	char device[DEVICE_TEXT_SIZE];
	int traffic_class, service_level; /* or DCONN_AUTO */
	bool fallback;
	bool report, record;
	uint32_t connect_timeout;
	uint32_t lost_after;
	enum watching watching;
	char trace[PATH_MAX];
	enum verbosity verbosity;
	bool log_declined; /* the value was "no", and not the name of a level */

	char tmpdir[PATH_MAX];
	bool fabric_only; /* the list is not the user's own, so it must not put ucx on sockets */
	char ucx_devices[SETTING_LIST_SIZE], ucx_tls[SETTING_LIST_SIZE];
	uint32_t timeout;
	enum sharing topology_sharing;
	bool pmix_debug;
	/* Of the first bad value that was ignored, in a variable and in mpi.conf. */
	struct dconn_error job_complaint, site_complaint;
};

struct setting {
	const char *variable; /* NULL if only a site can set it */
	const char *key;      /* in mpi.conf; NULL if only a job can set it */
	const char *preset;   /* may be empty */
	const char *help;
	/*
	 * `value` is trimmed, and not empty. The error lists what is valid. NULL for a setting that
	 * is needless.
	 */
	bool (*parse)(struct settings *settings, const char *value, struct dconn_error *error);
};

extern const struct setting setting_table[SETTING_COUNT];

enum setting_origin {
	ORIGIN_PRESET,
	ORIGIN_SITE,
	ORIGIN_JOB,
};

struct setting_choice {
	const char *value; /* as it was typed */
	enum setting_origin origin;
};

/* False for NULL, and for a blank value. */
bool setting_is_given(const char *value);
/* The value in this process's environment, or NULL. */
const char *setting_variable(enum setting_id id);
/* Either value may be NULL. */
struct setting_choice setting_choose(enum setting_id id, const char *of_job, const char *of_site);
/* The error names the setting, the value and where that stands. */
bool setting_apply(struct settings *settings, enum setting_id id, struct setting_choice choice,
		   struct dconn_error *error);
/* Both of those. A stock setting's bad value gives way to the next, with a complaint. */
bool setting_load(struct settings *settings, enum setting_id id, const char *of_job,
		  const char *of_site, struct dconn_error *error);
/*
 * Reads this process's environment. `site` has the mpi.conf values in the table's order, or is
 * NULL. Looks at files that the user names, so never as root on the user's behalf.
 */
bool settings_load(struct settings *settings, const char *const *site, struct dconn_error *error);
/* For the launcher's host: whether the trace can be written, as far as is known beforehand. */
bool settings_check_trace(const struct settings *settings, struct dconn_error *error);
/* Whether the environment has a variable that looks like a setting, and is none. */
bool settings_find_misspelt(struct dconn_error *complaint);
/* SETTING_COUNT if no setting has this key of mpi.conf. */
enum setting_id setting_of_key(const char *key);
/* Adds the key to the list if it looks like one of ours, and is none. Other plugins have keys too.
 */
void settings_note_if_misspelt(const char *key, char list[SETTING_LIST_SIZE]);

/* The line for that list. */
#define MISSPELT_KEYS_FORMAT \
	"mpi.conf has %s, but there is no such key; ignoring it. dconn config lists the keys"

#endif
