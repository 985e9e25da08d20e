#include "head/spawn/children.h"

#include <errno.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "head/state.h"
#include "util/process.h"
#include "util/text.h"

struct child *child_find(const struct head *head, uint32_t step)
{
	struct child *child;

	LIST_FOREACH(child, &head->family.children, in_family)
		if (child->step == step)
			break;
	return child;
}

static bool has_failed(const struct child *child)
{
	return child->conduct == CONDUCT_FAILED ||
	       (child->conduct == CONDUCT_UNUSED && child->exit_code);
}

/* Once the root's ranks have ended, none of them can be waiting for a child. */
static void end_family(const struct child *child, int code)
{
	struct head *head = child->head;
	struct ending ending =
		ending_of("", "step %s, which %s spawned, has failed while connected (status %d)",
			  child->step_name, child->birth.asker_name, code);

	if (!child->connected || head->plan->goes_on)
		return;
	ending_set_status(&ending, code);
	if (head->family.root_has_ended)
		children_dismiss(head);
	else if (code == ENDED_WITH_ZERO)
		head_kill(head, code); /* the child has printed its line */
	else
		head_end(head, &ending);
}

static void weigh_ending(const struct child *child)
{
	struct head *head = child->head;
	const int code = child->exit_code ? child->exit_code : has_failed(child);

	if (child->birth.stage != BIRTH_DONE || (child->dismissed && !child->has_own_ending))
		return;
	if (code > head->family.status)
		head->family.status = code;
	if (has_failed(child) && !child->dismissed)
		end_family(child, child->exit_code);
}

static void finish_if_over(struct child *child)
{
	struct head *head = child->head;

	if (child->exit_watch || child->link.stream)
		return;
	LIST_REMOVE(child, in_family);
	weigh_ending(child);
	birth_end(child);
	services_on_step_ended(head, child->step);
	free(child);
	head->family.child_count--;
}

static void stop_watching(struct child *child)
{
	const int fd = event_get_fd(child->exit_watch);

	event_free(child->exit_watch);
	close(fd);
	child->exit_watch = NULL;
}

/* A process that the launcher forked may hold the link open. What it had sent is still read. */
static void on_launcher_ended(evutil_socket_t fd, short what, void *argument)
{
	struct child *child = argument;
	int status;

	if (waitpid(child->pid, &status, 0) == child->pid)
		child->exit_code = exit_code_of(status);
	stop_watching(child);
	if (child->link.stream)
		shutdown(bufferevent_getfd(child->link.stream), SHUT_RD);
	finish_if_over(child);
}

static bool on_message(struct channel *channel, enum sideband_type type, struct reader *body)
{
	struct child *child = CONTAINER_OF(channel, struct child, link);
	struct letter letter = letter_read(body);

	if (type != SIDEBAND_POST || body->failed)
		return false;
	child->heard = true;
	letter.from.address.step = child->step;
	office_route(child->head, letter);
	return true;
}

static void on_closed(struct channel *channel, const char *why)
{
	finish_if_over(CONTAINER_OF(channel, struct child, link));
}

/* Takes the link. */
static bool watch(struct child *child, int link_fd)
{
	struct event_base *events = child->head->worker.events;
	int fd;

	child->link = (struct channel){ NULL, MAX_SIDEBAND_BODY, on_message, on_closed };
	if (!channel_open(&child->link, events, link_fd))
		return false;
	fd = (int)syscall(SYS_pidfd_open, child->pid, 0);
	child->exit_watch =
		fd < 0 ? NULL : event_new(events, fd, EV_READ, on_launcher_ended, child);
	if (child->exit_watch && event_add(child->exit_watch, NULL) == 0)
		return true;
	if (child->exit_watch)
		stop_watching(child);
	else if (fd >= 0)
		close(fd);
	channel_close(&child->link);
	return false;
}

struct child *child_start(struct head *head, struct command *command, struct dconn_error *error)
{
	struct child *child = malloc(sizeof(*child));
	int link_fd;

	if (!child) {
		error_set(error, "the launcher is out of memory");
		return NULL;
	}
	*child =
		(struct child){ .head = head, .step = ++head->family.last_step, .connected = true };
	child->pid = launch_step(command, child->step, &link_fd, error);
	if (child->pid > 0 && watch(child, link_fd)) {
		LIST_INSERT_HEAD(&head->family.children, child, in_family);
		head->family.child_count++;
		return child;
	}
	if (child->pid > 0) {
		error_set(error, "its launcher cannot be watched (%s)", strerror(errno));
		kill(child->pid, SIGKILL);
		waitpid(child->pid, NULL, 0);
	}
	free(child);
	return NULL;
}

/* A head ends its step when the link closes. A launcher that waits for nodes has no head yet. */
void child_dismiss(struct child *child)
{
	if (child->link.stream)
		shutdown(bufferevent_getfd(child->link.stream), SHUT_WR);
	if (!child->heard && !child->dismissed && child->exit_watch)
		kill(child->pid, SIGTERM);
	child->dismissed = true;
}

void children_dismiss(struct head *head)
{
	struct child *child;

	LIST_FOREACH(child, &head->family.children, in_family)
		child_dismiss(child);
}

void children_on_ending(struct head *head, struct sender from, struct reader *body)
{
	struct child *child = child_find(head, from.address.step);
	const int status = (int)read_below(body, ENDED_WITH_ZERO + 1);

	if (child && status && child->birth.stage == BIRTH_DONE && !child->dismissed) {
		child->has_own_ending = true;
		/* Once it is dismissed, it can send no farewell. */
		child->conduct =
			status == ENDED_WITH_ZERO ? CONDUCT_ENDED_WITH_ZERO : CONDUCT_FAILED;
		end_family(child, status);
	}
	office_reply(head, from, POST_OK, NULL);
}

void children_on_farewell(struct head *head, struct sender from, struct reader *body)
{
	struct child *child = child_find(head, from.address.step);

	if (child)
		child->conduct = read_below(body, CONDUCTS);
	office_reply(head, from, POST_OK, NULL);
}
