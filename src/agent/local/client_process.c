#include "agent/local/client_process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/local/process.h"
#include "agent/local/tasks.h"
#include "util/text.h"

/* How many of a task's descendants are searched. */
#define MOST_PROCESSES 64

struct path {
	char text[PATH_MAX];
};

struct processes {
	uint32_t ids[MOST_PROCESSES];
	size_t count;
};

static bool has_socket(uint32_t pid, uint32_t inode)
{
	char wanted[sizeof("socket:[4294967295]")], target[sizeof(wanted)];
	const struct dirent *entry;
	bool is_found = false;
	struct path path;
	DIR *fds;

	text_format(wanted, sizeof(wanted), "socket:[%u]", inode);
	text_format(path.text, sizeof(path.text), "/proc/%u/fd", pid);
	fds = opendir(path.text);
	while (fds && !is_found && (entry = readdir(fds)))
		is_found = readlinkat(dirfd(fds), entry->d_name, target, sizeof(target)) ==
				   (ssize_t)strlen(wanted) &&
			   memcmp(target, wanted, strlen(wanted)) == 0;
	if (fds)
		closedir(fds);
	return is_found;
}

static void add_children_of_thread(struct processes *processes, uint32_t pid, uint32_t thread)
{
	struct path path;
	char *word = NULL;
	size_t size = 0;
	FILE *list;

	text_format(path.text, sizeof(path.text), "/proc/%u/task/%u/children", pid, thread);
	list = fopen(path.text, "re");
	while (list && processes->count < MOST_PROCESSES && getdelim(&word, &size, ' ', list) > 0)
		processes->count +=
			text_to_number(word, 1, INT32_MAX, &processes->ids[processes->count]);
	if (list)
		fclose(list);
	free(word);
}

static void add_children(struct processes *processes, uint32_t pid)
{
	const struct dirent *entry;
	struct path path;
	uint32_t thread;
	DIR *threads;

	text_format(path.text, sizeof(path.text), "/proc/%u/task", pid);
	threads = opendir(path.text);
	while (threads && (entry = readdir(threads)))
		if (text_to_number(entry->d_name, 1, INT32_MAX, &thread))
			add_children_of_thread(processes, pid, thread);
	if (threads)
		closedir(threads);
}

enum access client_process_access(uint32_t pid)
{
	struct stat ours, theirs;
	struct path path;

	if (!pid)
		return ACCESS_UNKNOWN;
	text_format(path.text, sizeof(path.text), "/proc/%u/root%s", pid,
		    job_ranks_scratch_dir(&this_agent.job));
	if (stat(this_agent.job.scratch_dir, &ours) != 0)
		return ACCESS_NONE;
	if (stat(path.text, &theirs) != 0 || access(path.text, W_OK) != 0)
		return errno == ENOENT || errno == EROFS ? ACCESS_NONE : ACCESS_UNKNOWN;
	return ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino ? ACCESS_WRITABLE
									    : ACCESS_NONE;
}

/* A shell's program may be an orphan, or one among very many. */
static uint32_t search_all(uint32_t socket_inode)
{
	DIR *all = opendir("/proc");
	const struct dirent *entry;
	uint32_t found = 0, pid;

	while (all && !found && (entry = readdir(all)))
		if (text_to_number(entry->d_name, 1, INT32_MAX, &pid) &&
		    has_socket(pid, socket_inode))
			found = pid;
	if (all)
		closedir(all);
	return found;
}

uint32_t client_process_find(uint32_t rank, uint32_t socket_inode)
{
	const struct rank_list local = job_local_ranks(&this_agent.job);
	const uint32_t index = rank_list_find(local, rank);
	struct processes processes = { .count = index < local.count && socket_inode };

	if (processes.count)
		processes.ids[0] = (uint32_t)tasks_pid(index);
	for (size_t i = 0; i < processes.count; i++) {
		if (has_socket(processes.ids[i], socket_inode))
			return processes.ids[i];
		add_children(&processes, processes.ids[i]);
	}
	return socket_inode && job_has_one_task(&this_agent.job) ? search_all(socket_inode) : 0;
}

static bool may_have_loaded(uint32_t pid, const char *library)
{
	char path[sizeof("/proc/4294967295/maps")], *line = NULL;
	bool is_found = false;
	size_t size = 0;
	FILE *maps;

	text_format(path, sizeof(path), "/proc/%u/maps", pid);
	maps = fopen(path, "re");
	if (!maps)
		return true;
	while (!is_found && getline(&line, &size, maps) > 0)
		is_found = strstr(line, library) != NULL;
	free(line);
	fclose(maps);
	return is_found;
}

/* The map takes long to read, so one rank answers for all that run the same program. */
bool client_process_may_be_open_mpi(uint32_t pid)
{
	static struct stat known;
	char path[sizeof("/proc/4294967295/exe")];
	struct stat program;

	text_format(path, sizeof(path), "/proc/%u/exe", pid);
	if (stat(path, &program) != 0 ||
	    (program.st_dev == known.st_dev && program.st_ino == known.st_ino))
		return true;
	if (!may_have_loaded(pid, "open-pal"))
		return false;
	if (!job_has_one_task(&this_agent.job)) /* a shell runs one interpreter for many scripts */
		known = program;
	return true;
}
