#include "record/line.h"

#include <ctype.h>
#include <jansson.h>
#include <sys/param.h>

#include "util/must.h"
#include "util/text.h"

#define NAME_SIZE 65
/* Slurm cuts what it gives to syslog at 500 bytes, with the step's name and RECORD_MARK. */
#define SYSLOG_ROOM 460
/* So that 15 digits show any time exactly, and a count fits a reader's 32 bits. */
#define MOST_US UINT64_C(100000000000000)
#define MOST_COUNT INT32_MAX

struct name {
	char text[NAME_SIZE];
};

/* The user's text, as one that needs no escape in JSON, in a log or on a terminal. */
static struct name name_of(const char *text)
{
	struct name name;

	text_format(name.text, sizeof(name.text), "%s", text);
	for (char *c = name.text; *c; c++)
		if (!(isascii(*c) && isalnum(*c)) && !strchr("._+-", *c))
			*c = '?';
	return name;
}

/* To a tenth. */
static json_t *ms_of(uint64_t us)
{
	const uint64_t tenths = (MIN(us, MOST_US) + 50) / 100;

	return json_real((double)tenths / 10);
}

static json_t *count_of(uint64_t count)
{
	return json_integer((json_int_t)MIN(count, MOST_COUNT));
}

static json_t *clients_of(const struct step_record *record)
{
	json_t *clients = json_array();
	char name[NAME_SIZE];

	for (uint32_t i = 0; i < record->clients.count; i++) {
		client_kind_name(record->clients.kinds[i], name, sizeof(name));
		json_array_append_new(clients, json_string(name));
	}
	return clients;
}

static json_t *backends_of(const struct step_record *record)
{
	json_t *backends = json_object();

	for (size_t i = 0; i < MAX_BACKENDS && record->backends[i].name[0]; i++)
		json_object_set_new(backends, name_of(record->backends[i].name).text,
				    count_of(record->backends[i].connections));
	return backends;
}

static json_t *fallbacks_of(const struct step_record *record, const struct layout *layout,
			    size_t most)
{
	json_t *fallbacks = json_object();

	for (size_t i = 0; i < most && record->fallbacks[i].count; i++)
		json_object_set_new(fallbacks,
				    name_of(layout->hosts[record->fallbacks[i].node]).text,
				    count_of(record->fallbacks[i].count));
	return fallbacks;
}

static json_t *stages_of(const struct step_record *record)
{
	static const char *const keys[STARTUP_STAGES] = {
		[STARTUP_LAUNCH] = "launch",   [STARTUP_SERVER] = "server",
		[STARTUP_INIT] = "init",       [STARTUP_TO_FENCE] = "to_fence",
		[STARTUP_WAIT] = "wait",       [STARTUP_EXCHANGE] = "exchange",
		[STARTUP_JOIN] = "join",       [STARTUP_BACKEND] = "backend",
		[STARTUP_CONNECT] = "connect",
	};
	json_t *stages = json_object();

	for (size_t i = 0; i < STARTUP_STAGES; i++)
		if (record->stages[i].is_known)
			json_object_set_new(stages, keys[i], ms_of(record->stages[i].longest_us));
	return stages;
}

static json_t *object_of(const struct step_record *record, const struct job *job, uid_t uid,
			 time_t now)
{
	const struct name slowest = name_of(job->layout.hosts[record->slowest]);
	const struct {
		const char *key;
		json_t *value;
	} fields[] = {
		{ "version", json_integer(RECORD_VERSION) },
		{ "step", json_string(name_of(job->step_name).text) },
		{ "uid", json_integer(uid) },
		{ "time", json_integer(now) },
		{ "nodes", json_integer(job->layout.node_count) },
		{ "ranks", json_integer(job->layout.rank_count) },
		{ "clients", clients_of(record) },
		{ "backends", backends_of(record) },
		{ "fallbacks", json_object() },
		{ "startup_ms", record->startup_us ? ms_of(record->startup_us) : json_null() },
		{ "stages_ms", stages_of(record) },
		{ "slowest_node", record->has_slowest ? json_string(slowest.text) : json_null() },
		{ "lag_ms", record->has_slowest ? ms_of(record->lag_us) : json_null() },
		{ "ending", json_string(step_result_name(record->result)) },
		{ "status", json_integer(record->status) },
	};
	json_t *object = json_object();

	for (size_t i = 0; i < COUNT_OF(fields); i++)
		json_object_set_new(object, fields[i].key, fields[i].value);
	return object;
}

/* Nodes that fell back are left out from the end, until the line fits syslog or one remains. */
char *record_line(const struct step_record *record, const struct job *job, uid_t uid, time_t now)
{
	json_t *object = object_of(record, job, uid, now);
	char *line = NULL;

	for (size_t most = MAX_FALLBACK_NODES; most && (!line || strlen(line) > SYSLOG_ROOM);
	     most--) {
		free(line);
		json_object_set_new(object, "fallbacks", fallbacks_of(record, &job->layout, most));
		line = must(json_dumps(object, JSON_COMPACT | JSON_REAL_PRECISION(15)));
	}
	json_decref(object);
	return line;
}
