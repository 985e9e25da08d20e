#include "cmd/admin/site.h"

#include <ctype.h>
#include <errno.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "util/text.h"

#define MOST_INCLUDES 8
#define OWN_PREFIX "Dconn"
#define INCLUDE "include"

struct reading {
	struct site *site;
	void (*take)(struct site *site, const char *key, const char *value);
	regex_t pair;
	unsigned depth;
};

static void replace(char **field, const char *value)
{
	free(*field);
	*field = strdup(value);
}

static void take_slurm_key(struct site *site, const char *key, const char *value)
{
	static const char *const names[SLURM_KEYS] = {
		[SLURM_CLUSTER_NAME] = "ClusterName", [SLURM_PLUGIN_DIR] = "PluginDir",
		[SLURM_SPOOL_DIR] = "SlurmdSpoolDir", [SLURM_TMP_FS] = "TmpFS",
		[SLURM_PORT_RANGE] = "SrunPortRange", [SLURM_PID_FILE] = "SlurmdPidFile",
		[SLURM_MPI_DEFAULT] = "MpiDefault",
	};

	for (enum slurm_key known = 0; known < SLURM_KEYS; known++)
		if (strcasecmp(key, names[known]) == 0)
			replace(&site->slurm[known], value);
}

static void take_setting(struct site *site, const char *key, const char *value)
{
	for (enum setting_id id = 0; id < SETTING_COUNT; id++) {
		if (setting_table[id].key && strcasecmp(key, setting_table[id].key) == 0) {
			replace(&site->settings[id], value);
			return;
		}
	}
	if (strncasecmp(key, OWN_PREFIX, strlen(OWN_PREFIX)) == 0)
		text_append(site->misspelt, sizeof(site->misspelt), "%s%s",
			    site->misspelt[0] ? ", " : "", key);
}

static void drop_comment(char *line)
{
	for (char *mark = strchr(line, '#'); mark; mark = strchr(mark, '#')) {
		if (mark > line && mark[-1] == '\\')
			memmove(mark - 1, mark, strlen(mark) + 1);
		else
			*mark = '\0';
	}
}

static void read_pairs(struct reading *reading, char *line)
{
	regmatch_t parts[5]; /* all, key, value, a quoted one, a bare one */

	while (regexec(&reading->pair, line, COUNT_OF(parts), parts, 0) == 0) {
		const regmatch_t value = parts[3].rm_so >= 0 ? parts[3] : parts[4];
		char *rest = line + parts[0].rm_eo + (line[parts[0].rm_eo] != '\0');

		line[parts[1].rm_eo] = line[value.rm_eo] = '\0';
		reading->take(reading->site, line + parts[1].rm_so, line + value.rm_so);
		line = rest;
	}
}

/* A relative name is looked for beside slurm.conf. %c is the cluster, in lower case. */
static void locate(const struct site *site, const char *name, char path[PATH_MAX])
{
	const char *slash = strrchr(site->slurm_conf, '/');
	const int folder = name[0] == '/' || !slash ? 0 : (int)(slash - site->slurm_conf) + 1;

	text_format(path, PATH_MAX, "%.*s", folder, site->slurm_conf);
	for (const char *mark; (mark = strstr(name, "%c")); name = mark + strlen("%c")) {
		text_append(path, PATH_MAX, "%.*s", (int)(mark - name), name);
		for (const char *at = site->slurm[SLURM_CLUSTER_NAME]; at && *at; at++)
			text_append(path, PATH_MAX, "%c", tolower((unsigned char)*at));
	}
	text_append(path, PATH_MAX, "%s", name);
}

