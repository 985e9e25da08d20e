#include "head/spawn/children.h"

#include <errno.h>
#include <event2/event.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "head/core/output.h"
#include "util/process.h"
#include "util/text.h"

struct child *child_find(const struct head *head, uint32_t step)
{
	struct child *child;

	LIST_FOREACH(child, &head->children, of_root)
		if (child->link.step == step)
			break;
	return child;
}

static bool has_failed(const struct child *child)
{
	return child->outcome == OUTCOME_FAILED ||
	       (child->outcome == OUTCOME_UNUSED && child->exit_code);
}

/* The rest of the family, and the shell that started the program, have no part in the failure. */
static void end_program(const struct child *child, const struct ending *ending)
{
	struct head *head = child->head;
	struct writer body = { 0 };

	if (ending->cause[0])
		head_say(head, "%s; ending process %u and the steps that it spawned", ending->cause,
			 child->program);
	children_dismiss_of(head, child->program);
	write_u32(&body, child->program);
	rpc_notify(&head->rpc, head_agent(head, 0), TOPIC_END_PROGRAM, &body);
}

/* Once the root's ranks have ended, none of them can be waiting for a child. */
static void end_family(const struct child *child, int code)
{
	struct head *head = child->head;
	struct ending ending =
		ending_of("", "step %s, which %s spawned, has failed while connected (status %d)",
			  child->step_name, child->parent_name, code);

	if (!child->is_connected || head->plan->goes_on)
		return;
	ending_set_status(&ending, code);
	if (code == ENDED_WITH_ZERO) /* the child has printed its line */
		ending = (struct ending){ .status = ENDED_WITH_ZERO };
	if (head->is_closing)
		children_dismiss(head);
	else if (child->program)
		end_program(child, &ending);
	else
		head_fault(head, &ending);
}

static void weigh_ending(const struct child *child)
{
	struct head *head = child->head;
	const int code = child->exit_code ? child->exit_code : has_failed(child);

	if (!child->has_started || (child->is_dismissed && !child->has_own_ending))
		return;
	if (code > head->children_status)
		head->children_status = code;
	if (has_failed(child) && !child->is_dismissed)
		end_family(child, child->exit_code);
}

static void finish_if_over(struct child *child)
{
	if (child->exit_watch || child->link.session.connection)
		return;
	LIST_REMOVE(child, of_root);
	weigh_ending(child);
	child->on_ended(child);
}

/* A process that the launcher forked may hold the link open. What it had sent is still read. */
static void on_launcher_ended(evutil_socket_t fd, short what, void *argument)
{
	struct child *child = argument;
	int status;

	if (waitpid(child->pid, &status, 0) == child->pid)
		child->exit_code = exit_code_of(status);
	event_free(child->exit_watch);
	child->exit_watch = NULL;
	close(fd);
	if (child->link.session.connection)
		shutdown(child->link_fd, SHUT_RD);
	finish_if_over(child);
}

static void on_link_closed(struct link *link)
{
	finish_if_over(CONTAINER_OF(link, struct child, link));
}

bool child_start(struct child *child, struct command *command, struct dconn_error *error)
{
	struct head *head = child->head;
	int fd;

	child->link = (struct link){ .step = ++head->last_step, .on_closed = on_link_closed };
	child->is_connected = true;
	child->pid = launch_step(command, child->link.step, &child->link_fd, error);
	if (child->pid < 0)
		return false;
	fd = (int)syscall(SYS_pidfd_open, child->pid, 0);
	if (fd < 0) {
		error_set(error, "its launcher cannot be watched (%s)", strerror(errno));
		close(child->link_fd);
		kill(child->pid, SIGKILL);
		waitpid(child->pid, NULL, 0);
		return false;
	}
	child->exit_watch =
		must(event_new(head->system.events, fd, EV_READ, on_launcher_ended, child));
	event_add(child->exit_watch, NULL);
	router_add_link(head, &child->link, child->link_fd);
	LIST_INSERT_HEAD(&head->children, child, of_root);
	return true;
}

/* A head ends its step when the link closes. A launcher that waits for nodes has no head yet. */
void child_dismiss(struct child *child)
{
	if (child->link.session.connection)
		shutdown(child->link_fd, SHUT_WR);
	if (!child->link.has_heard && !child->is_dismissed && child->exit_watch)
		kill(child->pid, SIGTERM);
	child->is_dismissed = true;
}

void children_dismiss(struct head *head)
{
	struct child *child;

	LIST_FOREACH(child, &head->children, of_root)
		child_dismiss(child);
}

bool children_dismiss_of(struct head *head, uint32_t program)
{
	bool was_any_running = false;
	struct child *child;

	LIST_FOREACH(child, &head->children, of_root) {
		if (child->program == program) {
			was_any_running |= child->has_started && !child->is_dismissed;
			child_dismiss(child);
		}
	}
	return was_any_running;
}

void children_on_ending(struct head *head, struct rpc_sender from, struct reader *body)
{
	struct child *child = child_find(head, from.address.step);
	const int status = (int)read_below(body, ENDED_WITH_ZERO + 1);

	if (child && status && child->has_started && !child->is_dismissed) {
		child->has_own_ending = true;
		/* Once it is dismissed, it can send no TOPIC_STEP_OVER. */
		child->outcome =
			status == ENDED_WITH_ZERO ? OUTCOME_ENDED_WITH_ZERO : OUTCOME_FAILED;
		end_family(child, status);
	}
}

void children_on_over(struct head *head, struct rpc_sender from, struct reader *body)
{
	struct child *child = child_find(head, from.address.step);

	if (child)
		child->outcome = read_below(body, OUTCOMES);
}
