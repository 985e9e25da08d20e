/*
 * Root tries no backend as root but the build's first, whose port is ours to guard. UCX, for one,
 * lets whoever reaches its TCP port write to the process's memory.
 */
#ifndef DCONN_CMD_CHECK_RIGHTS_H
#define DCONN_CMD_CHECK_RIGHTS_H

#include <dconn/dconn.h>

bool rights_suit_root(const char *backend);
/* Before a trial. For any other backend, root becomes nobody for good. */
bool rights_drop_for(const char *backend, struct dconn_error *error);

#endif
