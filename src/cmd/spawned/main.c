/*
 * The task of a spawned step. It reads the spawn request that its agent has left, and becomes the
 * program of its rank. So a launcher starts one command for all ranks, and no argument or variable
 * passes through a shell or shows on the launcher's command line.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "job/inherited.h"
#include "job/spawn_request.h"
#include "util/io.h"
#include "util/text.h"

#define EXIT_CANNOT_RUN 126

/* The task has its own of these, if it needs them. */
static bool places_a_rank(const char *variable)
{
	return text_begins_with(variable, "PMIX_") || text_begins_with(variable, "PMI_") ||
	       text_begins_with(variable, "SLURM_") || text_begins_with(variable, "SLURMD_") ||
	       text_begins_with(variable, "OMPI_MCA_btl_vader_backing_directory=");
}

/*
 * A parent may pass on its whole environment, with what says where it stands itself. Open MPI's
 * children need two of those: the port on which their parents wait, and the key of their fabric.
 */
static bool is_for_children(const char *variable, const struct spawn_app *app)
{
	return !describes_outer_job(variable, app->env) ||
	       text_begins_with(variable, "OMPI_PARENT_PORT=") ||
	       text_begins_with(variable, "OMPI_MCA_orte_precondition_transports=");
}

static bool set_variable(const char *variable)
{
	const size_t length = strcspn(variable, "=");
	char *name = strndup(variable, length);
	const bool set = name && setenv(name, variable + length + 1, !places_a_rank(variable)) == 0;

	free(name);
	return set;
}

static bool enter(const char *dir)
{
	char whole[PATH_MAX];

	return chdir(dir) == 0 &&
	       (getcwd(whole, sizeof(whole)) ? setenv("PWD", whole, 1) : unsetenv("PWD")) == 0;
}

static bool become(const struct spawn_app *app, const char *search, struct dconn_error *error)
{
	char program[PATH_MAX];

	if (spawn_app_locate(app, search, program, error) != SPAWN_FINE)
		return false;
	for (const char *const *variable = app->env; *variable; variable++)
		if (is_for_children(*variable, app) && !set_variable(*variable))
			return error_set(error, "out of memory");
	if (app->dir[0] && !enter(app->dir))
		return error_set(error, "%.300s: %s", app->dir, strerror(errno));
	execv(program, (char *const *)app->argv);
	return error_set(error, "%.300s: %s", program, strerror(errno));
}

static bool load(struct writer *contents, struct dconn_error *error)
{
	const char *dir = getenv("PMIX_SERVER_TMPDIR");
	char path[PATH_MAX];
	int fd;

	if (!dir)
		return error_set(error, "dconn-spawned is started by a spawn, not by hand");
	text_format(path, sizeof(path), "%s/" SPAWN_FILE, dir);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return error_set(error, "%.300s: %s", path, strerror(errno));
	read_all(fd, contents);
	close(fd);
	return !contents->failed || error_set(error, "out of memory");
}

/* Returns true only if the spawn was called off, which the root's head has told the user. */
static bool carry_out(struct bytes contents, struct dconn_error *error)
{
	const char *rank_text = getenv("PMIX_RANK");
	struct reader reader = reader_of(contents);
	const char *search = read_text(&reader);
	struct spawn_request spawn;
	uint32_t rank;

	if (!contents.size)
		return true;
	if (spawn_request_read(&spawn, reader.rest, error)) {
		if (rank_text && text_to_number(rank_text, 0, spawn.rank_count - 1, &rank))
			become(&spawn.apps[spawn_request_app_of(&spawn, rank)], search, error);
		else
			error_set(error, "PMIX_RANK is not one of the step's");
	}
	spawn_request_free(&spawn);
	return false;
}

int main(void)
{
	struct writer contents = { 0 };
	struct dconn_error error;
	const bool called_off =
		load(&contents, &error) && carry_out(writer_bytes(&contents), &error);

	writer_free(&contents);
	if (!called_off)
		say("a spawned rank cannot start: %s", error.text);
	return called_off ? EXIT_SUCCESS : EXIT_CANNOT_RUN;
}
