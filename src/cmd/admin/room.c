/* dconn check: the directories and ports that a step needs. */
#include <errno.h>
#include <libgen.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "cmd/admin/check.h"
#include "util/text.h"

/* srun takes four or more for each step, and we take one there and one on each node. */
#define FEW_PORTS 32

/* NULL if there is room. A file system that counts no blocks, or no files, has no such limit. */
static const char *lack_of_room(const char *path)
{
	struct statvfs system;

	if (statvfs(path, &system) != 0)
		return strerror(errno);
	if (system.f_flag & ST_RDONLY)
		return "its file system is read-only";
	if ((system.f_blocks && !system.f_bavail) || (system.f_files && !system.f_favail))
		return "its file system is full";
	return NULL;
}

/* Names the first folder on the way that other users cannot enter. */
static bool find_closed(const char *path, char closed[PATH_MAX])
{
	struct stat status;

	for (char *folder = realpath(path, closed); folder && strcmp(folder, "/") != 0;
	     folder = dirname(folder))
		if (stat(folder, &status) == 0 && !(status.st_mode & S_IXOTH))
			return true;
	return false;
}

/* Only a warning, as a site may open a folder to a group, or by an ACL. */
void check_reach(const char *subject, const char *path)
{
	char closed[PATH_MAX];

	if (find_closed(path, closed))
		finding(FINDING_WARNING, subject,
			"%s is closed to other users, whose jobs will fail. Open it with chmod "
			"o+x.",
			closed);
}

static void check_directory(const char *subject, const char *path, bool users_write)
{
	const char *lack = lack_of_room(path);
	struct stat status;

	if (lack)
		finding(FINDING_FAULT, subject, "%s: %s. Make it, with room to write.", path, lack);
	else if (access(path, users_write ? W_OK | X_OK : X_OK) != 0)
		finding(FINDING_FAULT, subject, "%s: %s. Give it the mode %s.", path,
			strerror(errno), users_write ? "1777" : "755");
	else if (geteuid() == 0 && users_write && stat(path, &status) == 0 &&
		 !(status.st_mode & S_IWOTH))
		finding(FINDING_WARNING, subject,
			"not every user's agent can write to %s. Give it the mode 1777.", path);
	else
		finding(FINDING_OK, subject, "%s", path);
	check_reach(subject, path);
}

/* slurmd makes its spool directory, and a login node has none. */
void check_directories(const struct node_facts *facts)
{
	const char *spool = facts->site.slurm[SLURM_SPOOL_DIR];
	const bool is_guessed = spool && strstr(spool, "%n") && !getenv("SLURMD_NODENAME");
	char path[PATH_MAX];

	if (!facts->site.slurm_conf[0])
		return;
	site_path(&facts->site, SLURM_SPOOL_DIR, "/var/spool/slurmd", path);
	if (access(path, F_OK) != 0 && (!facts->slurmd || is_guessed)) {
		finding(FINDING_NOTE, "SlurmdSpoolDir",
			"there is no %s; on a compute node, run this under srun", path);
		return;
	}
	check_directory("SlurmdSpoolDir", path, false);
	site_path(&facts->site, SLURM_TMP_FS, "/tmp", path);
	if (facts->settings.tmpdir[0])
		check_directory(setting_table[SETTING_TMPDIR].key, facts->settings.tmpdir, true);
	else
		check_directory("TmpFS", path, true);
}

static bool parse_range(const char *text, struct port_range *range)
{
	char copy[sizeof("65535 - 65535")], *last = copy;
	uint32_t first_port, last_port;

	text_format(copy, sizeof(copy), "%s", text);
	if (!text_to_number(strsep(&last, "-"), 1, UINT16_MAX, &first_port) || !last ||
	    !text_to_number(last, first_port, UINT16_MAX, &last_port))
		return false;
	*range = (struct port_range){ (uint16_t)first_port, (uint16_t)last_port };
	return true;
}

void check_ports(struct node_facts *facts)
{
	const char *text = facts->site.slurm[SLURM_PORT_RANGE];
	struct dconn_error error = { "libsodium would not start" };
	uint16_t port;
	int fd;

	if (text && !parse_range(text, &facts->ports)) {
		finding(FINDING_FAULT, "ports", "SrunPortRange=%s is not valid. Write FIRST-LAST.",
			text);
		return;
	}
	fd = sodium_init() < 0 ? -1 : net_listen(NULL, facts->ports, &port, &error);
	if (fd < 0)
		finding(FINDING_FAULT, "ports", "%s. Widen SrunPortRange, above 1023.", error.text);
	else if (!text)
		finding(FINDING_OK, "ports",
			"any; behind a firewall, set SrunPortRange and open it");
	else if (facts->ports.last - facts->ports.first + 1 < FEW_PORTS)
		finding(FINDING_WARNING, "ports",
			"SrunPortRange=%s has room for few steps at once. Widen it.", text);
	else
		finding(FINDING_OK, "ports", "%s; open them between all nodes, and to srun", text);
	if (fd >= 0)
		close(fd);
}
