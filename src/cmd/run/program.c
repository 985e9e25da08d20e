#include "cmd/run/program.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <paths.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/must.h"
#include "util/text.h"

#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

int program_failure_status(int error_number)
{
	return error_number == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

/* Returns an errno. */
static int check_file(int dir_fd, const char *file)
{
	struct stat status;

	if (fstatat(dir_fd, file, &status, 0) != 0 ||
	    faccessat(dir_fd, file, X_OK, AT_EACCESS) != 0)
		return errno;
	return S_ISREG(status.st_mode) ? 0 : EACCES;
}

/* Returns an errno. A file that cannot be run counts only if no later one can. */
static int search_folders(int dir_fd, const char *folders, const char *name, char **file)
{
	int failure = ENOENT;

	for (const char *folder = folders, *end; folder; folder = *end ? end + 1 : NULL) {
		end = strchrnul(folder, ':');
		*file = must(text_create("%.*s%s/%s", (int)(end - folder), folder,
					 end == folder ? "." : "", name));
		if (check_file(dir_fd, *file) == 0)
			return 0;
		if (faccessat(dir_fd, *file, F_OK, AT_EACCESS) == 0)
			failure = EACCES;
		free(*file);
	}
	*file = NULL;
	return failure;
}

static const char *path_of(const struct program *program)
{
	const char *path = getenv("PATH");

	for (size_t i = 0; i < program->variables.count; i++)
		if (text_begins_with(program->variables.list[i], "PATH="))
			path = program->variables.list[i] + strlen("PATH=");
	return path ? path : _PATH_DEFPATH;
}

/* Returns an errno. The file is relative to the program's folder. */
static int search(int dir_fd, const struct program *program, char **file)
{
	const char *name = program->argv.list[0];
	char *folders;
	int failure;

	if (strchr(name, '/') || !name[0]) {
		*file = must(strdup(name));
		return check_file(dir_fd, name);
	}
	folders = must(text_create("%s%s%s:.", program->search ? program->search : "",
				   program->search ? ":" : "", path_of(program)));
	failure = search_folders(dir_fd, folders, name, file);
	free(folders);
	return failure;
}

int program_locate(const struct program *program, char **file, struct dconn_error *error)
{
	int dir_fd = AT_FDCWD, failure;

	if (program->dir && (access(program->dir, X_OK) != 0 ||
			     (dir_fd = open(program->dir, O_PATH | O_DIRECTORY | O_CLOEXEC)) < 0)) {
		error_set(error, "cannot enter %.300s: %s", program->dir, strerror(errno));
		return EXIT_FAILURE;
	}
	failure = search(dir_fd, program, file);
	if (program->dir)
		close(dir_fd);
	if (!failure)
		return 0;
	error_set(error, "cannot run %.300s: %s", program->argv.list[0], strerror(failure));
	return program_failure_status(failure);
}

bool program_export(const struct words *variables)
{
	for (size_t i = 0; i < variables->count; i++) {
		const char *variable = variables->list[i], *equals = strchr(variable, '=');
		char *name = must(strndup(variable, (size_t)(equals - variable)));
		const bool is_set = setenv(name, equals + 1, true) == 0;

		free(name);
		if (!is_set)
			return false;
	}
	return true;
}

static bool enter(const char *dir)
{
	char whole[PATH_MAX];

	return chdir(dir) == 0 &&
	       (getcwd(whole, sizeof(whole)) ? setenv("PWD", whole, 1) : unsetenv("PWD")) == 0;
}

/* execvp() gives a script that has no "#!" to the shell. */
void program_exec(const struct program *program, const char *file)
{
	if ((!program->dir || enter(program->dir)) && program_export(&program->variables))
		execvp(file, program->argv.list);
}
