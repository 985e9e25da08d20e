#include "job/spawn_request.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "job/host_list.h"
#include "job/layout.h"
#include "util/must.h"
#include "util/text.h"

#define LEAST_APP_SIZE (6 * sizeof(uint32_t))

static void write_list(struct writer *writer, const char *const *list)
{
	uint32_t count = 0;

	while (list && list[count])
		count++;
	write_u32(writer, count);
	for (uint32_t i = 0; i < count; i++)
		write_text(writer, list[i]);
}

void spawn_request_write(const struct spawn_request *spawn, struct writer *writer)
{
	write_text(writer, spawn->parent_nspace);
	write_u32(writer, spawn->parent_rank);
	write_u32(writer, spawn->program);
	write_u32(writer, spawn->app_count);
	for (uint32_t i = 0; i < spawn->app_count; i++) {
		write_u32(writer, spawn->apps[i].size);
		write_text(writer, spawn->apps[i].program);
		write_text(writer, spawn->apps[i].dir);
		write_list(writer, spawn->apps[i].argv);
		write_list(writer, spawn->apps[i].env);
		write_text(writer, spawn->apps[i].hosts);
	}
}

static const char **read_list(struct reader *reader)
{
	const uint32_t count = read_count(reader, sizeof(uint32_t));
	const char **list = must(calloc((size_t)count + 1, sizeof(*list)));

	for (uint32_t i = 0; i < count; i++)
		list[i] = read_text(reader);
	return list;
}

static bool fits_exec(const char *const *list)
{
	while (*list && strlen(*list) < MAX_SPAWN_TEXT)
		list++;
	return !*list;
}

static bool check_app(const struct spawn_app *app, uint32_t ranks_before, struct dconn_error *error)
{
	struct host_list hosts;

	if (!app->program[0] || !app->argv[0])
		return error_set(error, "no program is named");
	if (!app->size || app->size > MAX_RANKS - ranks_before)
		return error_set(error, "each application needs a rank, and a step has at most %u",
				 MAX_RANKS);
	if (!fits_exec(app->argv) || !fits_exec(app->env))
		return error_set(error, "an argument or a variable has %d KiB or more",
				 MAX_SPAWN_TEXT >> 10);
	for (const char *const *variable = app->env; *variable; variable++)
		if (**variable == '=' || !strchr(*variable, '='))
			return error_set(error, "the variable \"%.100s\" is not NAME=VALUE",
					 *variable);
	return !app->hosts[0] || host_list_open(&hosts, app->hosts, app->size, error);
}

bool spawn_request_read(struct spawn_request *spawn, struct bytes bytes, struct dconn_error *error)
{
	struct reader reader = reader_of(bytes);
	uint32_t count;

	*spawn = (struct spawn_request){ .parent_nspace = read_text(&reader) };
	spawn->parent_rank = read_u32(&reader);
	spawn->program = read_u32(&reader);
	count = read_count(&reader, LEAST_APP_SIZE);
	if (bytes.size > MAX_SPAWN_SIZE)
		return error_set(error, "its arguments and environment exceed %d MiB",
				 MAX_SPAWN_SIZE >> 20);
	if (!count)
		return error_set(error, "no program is named");
	spawn->apps = must(calloc(count, sizeof(*spawn->apps)));
	while (spawn->app_count < count && !reader.failed) {
		struct spawn_app *app = &spawn->apps[spawn->app_count++];

		app->size = read_u32(&reader);
		app->program = read_text(&reader);
		app->dir = read_text(&reader);
		app->argv = read_list(&reader);
		app->env = read_list(&reader);
		app->hosts = read_text(&reader);
		if (!reader.failed && !check_app(app, spawn->rank_count, error))
			return false;
		spawn->rank_count += app->size;
	}
	return reader_done(&reader) || error_set(error, "the request is malformed");
}

void spawn_request_free(struct spawn_request *spawn)
{
	for (uint32_t i = 0; i < spawn->app_count; i++) {
		free(spawn->apps[i].argv);
		free(spawn->apps[i].env);
	}
	free(spawn->apps);
	*spawn = (struct spawn_request){ 0 };
}

uint32_t spawn_request_app_of(const struct spawn_request *spawn, uint32_t rank)
{
	uint32_t number = 0;

	while (rank >= spawn->apps[number].size)
		rank -= spawn->apps[number++].size;
	return number;
}

static enum spawn_fault examine(int dir, const char *path)
{
	struct stat file;

	if (fstatat(dir, path, &file, 0) != 0)
		return SPAWN_NO_PROGRAM;
	return S_ISREG(file.st_mode) && faccessat(dir, path, X_OK, 0) == 0 ? SPAWN_FINE
									   : SPAWN_NOT_EXECUTABLE;
}

/* An empty entry stands for the directory itself, as does the one that follows the last. */
static enum spawn_fault seek(int dir, const char *name, const char *search, char found[PATH_MAX])
{
	enum spawn_fault worst = SPAWN_NO_PROGRAM;

	for (bool last = false; !last; search += *search == ':') {
		const int length = (int)strcspn(search, ":");
		const int size = snprintf(found, PATH_MAX, "%.*s%s%s", length, search,
					  length ? "/" : "", name);
		const enum spawn_fault fault =
			size < PATH_MAX ? examine(dir, found) : SPAWN_NO_PROGRAM;

		if (fault == SPAWN_FINE)
			return fault;
		if (fault == SPAWN_NOT_EXECUTABLE)
			worst = fault;
		last = !*search;
		search += length;
	}
	return worst;
}

enum spawn_fault spawn_app_locate(const struct spawn_app *app, const char *search,
				  char found[PATH_MAX], struct dconn_error *error)
{
	static const char path_is[] = "PATH=";
	const char *exported = getenv("PATH");
	const char *dir_name = app->dir[0] ? app->dir : ".";
	const int dir =
		access(dir_name, X_OK) == 0 ? open(dir_name, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
	enum spawn_fault fault;

	if (dir < 0) {
		error_set(error, "the directory %.300s cannot be entered (%s)", dir_name,
			  strerror(errno));
		return SPAWN_NO_DIRECTORY;
	}
	if (exported)
		search = exported;
	for (const char *const *variable = app->env; *variable; variable++)
		if (text_begins_with(*variable, path_is))
			search = *variable + strlen(path_is);
	fault = seek(dir, app->program, strchr(app->program, '/') ? "" : search, found);
	close(dir);
	if (fault != SPAWN_FINE)
		error_set(error, "%.300s %s", app->program,
			  fault == SPAWN_NO_PROGRAM ? "is not found" : "is not executable");
	return fault;
}
