#include "agent/pmix/upcalls/spawn.h"

#include <pmix.h>

#include "agent/codec/directives.h"
#include "agent/core/waits.h"
#include "agent/local/process.h"
#include "agent/local/programs.h"
#include "agent/pmix/requests/program.h"
#include "job/step_info.h"
#include "util/text.h"

const char *const spawn_directives[] = { PMIX_TIMEOUT, PMIX_WDIR, PMIX_SET_ENVAR, PMIX_HOST, NULL };

struct spawning {
	spawn_done_fn *done;
	void *context;
};

struct upcall {
	pmix_spawn_cbfunc_t done;
	void *context;
};

static void on_reply(void *context, enum rpc_status status, struct reader *body)
{
	static const pmix_status_t statuses[SPAWN_FAULTS] = {
		[SPAWN_FINE] = PMIX_SUCCESS,
		[SPAWN_INVALID] = PMIX_ERR_BAD_PARAM,
		[SPAWN_NO_PROGRAM] = PMIX_ERR_JOB_EXE_NOT_FOUND,
		[SPAWN_NOT_EXECUTABLE] = PMIX_ERR_JOB_APP_NOT_EXECUTABLE,
		[SPAWN_NO_DIRECTORY] = PMIX_ERR_JOB_WDIR_NOT_FOUND,
		[SPAWN_NO_HOST] = PMIX_ERR_JOB_FAILED_TO_MAP,
		[SPAWN_NO_ROOM] = PMIX_ERR_JOB_INSUFFICIENT_RESOURCES,
		[SPAWN_TIMED_OUT] = PMIX_ERR_TIMEOUT,
		[SPAWN_NOT_LAUNCHED] = PMIX_ERR_JOB_FAILED_TO_LAUNCH,
	};
	struct spawning *spawning = context;
	const enum spawn_fault fault = read_below(body, SPAWN_FAULTS);
	const char *text = read_text(body);

	if (status != RPC_OK || body->failed)
		spawning->done(spawning->context,
			       pmix_status_of(status == RPC_OK ? RPC_FAILED : status),
			       "the launcher does not answer, or is ending the job", "");
	else if (fault == SPAWN_FINE)
		spawning->done(spawning->context, PMIX_SUCCESS, "", text);
	else
		spawning->done(spawning->context, statuses[fault], text, "");
	free(spawning);
}

/* The root's head checks the request. Of one that is too large it gets just enough to see that. */
void spawn_start(uint32_t parent_rank, uint32_t program, struct spawn_app apps[],
		 uint32_t app_count, unsigned timeout_ms, spawn_done_fn *done, void *context)
{
	struct writer body = { 0 }, info = { 0 }, spawn = { 0 };
	struct bytes written;
	struct spawning *spawning = NEW(struct spawning, done, context);

	step_info_write(this_agent.job.nspace, this_agent.job.step_name, &this_agent.job.layout,
			&info);
	spawn_request_write(&(struct spawn_request){ this_agent.job.nspace, parent_rank, app_count,
						     .apps = apps, .program = program },
			    &spawn);
	written = must_write(&spawn);
	write_u32(&body, timeout_ms);
	write_bytes(&body, must_write(&info));
	write_raw(&body, written.data,
		  written.size > MAX_SPAWN_SIZE ? MAX_SPAWN_SIZE + 1 : written.size);
	writer_free(&info);
	writer_free(&spawn);
	/* Every agent of the family must hear of the new step. */
	waits_call_root(&this_agent, NEW(struct need, .step = RPC_ALL), 1, TOPIC_SPAWN, &body,
			limit_after_head(timeout_ms), on_reply, spawning);
	program_on_spawn(program);
}

static void on_spawned(void *context, pmix_status_t status, const char *cause, const char *nspace)
{
	struct upcall *caller = context;
	pmix_nspace_t name;

	PMIX_LOAD_NSPACE(name, nspace);
	caller->done(status, name, caller->context);
	free(caller);
}

char *spawn_dir_from(const char *base, const char *dir)
{
	if (!dir || !*dir)
		return must(strdup(base ? base : ""));
	return must(*dir == '/' || !base || !*base ? strdup(dir) : text_create("%s/%s", base, dir));
}

