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

enum dir_option {
	DIR_RECURSIVE = 1 << 0, /* else subdirectories are not entered */
	DIR_LEAVE_TOP = 1 << 1,
	DIR_KEEP_FILES = 1 << 2, /* only empty directories go */
};

/* Part of its owner. */
struct dir_rules {
	unsigned options;
	bool (*is_kept)(const struct dir_rules *rules, const char *path); /* may be NULL */
};

/* As dir_remove(), but only what the rules allow. */
void dir_clear(const char *path, uid_t uid, const struct dir_rules *rules);

/*
 * As the user: makes a directory where anyone can write, or joins the nodes that have made it,
 * since TmpFS may be one file system for several. Each leaves a mark in it.
 */
bool dir_share(const char *path, dconn_node node, struct dconn_error *error);
/* Takes this node's mark away. If it was the last, does as dir_remove(). */
void dir_release(const char *path, uid_t uid, dconn_node node);

#endif
