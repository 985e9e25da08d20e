/*
 * What slurm.conf and mpi.conf say on this node. They are read here, and not through Slurm, so that
 * this works while its daemons are down, and when its libraries are of another release.
 */
#ifndef DCONN_CMD_ADMIN_SITE_H
#define DCONN_CMD_ADMIN_SITE_H

#include "config/settings.h"

enum slurm_key {
	SLURM_CLUSTER_NAME,
	SLURM_PLUGIN_DIR,
	SLURM_SPOOL_DIR,
	SLURM_TMP_FS,
	SLURM_PORT_RANGE,
	SLURM_PID_FILE,
	SLURM_MPI_DEFAULT,
	SLURM_KEYS,
};

/* A value is NULL if its key is not set. */
struct site {
	char slurm_conf[PATH_MAX]; /* empty if there is none */
	char mpi_conf[PATH_MAX];
	char *slurm[SLURM_KEYS];
	char *settings[SETTING_COUNT];
	char misspelt[SETTING_LIST_SIZE]; /* keys of mpi.conf that look like ours */
	struct dconn_error unread;        /* of the first file that is there, and cannot be read */
};

void site_read(struct site *site);
void site_free(struct site *site);
/* A path of slurm.conf, or else `preset`, with this node's names put in. */
void site_path(const struct site *site, enum slurm_key key, const char *preset,
	       char path[PATH_MAX]);
/* As Slurm knows this node, as far as that can be told. It lasts. */
const char *site_node_name(void);

#endif