static size_t add_settings(char **env, size_t used, const pmix_info_t *info, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const pmix_envar_t *setting = &info[i].value.data.envar;

		if (PMIX_CHECK_KEY(&info[i], PMIX_SET_ENVAR) && info[i].value.type == PMIX_ENVAR)
			env[used++] =
				must(text_create("%s=%s", setting->envar ? setting->envar : "",
						 setting->value ? setting->value : ""));
	}
	return used;
}

static const char **environment_of(const pmix_app_t *app, const pmix_info_t info[], size_t count)
{
	size_t used = 0;
	char **env;

	while (app->env && app->env[used])
		used++;
	env = must(calloc(used + count + app->ninfo + 1, sizeof(*env)));
	for (size_t i = 0; i < used; i++)
		env[i] = must(strdup(app->env[i]));
	used = add_settings(env, used, info, count);
	add_settings(env, used, app->info, app->ninfo);
	return (const char **)env;
}

static const char **arguments_of(const pmix_app_t *app)
{
	size_t count = 0;
	const char **argv;

	while (app->argv && app->argv[count])
		count++;
	argv = must(calloc(count + 2, sizeof(*argv)));
	argv[0] = app->cmd ? app->cmd : "";
	for (size_t i = 0; i < count; i++)
		argv[i] = app->argv[i];
	return argv;
}

/* The application's own directive, or else the job's. */
static const char *text_for(const pmix_app_t *app, const pmix_info_t info[], size_t count,
			    const char *key)
{
	const char *own = directive_text(app->info, app->ninfo, key);

	return own ? own : directive_text(info, count, key);
}

/* The application with the directives applied. It borrows from both; free it with free_app(). */
static struct spawn_app app_of(const pmix_app_t *app, const pmix_info_t info[], size_t count)
{
	const char *hosts = text_for(app, info, count, PMIX_HOST);
	const char **argv = arguments_of(app);

	return (struct spawn_app){
		.size = app->maxprocs > 0 ? (uint32_t)app->maxprocs : 0,
		.program = app->cmd ? app->cmd : argv[0],
		.dir = spawn_dir_from(app->cwd, text_for(app, info, count, PMIX_WDIR)),
		.argv = argv,
		.env = environment_of(app, info, count),
		.hosts = hosts ? hosts : "",
	};
}

static void free_app(struct spawn_app *app)
{
	for (const char **variable = app->env; *variable; variable++)
		free((char *)*variable);
	free(app->env);
	free(app->argv);
	free((char *)app->dir);
}

static bool is_mistyped(const pmix_info_t *info)
{
	if (PMIX_CHECK_KEY(info, PMIX_WDIR) || PMIX_CHECK_KEY(info, PMIX_HOST))
		return info->value.type != PMIX_STRING;
	return PMIX_CHECK_KEY(info, PMIX_SET_ENVAR) && info->value.type != PMIX_ENVAR;
}

static pmix_status_t check_directives(const pmix_info_t info[], size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (is_mistyped(&info[i]))
			return PMIX_ERR_BAD_PARAM;
	return directives_refused(info, count, spawn_directives) ? PMIX_ERR_NOT_SUPPORTED
								 : PMIX_SUCCESS;
}

pmix_status_t spawn_upcall(const pmix_proc_t *parent, const pmix_info_t info[], size_t info_count,
			   const pmix_app_t apps[], size_t app_count, pmix_spawn_cbfunc_t done,
			   void *context)
{
	pmix_status_t status = strcmp(parent->nspace, this_agent.job.nspace) == 0
				       ? check_directives(info, info_count)
				       : PMIX_ERR_NOT_SUPPORTED;
	const uint32_t program =
		strcmp(parent->nspace, this_agent.job.nspace) == 0 ? program_take_spawner() : 0;
	struct spawn_app *spawn_apps;
	struct upcall *caller;

	for (size_t i = 0; i < app_count && status == PMIX_SUCCESS; i++)
		status = check_directives(apps[i].info, apps[i].ninfo);
	if (status != PMIX_SUCCESS)
		return status;
	caller = NEW(struct upcall, done, context);
	spawn_apps = must(calloc(app_count + 1, sizeof(*spawn_apps)));
	for (size_t i = 0; i < app_count; i++)
		spawn_apps[i] = app_of(&apps[i], info, info_count);
	spawn_start(parent->rank, program, spawn_apps, (uint32_t)app_count,
		    directives_of(info, info_count).timeout_ms, on_spawned, caller);
	for (size_t i = 0; i < app_count; i++)
		free_app(&spawn_apps[i]);
	free(spawn_apps);
	return PMIX_SUCCESS;
}
