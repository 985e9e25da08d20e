#include "monitor/cgroup.h"

#include <limits.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/text.h"

#define V2_PREFIX "0::"

static char *procs_of(const char *cgroup)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	char line[PATH_MAX], *procs = NULL;
	struct mntent mount;

	if (!mounts)
		return NULL;
	while (!procs && getmntent_r(mounts, &mount, line, sizeof(line)))
		if (strcmp(mount.mnt_type, "cgroup2") == 0)
			procs = text_create("%s%s/cgroup.procs", mount.mnt_dir, cgroup);
	endmntent(mounts);
	return procs;
}

char *cgroup_find_procs(pid_t pid)
{
	char line[PATH_MAX], *procs = NULL;
	FILE *cgroups;

	text_format(line, sizeof(line), "/proc/%d/cgroup", pid);
	cgroups = fopen(line, "re");
	if (!cgroups)
		return NULL;
	while (!procs && fgets(line, sizeof(line), cgroups))
		if (text_begins_with(line, V2_PREFIX))
			procs = procs_of(text_trim(line + strlen(V2_PREFIX)));
	(void)fclose(cgroups);
	return procs;
}

bool cgroup_has_others(const char *procs, pid_t ignored)
{
	FILE *list = fopen(procs, "re");
	char line[sizeof("2147483647\n")];
	bool found = false;

	if (!list)
		return false;
	while (!found && fgets(line, sizeof(line), list))
		found = strtol(line, NULL, 10) != ignored;
	(void)fclose(list);
	return found;
}
