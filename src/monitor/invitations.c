#include "monitor/invitations.h"

#include <errno.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "config/limits.h"
#include "rpc/invitation.h"
#include "rpc/topics.h"
#include "util/clock.h"
#include "util/log.h"
#include "util/must.h"
#include "util/text.h"

/* Once so many are kept for a head that does not answer, more are dropped. */
#define MOST_KEPT_BYTES (UINT64_C(1) << 20)

/* One connection is read at a time, so that the user cannot use up root's descriptors. */
struct invitations {
	struct event *listening, *reading;
	size_t size;
	uint8_t data[INVITATION_OFFSET + MAX_INVITATION];
};

static void pass_to_head(struct monitor *monitor)
{
	const struct invitations *invitations = monitor->invitations;
	struct writer body = { 0 };

	if (invitations->size <= INVITATION_OFFSET ||
	    monitor->reporter.client.session.kept_bytes > MOST_KEPT_BYTES)
		return;
	write_raw(&body, invitations->data + INVITATION_OFFSET,
		  invitations->size - INVITATION_OFFSET);
	rpc_call(&monitor->reporter.rpc, OWN_HEAD, TOPIC_INVITATION, &body, LIMIT_INVITATION_MS,
		 rpc_ignore_reply, NULL);
}

static void on_readable(evutil_socket_t fd, short what, void *argument)
{
	struct monitor *monitor = argument;
	struct invitations *invitations = monitor->invitations;
	const ssize_t count = read(fd, invitations->data + invitations->size,
				   sizeof(invitations->data) - invitations->size);

	if (count > 0) {
		invitations->size += (size_t)count;
		return;
	}
	if (count == 0)
		pass_to_head(monitor);
	event_free(invitations->reading);
	invitations->reading = NULL;
	monitor_close_fd(monitor, FD_INVITER);
	event_add(invitations->listening, NULL);
}

static bool is_from_user(const struct monitor *monitor, int fd)
{
	struct ucred sender;

	return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &sender, &(socklen_t){ sizeof(sender) }) ==
		       0 &&
	       (sender.uid == monitor->plan->uid || sender.uid == 0);
}

static void on_connection(evutil_socket_t listener, short what, void *argument)
{
	struct monitor *monitor = argument;
	struct invitations *invitations = monitor->invitations;
	const struct timeval limit = timeval_of_ms(LIMIT_INVITATION_MS);
	const int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

	monitor->fds[FD_INVITER] = fd;
	if (fd < 0 || !is_from_user(monitor, fd)) {
		if (fd >= 0 || !net_is_exhausted(errno))
			event_add(invitations->listening, NULL);
		monitor_close_fd(monitor, FD_INVITER);
		return;
	}
	invitations->size = 0;
	invitations->reading = must(
		event_new(monitor->worker.events, fd, EV_READ | EV_PERSIST, on_readable, monitor));
	event_add(invitations->reading, &limit);
}

static bool listen_at(int fd, const char *path, uid_t uid)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	if (strlen(path) >= sizeof(address.sun_path)) {
		errno = ENAMETOOLONG;
		return false;
	}
	text_format(address.sun_path, sizeof(address.sun_path), "%s", path);
	unlink(path);
	return bind(fd, (const struct sockaddr *)&address, sizeof(address)) == 0 &&
	       chmod(path, S_IRUSR | S_IWUSR) == 0 && lchown(path, uid, (gid_t)-1) == 0 &&
	       listen(fd, SOMAXCONN) == 0;
}

void invitations_open(struct monitor *monitor)
{
	const char *path = monitor->plan->socket_path;
	int fd;

	if (!path)
		return;
	fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	monitor->fds[FD_INVITATIONS] = fd;
	if (fd < 0 || !listen_at(fd, path, monitor->plan->uid)) {
		log_warn("cannot listen at %s (%s), so dconn status and other steps cannot reach "
			 "the step by this node",
			 path, strerror(errno));
		return;
	}
	monitor->invitations = NEW(struct invitations,
				   .listening = must(event_new(monitor->worker.events, fd, EV_READ,
							       on_connection, monitor)));
	event_add(monitor->invitations->listening, NULL);
}

void invitations_remove_socket(const struct monitor *monitor)
{
	if (monitor->plan->socket_path)
		unlink(monitor->plan->socket_path);
}

void invitations_close(struct monitor *monitor)
{
	if (!monitor->invitations)
		return;
	event_free(monitor->invitations->listening);
	event_discard(monitor->invitations->reading);
	free(monitor->invitations);
	monitor->invitations = NULL;
}
