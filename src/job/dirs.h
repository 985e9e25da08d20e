/* Directories that belong to the job's user, made and removed by a process that may be root. */
#ifndef DCONN_JOB_DIRS_H
#define DCONN_JOB_DIRS_H

#include <stdbool.h>
#include <sys/types.h>

#include <dconn/dconn.h>

/*
 * Private to the user. The parent must be one that no other user can write. Replaces a
 * stale one.
 */
bool dir_create(const char *path, uid_t uid, gid_t gid, struct dconn_error *error);
/*
 * Removes the directory with all in it, if it is the user's. It follows no symbolic link and stays
 * on one file system, whatever the user does to the tree meanwhile.
 */
void dir_remove(const char *path, uid_t uid);

/*
 * As the user: makes a directory where anyone can write, or joins the nodes that have made it,
 * since TmpFS may be one file system for several. Each leaves a mark in it.
 */
bool dir_share(const char *path, dconn_node node, struct dconn_error *error);
/* Takes this node's mark away. If it was the last, does as dir_remove(). */
void dir_release(const char *path, uid_t uid, dconn_node node);

#endif
