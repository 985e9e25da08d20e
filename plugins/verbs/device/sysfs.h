/* What the kernel says of a port in files, and libibverbs does not pass on. Any thread. */
#ifndef DCONN_VERBS_SYSFS_H
#define DCONN_VERBS_SYSFS_H

#include "port.h"

/*
 * Fills in `rate_megabits` and `site_traffic_class`, from the port's number. `root` is "/sys",
 * except in tests. A missing file is not an error.
 */
void sysfs_describe_port(const char *root, const char *device, struct port *port);

#endif
