#include "cmd/run/output/output.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include "cmd/run/output/relay.h"
#include "config/limits.h"
#include "util/clock.h"
#include "util/process.h"
#include "util/text.h"

enum {
	OUT,
	ERR,
	STREAMS
};

static struct {
	const struct run_request *request;
	uint32_t step;
	struct stream {
		struct relay *relay; /* the same in both if they are one file; NULL if direct */
		int original_fd;
		bool is_terminal;
	} streams[STREAMS];
} output;

static int fd_of(int stream)
{
	return STDOUT_FILENO + stream;
}

void output_fill_closed(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) != fd)
			exit(EXIT_FAILURE);
}

static bool are_one_file(void)
{
	struct stat out, err;

	return fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &err) == 0 &&
	       out.st_dev == err.st_dev && out.st_ino == err.st_ino;
}

/* It passes bytes on as they are, and has the size of `model`. */
static bool open_terminal(int model, int ends[2])
{
	struct termios modes;
	struct winsize size;

	ends[0] = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
	if (ends[0] < 0)
		return false;
	if (unlockpt(ends[0]) != 0 || tcgetattr(ends[0], &modes) != 0 ||
	    (ends[1] = ioctl(ends[0], TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC)) < 0) {
		close(ends[0]);
		return false;
	}
	modes.c_oflag &= ~(tcflag_t)OPOST;
	tcsetattr(ends[1], TCSANOW, &modes);
	if (ioctl(model, TIOCGWINSZ, &size) == 0)
		ioctl(ends[1], TIOCSWINSZ, &size);
	return true;
}

/* Returns the writer's end, or -1. A machine has few pseudo-terminals, so a pipe may have to do. */
static int open_channel(const struct stream *stream, const char *label, bool may_prompt)
{
	int ends[2];

	if (!(stream->is_terminal && open_terminal(stream->original_fd, ends)) &&
	    pipe2(ends, O_CLOEXEC) != 0)
		return -1;
	if (relay_add(stream->relay, ends[0], label, may_prompt))
		return ends[1];
	close(ends[1]);
	return -1;
}

static void write_label(char *label, size_t size, uint32_t rank, int stream)
{
	label[0] = '\0';
	if (rank != NO_RANK && output.request->labels_rank)
		text_append(label, size, "[%u] ", rank);
	if (rank != NO_RANK && output.request->tags)
		text_append(label, size, "[%u,%u]<%s>:", output.step + 1, rank,
			    stream == OUT ? "stdout" : "stderr");
}

/* The steps that were spawned share one pipe, in which an unfinished line would mix. */
static bool may_prompt(uint32_t rank, const struct stream *stream)
{
	return !output.step && (stream->is_terminal || rank == output.request->input_rank);
}

static int open_stream(uint32_t rank, int number, int out_fd)
{
	const struct stream *stream = &output.streams[number];
	char label[64];

	if (!stream->relay)
		return fcntl(fd_of(number), F_DUPFD_CLOEXEC, 0);
	if (number == ERR && stream->relay == output.streams[OUT].relay &&
	    (rank == NO_RANK || !output.request->tags))
		return fcntl(out_fd, F_DUPFD_CLOEXEC, 0);
	write_label(label, sizeof(label), rank, number);
	return open_channel(stream, label, may_prompt(rank, stream));
}

/* NO_RANK is for our own lines. */
bool output_open(uint32_t rank, int fds[2])
{
	fds[OUT] = open_stream(rank, OUT, -1);
	fds[ERR] = fds[OUT] < 0 ? -1 : open_stream(rank, ERR, fds[OUT]);
	if (fds[ERR] < 0 && fds[OUT] >= 0)
		close(fds[OUT]);
	return fds[ERR] >= 0;
}

/* A lone rank keeps the terminal itself, as a debugger or a shell needs it. */
static bool is_direct(const struct stream *stream)
{
	return stream->is_terminal && !output.step && output.request->rank_count == 1 &&
	       !output.request->labels_rank && !output.request->tags;
}

static bool start_stream(int number, struct dconn_error *error)
{
	struct stream *stream = &output.streams[number];

	stream->is_terminal = isatty(fd_of(number));
	if (is_direct(stream))
		return true;
	stream->original_fd = fcntl(fd_of(number), F_DUPFD_CLOEXEC, 0);
	if (stream->original_fd < 0)
		return error_set(error, "cannot pass on the ranks' output: %s", strerror(errno));
	stream->relay = number == ERR && are_one_file()
				? output.streams[OUT].relay
				: relay_start(fd_of(number), output.step != 0, error);
	return stream->relay != NULL;
}

bool output_start(const struct run_request *request, uint32_t step, struct dconn_error *error)
{
	int own[STREAMS];

	output.request = request;
	output.step = step;
	if (!start_stream(OUT, error) || !start_stream(ERR, error))
		return false;
	if (step) /* the root's relay has ours */
		return true;
	if (!output_open(NO_RANK, own))
		return error_set(error, "cannot make a pipe: %s", strerror(errno));
	for (int number = 0; number < STREAMS; number++) {
		dup2(own[number], fd_of(number));
		close(own[number]);
	}
	return true;
}

/* Returns as output_finish(). A relay that is given up ends with the process. */
static int await_relay(struct relay *relay, uint64_t deadline_ms, int *lost)
{
	const uint64_t from_ms = MAX(deadline_ms, clock_ms());

	while (relay && !relay_join(relay, lost)) {
		const int signal_number = take_ending_signal();

		if (signal_number)
			return 128 + signal_number;
		if (clock_ms() > from_ms && clock_ms() - from_ms > LIMIT_RUN_GRACE_MS)
			return EXIT_FAILURE;
	}
	return 0;
}

int output_finish(uint64_t deadline_ms)
{
	struct relay *out = output.streams[OUT].relay, *err = output.streams[ERR].relay;
	int status, lost = 0;

	for (int number = 0; number < STREAMS; number++)
		if (output.streams[number].relay)
			dup2(output.streams[number].original_fd, fd_of(number));
	if (err == out)
		err = NULL;
	if (out)
		relay_stop(out);
	if (err)
		relay_stop(err);
	status = await_relay(err, deadline_ms, &lost);
	if (!status)
		status = await_relay(out, deadline_ms, &lost);
	if (status || !lost)
		return status;
	say("some of the ranks' output could not be written: %s", strerror(lost));
	return EXIT_FAILURE;
}
