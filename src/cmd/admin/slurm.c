/* dconn check: whether Slurm can load the plugin, and has. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cmd/admin/check.h"
#include "cmd/admin/trial.h"
#include "util/text.h"

#define PLUGIN_NAME "pmix_dconn"
#define PLUGIN_FILE "mpi_" PLUGIN_NAME ".so"
#define REBUILD "Build dconn again, against this Slurm's source, and restart slurmd."

/* The first line that holds `wanted`. False if there is none, or no such file. */
static bool find_line(const char *path, const char *wanted, char line[PATH_MAX], bool *readable)
{
	FILE *file = fopen(path, "re");
	bool found = false;

	*readable = file != NULL;
	while (file && !found && fgets(line, PATH_MAX, file))
		found = strstr(line, wanted) != NULL;
	if (file)
		(void)fclose(file);
	return found;
}

void check_find_slurmd(struct node_facts *facts)
{
	char path[PATH_MAX], line[PATH_MAX];
	bool readable;
	uint32_t pid;

	site_path(&facts->site, SLURM_PID_FILE, "/run/slurmd.pid", path);
	if (!find_line(path, "", line, &readable) || !text_to_number(line, 1, INT32_MAX, &pid))
		return;
	text_format(path, sizeof(path), "/proc/%u/comm", pid);
	if (find_line(path, "slurmd", line, &readable))
		facts->slurmd = (pid_t)pid;
}

/* With no slurm.conf, srun would go and look for a controller. */
static bool ask_release(const struct site *site, struct trial *trial)
{
	trial_run(trial, (const char *[]){ "slurmd", "-V", NULL });
	if (trial->is_missing)
		trial_run(trial, (const char *[]){ "/usr/sbin/slurmd", "-V", NULL });
	if (trial->is_missing && site->slurm_conf[0])
		trial_run(trial, (const char *[]){ "srun", "-V", NULL });
	return trial->passed;
}

/* Slurm prints its package's name, and its release, which may have a suffix. */
static bool check_release(const struct site *site)
{
	struct trial trial;
	const char *release;
	size_t length;

	if (!ask_release(site, &trial) || !(release = strrchr(trial.output, ' '))) {
		finding(FINDING_NOTE, "Slurm", "none is found; the plugin is for %s",
			DCONN_SLURM_RELEASE);
		return true;
	}
	length = strspn(++release, "0123456789.");
	if (length == strlen(DCONN_SLURM_RELEASE) &&
	    !strncmp(release, DCONN_SLURM_RELEASE, length)) {
		finding(FINDING_OK, "Slurm", "%s, as the plugin was built for", release);
		return true;
	}
	finding(FINDING_FAULT, "Slurm", "it is %s, but the plugin was built for %s. " REBUILD,
		release, DCONN_SLURM_RELEASE);
	return false;
}

static bool find_plugin(const char *folders, char path[PATH_MAX])
{
	for (const char *folder = folders; *folder; folder += *folder == ':') {
		const size_t length = strcspn(folder, ":");

		text_format(path, PATH_MAX, "%.*s/" PLUGIN_FILE, (int)length, folder);
		if (access(path, R_OK) == 0)
			return true;
		folder += length;
	}
	return false;
}

static bool srun_lacks_plugin(const struct site *site)
{
	struct trial trial = { .is_missing = true };

	if (site->slurm_conf[0])
		trial_run(&trial, (const char *[]){ "srun", "--mpi=list", NULL });
	if (!trial.passed && !trial.is_missing)
		finding(FINDING_FAULT, "Slurm", "srun --mpi=list fails (%.300s). Check %s.",
			trial.output, site->slurm_conf);
	/* It names a plugin that it refuses too, but by its file. */
	for (const char *at = trial.output; (at = strstr(at + 1, PLUGIN_NAME));)
		if (at[strlen(PLUGIN_NAME)] != '.')
			return false;
	return trial.passed;
}

static bool check_place(const struct site *site)
{
	const char *folders = site->slurm[SLURM_PLUGIN_DIR];
	char path[PATH_MAX];

	if (!find_plugin(folders ? folders : DCONN_SLURM_PLUGIN_DIR, path)) {
		finding(FINDING_FAULT, "plugin", PLUGIN_FILE " is not in %s. %s",
			folders ? folders : DCONN_SLURM_PLUGIN_DIR,
			folders ? "Add " DCONN_SLURM_PLUGIN_DIR " to PluginDir in slurm.conf."
				: "Install dconn again.");
		return false;
	}
	if (srun_lacks_plugin(site)) {
		finding(FINDING_FAULT, "plugin", "srun --mpi=list does not show %s. %s", path,
			folders ? REBUILD
				: "Add its folder to PluginDir in slurm.conf, or build "
				  "dconn again against this Slurm's source.");
		return false;
	}
	finding(FINDING_OK, "plugin", "%s; MpiDefault is %s", path,
		site->slurm[SLURM_MPI_DEFAULT] ? site->slurm[SLURM_MPI_DEFAULT] : "not set");
	return true;
}

static void check_daemon(pid_t slurmd)
{
	char path[PATH_MAX], line[PATH_MAX] = "";
	bool readable;

	text_format(path, sizeof(path), "/proc/%d/maps", slurmd);
	if (!slurmd)
		finding(FINDING_NOTE, "slurmd", "it does not run here");
	else if (find_line(path, PLUGIN_FILE, line, &readable) && strstr(line, "(deleted)"))
		finding(FINDING_WARNING, "slurmd",
			"it has an older plugin, and so ignores new keys in mpi.conf. Restart it.");
	else if (strstr(line, PLUGIN_FILE))
		finding(FINDING_OK, "slurmd", "it has loaded the plugin");
	else if (readable)
		finding(FINDING_FAULT, "slurmd", "it has not loaded the plugin. Restart it.");
	else
		finding(FINDING_NOTE, "slurmd",
			"only root can see whether it has loaded the plugin");
}

void check_slurm(const struct node_facts *facts)
{
	if (!DCONN_SLURM_RELEASE[0]) {
		finding(facts->site.slurm_conf[0] ? FINDING_WARNING : FINDING_NOTE, "plugin",
			"this build has none, so only dconn run works. For srun, configure it with "
			"--with-slurm-source.");
		return;
	}
	if (!facts->site.slurm_conf[0])
		finding(FINDING_NOTE, "slurm.conf",
			"none is found; set SLURM_CONF if there is one");
	if (check_release(&facts->site) && check_place(&facts->site))
		check_daemon(facts->slurmd);
}
