#include "agent/spawn.h"

#include <pmix.h>

#include "agent/agent.h"
#include "agent/directives.h"
#include "agent/post.h"
#include "step/card.h"
#include "step/order.h"
#include "util/text.h"

/* The root's head keeps the time limit, and ends the step. Ours is for a head that is stopped. */
#define GRACE_MS 250

struct spawning {
	spawn_done_fn *done;
	void *context;
};

struct caller {
	pmix_spawn_cbfunc_t done;
	void *context;
};

static void on_reply(void *context, enum post_status status, struct reader *body)
{
	static const pmix_status_t statuses[SPAWN_FAULTS] = {
		[SPAWN_FINE] = PMIX_SUCCESS,
		[SPAWN_INVALID] = PMIX_ERR_BAD_PARAM,
		[SPAWN_NO_PROGRAM] = PMIX_ERR_JOB_EXE_NOT_FOUND,
		[SPAWN_NOT_EXECUTABLE] = PMIX_ERR_JOB_APP_NOT_EXECUTABLE,
		[SPAWN_NO_DIRECTORY] = PMIX_ERR_JOB_WDIR_NOT_FOUND,
		[SPAWN_NO_ROOM] = PMIX_ERR_JOB_INSUFFICIENT_RESOURCES,
		[SPAWN_TIMED_OUT] = PMIX_ERR_TIMEOUT,
		[SPAWN_NOT_LAUNCHED] = PMIX_ERR_JOB_FAILED_TO_LAUNCH,
	};
	struct spawning *spawning = context;
	const enum spawn_fault fault = read_below(body, SPAWN_FAULTS);
	const char *text = read_text(body);

	if (status != POST_OK || body->failed)
		spawning->done(spawning->context,
			       post_status_to_pmix(status == POST_OK ? POST_FAILED : status),
			       "the launcher does not answer, or is ending the job", "");
	else if (fault == SPAWN_FINE)
		spawning->done(spawning->context, PMIX_SUCCESS, "", text);
	else
		spawning->done(spawning->context, statuses[fault], text, "");
	free(spawning);
}

static void write_order(uint32_t parent_rank, const pmix_app_t apps[], size_t count,
			struct writer *writer)
{
	struct order order = { agent.job.nspace, parent_rank, (uint32_t)count,
			       .apps = must(calloc(count + 1, sizeof(*order.apps))) };
	const char *(*bare)[2] = must(calloc(count + 1, sizeof(*bare)));

	for (size_t i = 0; i < count; i++) {
		const pmix_app_t *app = &apps[i];
		const bool has_argv = app->argv && app->argv[0];

		bare[i][0] = app->cmd ? app->cmd : has_argv ? app->argv[0] : "";
		order.apps[i] = (struct order_app){
			.size = app->maxprocs > 0 ? (uint32_t)app->maxprocs : 0,
			.program = bare[i][0],
			.dir = app->cwd ? app->cwd : "",
			.argv = has_argv ? (const char **)app->argv : bare[i],
			.env = (const char **)app->env,
		};
	}
	order_write(&order, writer);
	free(bare);
	free(order.apps);
}

/* The root's head judges the order. Of one that is too large it gets just enough to see that. */
void spawn_start(uint32_t parent_rank, const pmix_app_t apps[], size_t app_count,
		 unsigned timeout_ms, spawn_done_fn *done, void *context)
{
	struct spawning *spawning = must(malloc(sizeof(*spawning)));
	struct writer body = { 0 }, card = { 0 }, order = { 0 };
	struct bytes written;

	*spawning = (struct spawning){ done, context };
	card_write(agent.job.nspace, agent.job.step_name, &agent.job.layout, &card);
	write_order(parent_rank, apps, app_count, &order);
	written = must_write(&order);
	write_u32(&body, timeout_ms);
	write_bytes(&body, must_write(&card));
	write_raw(&body, written.data,
		  written.size > MAX_ORDER_SIZE ? MAX_ORDER_SIZE + 1 : written.size);
	writer_free(&card);
	writer_free(&order);
	post_ask(ROOT_HEAD, POST_SPAWN, &body, timeout_ms ? timeout_ms + GRACE_MS : 0, on_reply,
		 spawning);
}

static void on_spawned(void *context, pmix_status_t status, const char *cause, const char *nspace)
{
	struct caller *caller = context;
	pmix_nspace_t name;

	PMIX_LOAD_NSPACE(name, nspace);
	caller->done(status, name, caller->context);
	free(caller);
}

static char *dir_with(char *dir, const pmix_info_t *info, size_t count)
{
	const pmix_value_t *value = directive_value(info, count, PMIX_WDIR, PMIX_STRING);
	const char *wanted = value ? value->data.string : NULL;
	char *result;

	if (!wanted || !*wanted)
		return dir;
	result = must(*wanted == '/' || !dir ? strdup(wanted) : text_create("%s/%s", dir, wanted));
	free(dir);
	return result;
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

/* The application with the directives applied. It owns `cwd` and `env`, and borrows the rest. */
static pmix_app_t directed(const pmix_app_t *app, const pmix_info_t info[], size_t count)
{
	const bool has_own_dir = directive_value(app->info, app->ninfo, PMIX_WDIR, PMIX_STRING);
	pmix_app_t result = *app;
	size_t used = 0;

	result.cwd = dir_with(app->cwd ? must(strdup(app->cwd)) : NULL,
			      has_own_dir ? app->info : info, has_own_dir ? app->ninfo : count);
	while (app->env && app->env[used])
		used++;
	result.env = must(calloc(used + count + app->ninfo + 1, sizeof(*result.env)));
	for (size_t i = 0; i < used; i++)
		result.env[i] = must(strdup(app->env[i]));
	used = add_settings(result.env, used, info, count);
	add_settings(result.env, used, app->info, app->ninfo);
	return result;
}

static void free_directed(pmix_app_t *app)
{
	for (char **variable = app->env; *variable; variable++)
		free(*variable);
	free(app->env);
	free(app->cwd);
}

pmix_status_t spawn_upcall(const pmix_proc_t *parent, const pmix_info_t info[], size_t info_count,
			   const pmix_app_t apps[], size_t app_count, pmix_spawn_cbfunc_t done,
			   void *context)
{
	static const char *const known[] = { PMIX_TIMEOUT, PMIX_WDIR, PMIX_SET_ENVAR, NULL };
	bool refused = directives_refused(info, info_count, known) ||
		       strcmp(parent->nspace, agent.job.nspace) != 0;
	struct caller *caller;
	pmix_app_t *copies;

	for (size_t i = 0; i < app_count; i++)
		refused |= directives_refused(apps[i].info, apps[i].ninfo, known);
	if (refused)
		return PMIX_ERR_NOT_SUPPORTED;
	caller = must(malloc(sizeof(*caller)));
	*caller = (struct caller){ done, context };
	copies = must(calloc(app_count + 1, sizeof(*copies)));
	for (size_t i = 0; i < app_count; i++)
		copies[i] = directed(&apps[i], info, info_count);
	spawn_start(parent->rank, copies, app_count, directives_of(info, info_count).timeout_ms,
		    on_spawned, caller);
	for (size_t i = 0; i < app_count; i++)
		free_directed(&copies[i]);
	free(copies);
	return PMIX_SUCCESS;
}
