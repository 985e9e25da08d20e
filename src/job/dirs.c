#include "job/dirs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/text.h"

#define OPEN_DIR (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
#define MOST_DEPTH 256
#define MARK_PREFIX ".dconn-node-"

struct mark {
	char name[sizeof(MARK_PREFIX "4294967295")];
};

/* Takes the descriptor. Another user's directory, moved in here, is not ours to empty. */
// NOLINTNEXTLINE(misc-no-recursion): MOST_DEPTH bounds it
static void empty(int fd, const struct stat *top, unsigned depth)
{
	const struct dirent *entry;
	struct stat status;
	DIR *dir = NULL;

	if (depth < MOST_DEPTH && fstat(fd, &status) == 0 && status.st_dev == top->st_dev &&
	    status.st_uid == top->st_uid)
		dir = fdopendir(fd);
	if (!dir) {
		close(fd);
		return;
	}
	fchmod(fd, S_IRWXU);
	while ((entry = readdir(dir))) {
		int inner;

		if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0 ||
		    unlinkat(fd, entry->d_name, 0) == 0)
			continue;
		inner = openat(fd, entry->d_name, OPEN_DIR);
		if (inner >= 0)
			empty(inner, top, depth + 1);
		unlinkat(fd, entry->d_name, AT_REMOVEDIR);
	}
	closedir(dir);
}

void dir_remove(const char *path, uid_t uid)
{
	int fd = open(path, OPEN_DIR);
	struct stat top;

	if (fd < 0)
		return;
	if (fstat(fd, &top) != 0 || top.st_uid != uid) {
		close(fd);
		return;
	}
	empty(fd, &top, 0);
	rmdir(path);
}

bool dir_create(const char *path, uid_t uid, gid_t gid, struct dconn_error *error)
{
	struct stat stale;

	if (lstat(path, &stale) == 0)
		dir_remove(path, stale.st_uid);
	if (mkdir(path, S_IRWXU) != 0)
		return error_set(error, "cannot make %s: %s", path, strerror(errno));
	if (chmod(path, S_IRWXU) == 0 && lchown(path, uid, gid) == 0)
		return true;
	error_set(error, "cannot give %s to the user: %s", path, strerror(errno));
	rmdir(path);
	return false;
}

static struct mark mark_of(dconn_node node)
{
	struct mark mark;

	text_format(mark.name, sizeof(mark.name), MARK_PREFIX "%u", node);
	return mark;
}

static bool is_owned(int fd, uid_t uid)
{
	struct stat status;

	return fstat(fd, &status) == 0 && status.st_uid == uid;
}

bool dir_share(const char *path, dconn_node node, struct dconn_error *error)
{
	int fd = mkdir(path, S_IRWXU) == 0 || errno == EEXIST ? open(path, OPEN_DIR) : -1;
	bool marked = false;

	if (fd < 0)
		return error_set(error, "%s", strerror(errno));
	if (!is_owned(fd, geteuid()))
		error_set(error, "it is another user's");
	else if (fchmod(fd, S_IRWXU) == 0 &&
		 (mknodat(fd, mark_of(node).name, S_IFREG, 0) == 0 || errno == EEXIST))
		marked = true;
	else
		error_set(error, "%s", strerror(errno));
	close(fd);
	return marked;
}

void dir_release(const char *path, uid_t uid, dconn_node node)
{
	int fd = open(path, OPEN_DIR);
	DIR *dir = fd >= 0 && is_owned(fd, uid) ? fdopendir(fd) : NULL;
	const struct dirent *entry;
	bool in_use = false;

	if (!dir) {
		if (fd >= 0)
			close(fd);
		return;
	}
	unlinkat(fd, mark_of(node).name, 0);
	while (!in_use && (entry = readdir(dir)))
		in_use = text_begins_with(entry->d_name, MARK_PREFIX);
	closedir(dir);
	if (!in_use)
		dir_remove(path, uid);
}
