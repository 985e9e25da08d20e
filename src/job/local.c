#include "job/local.h"

#include <errno.h>
#include <poll.h>
#include <stdalign.h>
#include <sys/socket.h>
#include <unistd.h>

#include "config/limits.h"

/* Room for one descriptor. */
struct rights {
	alignas(struct cmsghdr) char space[CMSG_SPACE(sizeof(int))];
};

static enum receipt receipt_of(ssize_t size)
{
	if (size > 0)
		return RECEIVED;
	return size < 0 && (errno == EAGAIN || errno == EINTR) ? NOTHING_YET : CLOSED;
}

bool note_send(int fd, const struct note *note)
{
	size_t size = note->ending.status ? sizeof(*note) : offsetof(struct note, ending);

	return TEMP_FAILURE_RETRY(send(fd, note, size, MSG_NOSIGNAL)) > 0;
}

/* There is room for one descriptor if `passed_fd` is not NULL. The kernel closes any others. */
static ssize_t receive(int fd, struct iovec part, int flags, pid_t *sender, int *passed_fd)
{
	alignas(struct cmsghdr) char
		control[CMSG_SPACE(sizeof(struct ucred)) + CMSG_LEN(sizeof(int))] = { 0 };
	struct msghdr message = { .msg_iov = &part,
				  .msg_iovlen = 1,
				  .msg_control = control,
				  .msg_controllen = passed_fd ? sizeof(control)
							      : CMSG_SPACE(sizeof(struct ucred)) };
	const ssize_t size = recvmsg(fd, &message, flags | MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
	struct cmsghdr *header = size >= 0 ? CMSG_FIRSTHDR(&message) : NULL;
	struct ucred from = { 0 };

	for (; header; header = CMSG_NXTHDR(&message, header))
		if (header->cmsg_type == SCM_CREDENTIALS)
			memcpy(&from, CMSG_DATA(header), sizeof(from));
		else if (header->cmsg_type == SCM_RIGHTS && passed_fd)
			memcpy(passed_fd, CMSG_DATA(header), sizeof(*passed_fd));
	*sender = from.pid;
	return size;
}

ssize_t peek_with_sender(int fd, void *data, size_t room, pid_t *sender)
{
	return receive(fd, (struct iovec){ data, room }, MSG_PEEK, sender, NULL);
}

enum receipt note_receive_from(int fd, struct note *note, pid_t *sender, int *passed_fd)
{
	const struct iovec part = { note, sizeof(*note) };
	ssize_t size;
	uint8_t flag;

	*note = (struct note){ .ending.status = 1 };
	if (passed_fd)
		*passed_fd = -1;
	size = receive(fd, part, 0, sender, passed_fd);
	/* The peer died with notes unread. That is told once, ahead of the notes that it sent. */
	if (size < 0 && errno == ECONNRESET)
		size = receive(fd, part, 0, sender, passed_fd);
	memcpy(&flag, &note->ending.has_exiting_rank, sizeof(flag)); /* it may be no valid bool */
	note->ending.has_exiting_rank = flag != 0;
	note->ending.cause[sizeof(note->ending.cause) - 1] = '\0';
	note->ending.advice[sizeof(note->ending.advice) - 1] = '\0';
	return receipt_of(size);
}

size_t credential_fetch(uint8_t credential[MAX_CREDENTIAL])
{
	struct pollfd answered = { AGENT_FD_CREDENTIAL, POLLIN, 0 };
	size_t newest = 0; /* the answer to an earlier request may have come late */
	ssize_t size;

	if (note_send(AGENT_FD_CONTROL, &(struct note){ .kind = NOTE_CREDENTIAL_WANTED }))
		poll(&answered, 1, LIMIT_RENEWAL_MS);
	while ((size = recv(AGENT_FD_CREDENTIAL, credential, MAX_CREDENTIAL, MSG_DONTWAIT)) > 0)
		newest = (size_t)size;
	return newest;
}

static struct msghdr message_of(struct iovec *part, struct rights *rights)
{
	*rights = (struct rights){ { 0 } };
	return (struct msghdr){ .msg_iov = part,
				.msg_iovlen = 1,
				.msg_control = rights->space,
				.msg_controllen = sizeof(rights->space) };
}

static bool send_with_fd(int fd, struct iovec part, int passed_fd)
{
	struct rights rights;
	struct msghdr message = message_of(&part, &rights);
	struct cmsghdr *header = CMSG_FIRSTHDR(&message);

	header->cmsg_level = SOL_SOCKET;
	header->cmsg_type = SCM_RIGHTS;
	header->cmsg_len = CMSG_LEN(sizeof(passed_fd));
	memcpy(CMSG_DATA(header), &passed_fd, sizeof(passed_fd));
	return TEMP_FAILURE_RETRY(sendmsg(fd, &message, MSG_NOSIGNAL)) > 0;
}

bool note_send_socket(int fd, uint32_t rank, int socket_fd)
{
	struct note note = { NOTE_PMI_SOCKET, .exit.rank = rank };

	return send_with_fd(fd, (struct iovec){ &note, offsetof(struct note, ending) }, socket_fd);
}

bool check_in_send(int fd, struct check_in check_in, int answer_fd)
{
	return send_with_fd(fd, (struct iovec){ &check_in, sizeof(check_in) }, answer_fd);
}

enum receipt check_in_receive(int fd, struct check_in *check_in, int *answer_fd)
{
	struct iovec part = { check_in, sizeof(*check_in) };
	struct rights rights;
	struct msghdr message = message_of(&part, &rights);
	enum receipt receipt = receipt_of(recvmsg(fd, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC));
	const struct cmsghdr *header = CMSG_FIRSTHDR(&message);

	*answer_fd = -1; /* as it stays if this process has no descriptor to spare */
	if (receipt == RECEIVED && header)
		memcpy(answer_fd, CMSG_DATA(header), sizeof(*answer_fd));
	return receipt;
}