/* Less its comments, and with the lines that a backslash joins to it. The caller frees it. */
static char *read_line(FILE *file)
{
	char *whole = NULL, *part = NULL;
	bool goes_on = true;
	size_t size = 0;

	while (goes_on && getline(&part, &size, file) > 0) {
		char *before = whole;
		size_t length;

		drop_comment(part);
		length = (size_t)(text_trim(part) - part);
		length += strlen(part + length);
		goes_on = length && part[length - 1] == '\\';
		whole = text_create("%s%.*s", before ? before : "", (int)(length - goes_on), part);
		free(before);
	}
	free(part);
	return whole;
}

// NOLINTNEXTLINE(misc-no-recursion): MOST_INCLUDES bounds it
static void read_file(struct reading *reading, const char *path)
{
	FILE *file = fopen(path, "re");
	char included[PATH_MAX];

	if (!file) {
		if (!reading->site->unread.text[0])
			error_set(&reading->site->unread, "%s: %s", path, strerror(errno));
		return;
	}
	reading->depth++;
	for (char *line; (line = read_line(file)); free(line)) {
		char *text = text_trim(line);

		if (strncasecmp(text, INCLUDE, strlen(INCLUDE)) != 0 ||
		    !strspn(text + strlen(INCLUDE), " \t")) {
			read_pairs(reading, text);
		} else if (reading->depth < MOST_INCLUDES) {
			locate(reading->site, text_trim(text + strlen(INCLUDE)), included);
			read_file(reading, included);
		}
	}
	reading->depth--;
	(void)fclose(file);
}

/* The last two are where slurmd keeps the files that it has from slurmctld. */
static const char *find_slurm_conf(void)
{
	static const char *const usual[] = { "/etc/slurm/slurm.conf", "/usr/local/etc/slurm.conf",
					     "/run/slurm/conf/slurm.conf",
					     "/var/spool/slurmd/conf-cache/slurm.conf" };
	const char *named = getenv("SLURM_CONF");

	if (setting_is_given(named))
		return named;
	for (size_t i = 0; i < COUNT_OF(usual); i++)
		if (access(usual[i], F_OK) == 0)
			return usual[i];
	return "";
}

void site_read(struct site *site)
{
	struct reading reading = { site, .take = take_slurm_key };

	*site = (struct site){ 0 };
	text_format(site->slurm_conf, sizeof(site->slurm_conf), "%s", find_slurm_conf());
	if (!site->slurm_conf[0])
		return;
	if (regcomp(&reading.pair, "([[:alnum:]_]+)[ \t]*=[ \t]*(\"([^\"]*)\"|([^ \t]+))",
		    REG_EXTENDED) != 0) {
		error_set(&site->unread, "%s: out of memory", site->slurm_conf);
		return;
	}
	read_file(&reading, site->slurm_conf);
	reading.take = take_setting;
	locate(site, "mpi.conf", site->mpi_conf);
	if (access(site->mpi_conf, F_OK) == 0)
		read_file(&reading, site->mpi_conf);
	regfree(&reading.pair);
}

void site_free(struct site *site)
{
	for (enum slurm_key key = 0; key < SLURM_KEYS; key++)
		free(site->slurm[key]);
	for (enum setting_id id = 0; id < SETTING_COUNT; id++)
		free(site->settings[id]);
}

static const char *short_host_name(void)
{
	static char name[HOST_NAME_MAX + 1];

	gethostname(name, sizeof(name) - 1);
	name[strcspn(name, ".")] = '\0';
	return name;
}

const char *site_node_name(void)
{
	const char *name = getenv("SLURMD_NODENAME");

	return name ? name : short_host_name();
}

void site_path(const struct site *site, enum slurm_key key, const char *preset, char path[PATH_MAX])
{
	path[0] = '\0';
	for (const char *at = site->slurm[key] ? site->slurm[key] : preset; *at; at++) {
		if (at[0] == '%' && (at[1] == 'n' || at[1] == 'h'))
			text_append(path, PATH_MAX, "%s",
				    *++at == 'n' ? site_node_name() : short_host_name());
		else
			text_append(path, PATH_MAX, "%c", *at);
	}
}
