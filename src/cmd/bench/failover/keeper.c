#include "cmd/bench/failover/keeper.h"

#include <errno.h>
#include <event2/util.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cmd/bench/failover/candidate.h"
#include "cmd/bench/hub.h"
#include "cmd/bench/star.h"
#include "cmd/bench/world.h"

static struct {
	int ledger_fd;
	struct ledger *_Atomic ledger; /* made once, and kept */
	struct channel channel;
	_Atomic pid_t pid;
	atomic_bool doomed; /* its end is our doing */
} keeper;

static bool on_message(struct channel *channel, enum sideband_type type, struct reader *body)
{
	const uint32_t rank = read_below(body, world.size);
	struct writer letter = { 0 };

	if (body->failed)
		return false;
	write_raw(&letter, body->rest.data, body->rest.size);
	star_send(rank, &letter);
	return true;
}

static void on_closed(struct channel *channel, const char *why)
{
	if (!keeper.doomed)
		world_fail("the candidate of rank %u ended before its time", world.rank);
}

static void create_ledger(void)
{
	struct ledger *ledger = MAP_FAILED;

	keeper.ledger_fd = memfd_create("ledger", MFD_CLOEXEC);
	if (keeper.ledger_fd >= 0 && ftruncate(keeper.ledger_fd, sizeof(*ledger)) == 0)
		ledger = mmap(NULL, sizeof(*ledger), PROT_READ | PROT_WRITE, MAP_SHARED,
			      keeper.ledger_fd, 0);
	if (ledger == MAP_FAILED)
		world_fail("cannot make a ledger: %s", strerror(errno));
	keeper.ledger = ledger;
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
	    posix_spawn_file_actions_adddup2(&files, keeper.ledger_fd, CANDIDATE_LEDGER_FD) != 0)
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
	keeper.doomed = false;
	keeper.pid = start_process(ends[1]);
	close(ends[1]);
	keeper.channel = (struct channel){ NULL, MAX_LETTER, on_message, on_closed };
	if (!channel_open(&keeper.channel, star_events(), ends[0]))
		world_fail("out of memory");
}

static void spawn(uint32_t candidates)
{
	struct writer letter = letter_begin(LETTER_OPEN);

	if (!keeper.ledger)
		create_ledger();
	keeper.ledger->count = 0;
	keeper.ledger->leading = false;
	start_candidate();
	write_u32(&letter, world.rank);
	write_u32(&letter, candidates);
	write_u8(&letter, world.simulated);
	write_raw(&letter, star_secret(), DCONN_SECRET_SIZE);
	channel_send_written(&keeper.channel, SIDEBAND_ROUTE, &letter);
}

static void collect(void)
{
	const struct ledger *ledger = keeper.ledger;
	struct writer letter = letter_begin(LETTER_LEDGER);

	keeper_signal(SIGKILL);
	waitpid(keeper.pid, NULL, 0);
	keeper.pid = 0;
	channel_close(&keeper.channel);
	write_u32(&letter, world.rank);
	for (uint32_t i = 0; i < ledger->count && i < LEDGER_CAPACITY; i++)
		write_u64(&letter, ledger->ids[i]);
	star_send(0, &letter);
}

void keeper_on_letter(enum letter_kind kind, struct reader *letter)
{
	if (kind == LETTER_SPAWN && !keeper.pid) {
		spawn(read_u32(letter));
	} else if (kind == LETTER_COLLECT && keeper.pid) {
		collect();
	} else {
		struct writer copy = letter_begin(kind);

		write_raw(&copy, letter->rest.data, letter->rest.size);
		channel_send_written(&keeper.channel, SIDEBAND_ROUTE, &copy);
	}
}

void keeper_signal(int signal)
{
	const pid_t pid = keeper.pid;

	if (signal == SIGKILL)
		keeper.doomed = true;
	if (pid > 0)
		kill(pid, signal);
}

const struct ledger *keeper_ledger(void)
{
	return keeper.ledger;
}
