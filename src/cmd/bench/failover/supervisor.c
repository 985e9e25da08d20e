#include "cmd/bench/failover/supervisor.h"

#include <errno.h>
#include <event2/util.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cmd/bench/common/hub.h"
#include "cmd/bench/common/star.h"
#include "cmd/bench/common/world.h"
#include "cmd/bench/failover/candidate.h"

static struct {
	int history_fd;
	struct history *_Atomic history;   /* made once, and kept */
	struct rpc_connection *connection; /* NULL once it has closed */
	_Atomic pid_t pid;
	atomic_bool killed; /* we killed it, so its end is expected */
} supervisor;

static bool on_message(struct rpc_connection *connection, enum rpc_frame type, struct reader *body)
{
	const uint32_t rank = read_below(body, world.size);
	struct writer message = { 0 };

	if (body->failed)
		return false;
	write_raw(&message, body->rest.data, body->rest.size);
	star_send(rank, &message);
	return true;
}

static void on_closed(struct rpc_connection *connection, int error)
{
	supervisor.connection = NULL;
	if (!supervisor.killed)
		world_fail("the candidate of rank %u ended before its time", world.rank);
}

static void create_history(void)
{
	struct history *history = MAP_FAILED;

	supervisor.history_fd = memfd_create("ledger", MFD_CLOEXEC);
	if (supervisor.history_fd >= 0 && ftruncate(supervisor.history_fd, sizeof(*history)) == 0)
		history = mmap(NULL, sizeof(*history), PROT_READ | PROT_WRITE, MAP_SHARED,
			       supervisor.history_fd, 0);
	if (history == MAP_FAILED)
		world_fail("cannot make a history: %s", strerror(errno));
	supervisor.history = history;
}

/* This thread blocks every signal, and the candidate should not. */
static pid_t start_process(int channel_fd)
{
	static char name[] = CANDIDATE_NAME;
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attributes;
	sigset_t none;
	pid_t pid = 0;
	int error;

	sigemptyset(&none);
	if (posix_spawn_file_actions_init(&files) != 0 || posix_spawnattr_init(&attributes) != 0 ||
	    posix_spawn_file_actions_adddup2(&files, channel_fd, CANDIDATE_CHANNEL_FD) != 0 ||
	    posix_spawn_file_actions_adddup2(&files, supervisor.history_fd, CANDIDATE_HISTORY_FD) !=
		    0)
		world_fail("out of memory");
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	error = posix_spawn(&pid, "/proc/self/exe", &files, &attributes, (char *[]){ name, NULL },
			    environ);
	if (error)
		world_fail("cannot start a candidate: %s", strerror(error));
	posix_spawn_file_actions_destroy(&files);
	posix_spawnattr_destroy(&attributes);
	return pid;
}

static void start_candidate(void)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0 ||
	    evutil_make_socket_nonblocking(ends[0]) != 0)
		world_fail("cannot make a socket: %s", strerror(errno));
	supervisor.killed = false;
	supervisor.pid = start_process(ends[1]);
	close(ends[1]);
	supervisor.connection = tcp_adopt(star_events(), ends[0]);
	*supervisor.connection =
		(struct rpc_connection){ &tcp_transport, MAX_MESSAGE, on_message, on_closed, NULL };
}

static void spawn(uint32_t candidates)
{
	struct writer message = message_begin(MESSAGE_OPEN);

	if (!supervisor.history)
		create_history();
	supervisor.history->count = 0;
	supervisor.history->leading = false;
	start_candidate();
	write_u32(&message, world.rank);
	write_u32(&message, candidates);
	write_u8(&message, world.simulated);
	write_raw(&message, star_secret(), DCONN_SECRET_SIZE);
	transport_send(supervisor.connection, RPC_FRAME_MESSAGE, &message);
}

static void collect(void)
{
	const struct history *history = supervisor.history;
	struct writer message = message_begin(MESSAGE_HISTORY);

	supervisor_signal(SIGKILL);
	waitpid(supervisor.pid, NULL, 0);
	supervisor.pid = 0;
	if (supervisor.connection)
		tcp_transport.close(supervisor.connection);
	supervisor.connection = NULL;
	write_u32(&message, world.rank);
	for (uint32_t i = 0; i < history->count && i < HISTORY_CAPACITY; i++)
		write_u64(&message, history->ids[i]);
	star_send(0, &message);
}

void supervisor_on_message(enum message_kind kind, struct reader *message)
{
	if (kind == MESSAGE_SPAWN && !supervisor.pid) {
		spawn(read_u32(message));
	} else if (kind == MESSAGE_COLLECT && supervisor.pid) {
		collect();
	} else {
		struct writer copy = message_begin(kind);

		write_raw(&copy, message->rest.data, message->rest.size);
		transport_send(supervisor.connection, RPC_FRAME_MESSAGE, &copy);
	}
}

void supervisor_signal(int signal)
{
	const pid_t pid = supervisor.pid;

	if (signal == SIGKILL)
		supervisor.killed = true;
	if (pid > 0)
		kill(pid, signal);
}

const struct history *supervisor_history(void)
{
	return supervisor.history;
}
