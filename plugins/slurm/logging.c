#include "logging.h"

#include <pthread.h>

#include "monitor/log/log_limit.h"
#include "record/line.h"
#include "util/clock.h"

/* Always at Slurm's info level: slurmstepd copies its errors to the tasks' standard error. */
static void write_to_slurmd(enum verbosity level, const char *text)
{
	slurm_info("dconn: %s: %s", verbosity_name(level), text);
}

static pthread_mutex_t limit_lock = PTHREAD_MUTEX_INITIALIZER;
static struct log_limit limit = { .sink = write_to_slurmd };

static void write_within_limit(enum verbosity level, const char *text)
{
	pthread_mutex_lock(&limit_lock);
	log_limit_write(&limit, level, text, clock_ms());
	pthread_mutex_unlock(&limit_lock);
}

void logging_write_record(const char *line)
{
	slurm_info(RECORD_MARK "%s", line);
}

void logging_flush(void)
{
	pthread_mutex_lock(&limit_lock);
	log_limit_flush(&limit);
	pthread_mutex_unlock(&limit_lock);
}

/* Slurm's default level is info, so its next two stand for our info and debug. */
static enum verbosity raise_to(enum verbosity level, int slurm_level)
{
	if (slurm_level >= LOG_LEVEL_DEBUG)
		return VERBOSITY_DEBUG;
	return slurm_level == LOG_LEVEL_VERBOSE && level < VERBOSITY_INFO ? VERBOSITY_INFO : level;
}

void logging_start_in_srun(const struct settings *settings)
{
	const enum verbosity level = raise_to(settings->verbosity, get_log_level());

	log_set_up(level, level >= VERBOSITY_INFO ? log_to_stderr : NULL);
}

/* A bad value is left to srun or the agent to complain of. */
static void load(struct settings *settings, enum setting_id id, char **env, const char *const *site)
{
	setting_load(settings, id, getenvp(env, setting_table[id].variable), site[id], NULL);
}

enum verbosity logging_start_in_stepd(const stepd_step_rec_t *step, char **env,
				      const char *const *site)
{
	struct settings settings = { .verbosity = VERBOSITY_WARN };
	enum verbosity level;

	load(&settings, SETTING_LOG, env, site);
	load(&settings, SETTING_DEBUG, env, site);
	level = raise_to(raise_to(settings.verbosity, get_log_level()), slurm_step_log_level(step));
	if (settings.pmix_debug || (slurm_conf.debug_flags & DEBUG_FLAG_MPI))
		level = VERBOSITY_DEBUG;
	log_set_up(level, write_within_limit);
	return level;
}
