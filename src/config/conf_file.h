/*
 * Reads a file in the syntax of slurm.conf, without Slurm: its parser drops the keys that it does
 * not know, and dconn check must work where Slurm's libraries do not. Any thread.
 */
#ifndef DCONN_CONFIG_CONF_FILE_H
#define DCONN_CONFIG_CONF_FILE_H

#include <limits.h>

#include <dconn/dconn.h>

struct conf_reader {
	const char *beside; /* a file, in whose folder a relative name is looked for */
	char *const
		*cluster; /* where the value of %c is, which may be NULL, or set while reading */
	/* For each pair, in order. Both last for the call. */
	void (*take)(const struct conf_reader *reader, const char *key, const char *value);
	void *context;
	struct dconn_error *unread; /* if it is empty, the first file that cannot be read sets it */
};

void conf_locate(const struct conf_reader *reader, const char *name, char path[PATH_MAX]);
/* With the files that it includes. */
void conf_read(const struct conf_reader *reader, const char *path);

#endif
