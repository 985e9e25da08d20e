#include "monitor/tell.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "rpc/channel.h"
#include "util/io.h"

#define PATIENCE_SECONDS 10

static bool await(int fd, short events)
{
	struct pollfd ready = { fd, events, 0 };

	return TEMP_FAILURE_RETRY(poll(&ready, 1, PATIENCE_SECONDS * 1000)) == 1;
}

static bool send_frame(int fd, struct bytes frame)
{
	const struct timeval patience = { .tv_sec = PATIENCE_SECONDS };

	return await(fd, POLLOUT) && net_dial_result(fd) == 0 && fcntl(fd, F_SETFL, 0) == 0 &&
	       setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience)) == 0 &&
	       write_all(fd, frame);
}

/* The answer is a frame's size and type, written at once. */
static bool is_heard(int fd)
{
	uint8_t frame[sizeof(uint32_t) + 1];

	return await(fd, POLLIN) && recv(fd, frame, sizeof(frame), MSG_DONTWAIT) == sizeof(frame) &&
	       frame[sizeof(uint32_t)] == SIDEBAND_HEARD;
}

bool tell_head(const struct auth *auth, enum sideband_type type, struct writer *body)
{
	struct writer sealed = { .failed = body->failed }, frame = { 0 };
	int fd = net_dial(&auth->head);
	bool told;

	word_seal(auth, (uint8_t)type, writer_bytes(body), &sealed);
	frame_write(&frame, SIDEBAND_WORD, writer_bytes(&sealed));
	told = fd >= 0 && send_frame(fd, writer_bytes(&frame)) &&
	       (type != SIDEBAND_END || is_heard(fd));
	if (fd >= 0)
		close(fd);
	writer_free(&frame);
	writer_free(&sealed);
	writer_free(body);
	return told;
}
