#include "world.h"

#include <ctype.h>
#include <errno.h>
#include <event2/event.h>
#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "config/settings.h"
#include "fuzz.h"
#include "heap.h"
#include "net/socket.h"
#include "util/thread.h"

#define LARGEST_ALLOCATION (1 << 20)
#define FIRST_MS 1000000
#define MOST_THREADS 16

INSTEAD_OF(malloc);
REAL(malloc);
INSTEAD_OF(thread_start);
INSTEAD_OF(thread_start_and_wait);
INSTEAD_OF(pthread_join);
INSTEAD_OF(net_listen);

static struct {
	bool entered;
	uint64_t now_ms;
	uint32_t draws;
	struct {
		void *(*run)(void *argument); /* NULL if the place is free */
		void *argument;
	} threads[MOST_THREADS];
	FILE *real_stderr, *real_stdout;
	char *printed;
	size_t printed_size;
} world;

/* Not by --wrap, which would not reach libevent. libFuzzer keeps time by the other clock. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int clock_gettime(clockid_t clock, struct timespec *now)
{
	if (clock != CLOCK_MONOTONIC && clock != CLOCK_MONOTONIC_COARSE)
		return (int)syscall(SYS_clock_gettime, clock, now);
	*now = (struct timespec){ (time_t)((FIRST_MS + world.now_ms) / 1000),
				  (long)(world.now_ms % 1000) * 1000000 };
	return 0;
}

void *instead_of_malloc(size_t size)
{
	if (size <= LARGEST_ALLOCATION || !world.entered)
		return heap_note(real_malloc(size));
	errno = ENOMEM;
	return NULL;
}

bool instead_of_thread_start(pthread_t *thread, const char *name, void *(*run)(void *),
			     void *argument, struct dconn_error *error)
{
	for (*thread = 0; world.threads[*thread].run; ++*thread)
		require(*thread + 1 < MOST_THREADS);
	world.threads[*thread].run = run;
	world.threads[*thread].argument = argument;
	return true;
}

bool instead_of_thread_start_and_wait(pthread_t *thread, const char *name, void *(*run)(void *),
				      void *argument, struct dconn_error *error)
{
	return instead_of_thread_start(thread, name, run, argument, error);
}

int instead_of_pthread_join(pthread_t thread, void **result)
{
	require(thread < MOST_THREADS && world.threads[thread].run);
	world.threads[thread].run(world.threads[thread].argument);
	world.threads[thread].run = NULL;
	return 0;
}

/* A descriptor at which nobody ever arrives. */
int instead_of_net_listen(const struct in6_addr *ip, struct port_range range, uint16_t *port,
			  struct dconn_error *error)
{
	*port = 1;
	return eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
}

static uint32_t draw(void)
{
	return ++world.draws;
}

static void draw_bytes(void *buffer, size_t size)
{
	const uint32_t number = htole32(draw());

	memset(buffer, 0, size);
	memcpy(buffer, &number, size < sizeof(number) ? size : sizeof(number));
}

static const char *name_draws(void)
{
	return "counter";
}

void world_create(void)
{
	static randombytes_implementation counter = { .implementation_name = name_draws,
						      .random = draw,
						      .buf = draw_bytes };

	require(randombytes_set_implementation(&counter) == 0 && sodium_init() >= 0);
	require(signal(SIGPIPE, SIG_IGN) != SIG_ERR);
	for (size_t i = 0; i < SETTING_COUNT; i++)
		if (setting_table[i].variable)
			unsetenv(setting_table[i].variable);
}

void world_enter(void)
{
	world.entered = true;
	world.now_ms = world.draws = 0;
	world.real_stderr = stderr;
	world.real_stdout = stdout;
	stderr = stdout = open_memstream(&world.printed, &world.printed_size);
	require(stderr);
}

/* Each is dconn's, or bears the name of the client that logged it. */
static void require_lines_for_the_user(const char *text)
{
	while (*text) {
		require(strncmp(text, "dconn: ", strlen("dconn: ")) == 0 || *text == '[');
		while (!iscntrl((unsigned char)*text))
			text++;
		text += *text == '\r';
		require(*text == '\n');
		text++;
	}
}

void world_leave(void)
{
	fclose(stderr);
	stderr = world.real_stderr;
	stdout = world.real_stdout;
	require_lines_for_the_user(world.printed);
	free(world.printed);
	world.entered = false;
}

void world_pass_ms(unsigned ms)
{
	world.now_ms += ms;
}

uint32_t world_swap_draws(uint32_t count)
{
	const uint32_t before = world.draws;

	world.draws = count;
	return before;
}

void world_turn(struct event_base *events)
{
	require(event_base_loop(events, EVLOOP_NONBLOCK) >= 0);
}

void world_connect(int pair[2])
{
	require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, pair) == 0);
}
