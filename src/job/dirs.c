#include "job/dirs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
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

/* One removal of a tree. */
struct walk {
	const struct dir_rules *rules;
	struct stat top;
	char path[PATH_MAX]; /* of the entry at hand, for the rules alone; cut if it is longer */
};

/* Takes the descriptor. Another user's directory, moved in here, is not ours to empty. */
static DIR *open_own(int fd, const struct stat *top)
{
	struct stat status;
	DIR *dir = NULL;

	if (fstat(fd, &status) == 0 && status.st_dev == top->st_dev && status.st_uid == top->st_uid)
		dir = fdopendir(fd);
	if (!dir)
		close(fd);
	else if ((status.st_mode & S_IRWXU) != S_IRWXU)
		fchmod(fd, (status.st_mode & ALLPERMS) | S_IRWXU);
	return dir;
}

/* Takes the descriptor. */
// NOLINTNEXTLINE(misc-no-recursion): MOST_DEPTH bounds it
static void empty(int fd, struct walk *walk, unsigned depth)
{
	const struct dir_rules *rules = walk->rules;
	const size_t length = strlen(walk->path);
	DIR *dir = open_own(fd, &walk->top);
	const struct dirent *entry;

	while (dir && (entry = readdir(dir))) {
		const char *name = entry->d_name;
		int inner;

		text_format(walk->path + length, sizeof(walk->path) - length, "/%s", name);
		if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0 ||
		    (rules->is_kept && rules->is_kept(rules, walk->path)) ||
		    (!(rules->options & DIR_KEEP_FILES) && unlinkat(fd, name, 0) == 0))
			continue;
		if (rules->options & DIR_RECURSIVE && depth < MOST_DEPTH &&
		    (inner = openat(fd, name, OPEN_DIR)) >= 0)
			empty(inner, walk, depth + 1);
		if (rules->options & (DIR_RECURSIVE | DIR_KEEP_FILES))
			unlinkat(fd, name, AT_REMOVEDIR);
	}
	if (dir)
		closedir(dir);
}

void dir_clear(const char *path, uid_t uid, const struct dir_rules *rules)
{
	struct walk walk = { .rules = rules };
	int fd = open(path, OPEN_DIR);

	if (fd < 0)
		return;
	if (fstat(fd, &walk.top) != 0 || walk.top.st_uid != uid) {
		close(fd);
		return;
	}
	text_format(walk.path, sizeof(walk.path), "%s", path);
	empty(fd, &walk, 1);
	if (!(rules->options & DIR_LEAVE_TOP))
		rmdir(path);
}

void dir_remove(const char *path, uid_t uid)
{
	dir_clear(path, uid, &(struct dir_rules){ .options = DIR_RECURSIVE });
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
