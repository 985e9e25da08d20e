#include "cmd/admin/site.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "config/conf_file.h"
#include "util/text.h"

static void replace(char **field, const char *value)
{
	free(*field);
	*field = strdup(value);
}

static void take_slurm_key(const struct conf_reader *reader, const char *key, const char *value)
{
	static const char *const names[SLURM_KEYS] = {
		[SLURM_CLUSTER_NAME] = "ClusterName", [SLURM_PLUGIN_DIR] = "PluginDir",
		[SLURM_SPOOL_DIR] = "SlurmdSpoolDir", [SLURM_TMP_FS] = "TmpFS",
		[SLURM_PORT_RANGE] = "SrunPortRange", [SLURM_PID_FILE] = "SlurmdPidFile",
		[SLURM_MPI_DEFAULT] = "MpiDefault",
	};
	struct site *site = reader->context;

	for (enum slurm_key known = 0; known < SLURM_KEYS; known++)
		if (strcasecmp(key, names[known]) == 0)
			replace(&site->slurm[known], value);
}

static void take_setting(const struct conf_reader *reader, const char *key, const char *value)
{
	struct site *site = reader->context;
	const enum setting_id id = setting_of_key(key);

	if (id < SETTING_COUNT)
		replace(&site->settings[id], value);
	settings_note_if_misspelt(key, site->misspelt);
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
	struct conf_reader reader = { site->slurm_conf, &site->slurm[SLURM_CLUSTER_NAME],
				      take_slurm_key, site, &site->unread };

	*site = (struct site){ 0 };
	text_format(site->slurm_conf, sizeof(site->slurm_conf), "%s", find_slurm_conf());
	if (!site->slurm_conf[0])
		return;
	conf_read(&reader, site->slurm_conf);
	reader.take = take_setting;
	conf_locate(&reader, "mpi.conf", site->mpi_conf);
	if (access(site->mpi_conf, F_OK) == 0)
		conf_read(&reader, site->mpi_conf);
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
