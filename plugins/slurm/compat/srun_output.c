#include "srun_output.h"

#include <poll.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#include "config/limits.h"
#include "util/clock.h"

struct component {
	slurm_step_id_t id;
	struct step_launch_state *launch;
	void (*task_finish)(task_exit_msg_t *exits); /* srun's own */
	int64_t running;
};

/* From 26.05 srun takes its messages on several threads. */
static struct {
	pthread_mutex_t lock;
	struct component all[MAX_COMPONENTS];
	unsigned count;
	bool will_drop;
} output = { .lock = PTHREAD_MUTEX_INITIALIZER };

/* Whether a node has output that srun has not read, from least to most certain. */
enum backlog {
	BACKLOG_NONE,
	BACKLOG_POSSIBLE,
	BACKLOG_UNREAD,
};

/* srun's I/O thread may close the descriptor meanwhile. The next call then sees that. */
static enum backlog backlog_of_node(const eio_obj_t *connection)
{
	struct pollfd closed = { __atomic_load_n(&connection->fd, __ATOMIC_RELAXED), POLLRDHUP, 0 };
	bool has_closed;
	int unread = 0;

	if (closed.fd < 0 || __atomic_load_n(&connection->shutdown, __ATOMIC_RELAXED))
		return BACKLOG_NONE;
	has_closed = poll(&closed, 1, 0) == 1;
	if (ioctl(closed.fd, FIONREAD, &unread) == 0 && unread > 0)
		return BACKLOG_UNREAD;
	return has_closed ? BACKLOG_NONE : BACKLOG_POSSIBLE;
}

/* srun frees `io` under this lock, if it gives up on the step. */
static enum backlog backlog_of(struct step_launch_state *launch)
{
	enum backlog most = BACKLOG_NONE;

	pthread_mutex_lock(&launch->lock);
	for (int node = 0; launch->io && node < launch->io->num_nodes && most != BACKLOG_UNREAD;
	     node++) {
		const eio_obj_t *connection =
			__atomic_load_n(&launch->io->ioserver[node], __ATOMIC_ACQUIRE);
		const enum backlog backlog =
			connection ? backlog_of_node(connection) : BACKLOG_NONE;

		if (backlog > most)
			most = backlog;
	}
	pthread_mutex_unlock(&launch->lock);
	return most;
}

static void await_output(struct step_launch_state *launch)
{
	const uint64_t start_ms = clock_ms();
	uint64_t busy_ms = start_ms;
	enum backlog backlog;

	while ((backlog = backlog_of(launch)) != BACKLOG_NONE) {
		const uint64_t now_ms = clock_ms();

		if (backlog == BACKLOG_UNREAD)
			busy_ms = now_ms;
		if (now_ms - busy_ms >= LIMIT_OUTPUT_MS ||
		    now_ms - start_ms >= LIMIT_SLOW_READER_MS)
			return;
		poll(NULL, 0, LIMIT_OUTPUT_POLL_MS);
	}
}

/* srun has checked that the id is that of one of the components. */
static struct component *component_of(const slurm_step_id_t *id)
{
	unsigned i = output.count - 1;

	while (i && (output.all[i].id.job_id != id->job_id ||
		     output.all[i].id.step_het_comp != id->step_het_comp))
		i--;
	return &output.all[i];
}

static bool makes_srun_drop(int status)
{
	return WIFSIGNALED(status) && (WTERMSIG(status) == SIGTERM || WTERMSIG(status) == SIGKILL);
}

/* srun counts the tasks as ended once this returns. */
static void on_task_finish(task_exit_msg_t *exits)
{
	struct component *shared, component;
	bool will_drop;

	pthread_mutex_lock(&output.lock);
	shared = component_of(&exits->step_id);
	shared->running -= exits->num_tasks;
	component = *shared;
	output.will_drop |= makes_srun_drop((int)exits->return_code);
	will_drop = output.will_drop;
	pthread_mutex_unlock(&output.lock);
	component.task_finish(exits);
	if (will_drop && component.running <= 0)
		await_output(component.launch);
}

/* Detects an srun whose struct differs from our headers, before we write to it. */
static bool has_our_layout(const struct step_launch_state *launch, const slurm_client_info *step)
{
	return launch->tasks_requested > 0 &&
	       (uint32_t)launch->tasks_requested <= step->step_layout->task_cnt && !launch->io &&
	       !launch->mpi_state && launch->callback.task_finish;
}

void srun_output_protect(const slurm_client_info *step, bool first)
{
	struct step_launch_state *launch = slurm_launch_of(step);

	pthread_mutex_lock(&output.lock);
	if (first)
		output.count = 0;
	if (output.count < MAX_COMPONENTS && has_our_layout(launch, step)) {
		output.all[output.count++] =
			(struct component){ step->step_id, launch, launch->callback.task_finish,
					    launch->tasks_requested };
		launch->callback.task_finish = on_task_finish;
	}
	pthread_mutex_unlock(&output.lock);
}
