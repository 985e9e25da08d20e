/*
 *   bare-NAME [MILLISECONDS [CPU CPU]]
 *
 * Measures for that long each: the median one-way time of 8 bytes, and the rate of 1 MiB messages
 * in windows of 16, each window acknowledged. Prints them as JSON. Each end keeps to its CPU.
 */
#include "bare.h"

#include <err.h>
#include <poll.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SMALL_SIZE 8
#define LARGE_SIZE (1 << 20)
#define MOST_SAMPLES 1000000
#define DEFAULT_MS 500
#define MOST_MS 60000

/* The first byte of a message. */
enum {
	MORE,
	LAST,
};

static int sideband;
static uint8_t small[SMALL_SIZE], large[LARGE_SIZE];
static double samples[MOST_SAMPLES];

void bare_swap(const void *ours, size_t size, void *theirs, size_t room)
{
	if (send(sideband, ours, size, 0) < 0 || recv(sideband, theirs, room, 0) <= 0)
		errx(1, "the other process has ended");
}

void bare_await(int fd)
{
	struct pollfd readable = { .fd = fd, .events = POLLIN };

	if (poll(&readable, 1, -1) < 0)
		err(1, "poll");
}

static double clock_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static int compare(const void *a, const void *b)
{
	const double *left = a, *right = b;

	return (*left > *right) - (*left < *right);
}

static void ping(uint8_t mark)
{
	small[0] = mark;
	bare_send(small, SMALL_SIZE, 1);
	bare_receive(small, SMALL_SIZE, 1);
}

static void send_window(uint8_t mark)
{
	large[0] = mark;
	bare_send(large, LARGE_SIZE, BARE_WINDOW);
	bare_receive(small, 1, 1);
}

/* Times rounds for `us`, after a tenth of that to warm up. Returns how many are in `samples`. */
static size_t sample(void (*round)(uint8_t mark), double us)
{
	size_t count = 0;

	for (const double end = clock_us() + us / 10; clock_us() < end;)
		round(MORE);
	for (const double end = clock_us() + us; count < MOST_SAMPLES;) {
		const double start = clock_us();

		if (count && start > end)
			break;
		round(MORE);
		samples[count++] = clock_us() - start;
	}
	round(LAST);
	return count;
}

static void lead(double us)
{
	size_t count = sample(ping, us);
	double total_us = 0;

	qsort(samples, count, sizeof(*samples), compare);
	const double median_us = samples[count / 2] / 2;

	count = sample(send_window, us);
	for (size_t i = 0; i < count; i++)
		total_us += samples[i];
	printf("{\"median_us\": %.2f, \"mb_per_s\": %.1f}\n", median_us,
	       (double)count * BARE_WINDOW * LARGE_SIZE / total_us);
}

static void answer(void)
{
	do {
		bare_receive(small, SMALL_SIZE, 1);
		bare_send(small, SMALL_SIZE, 1);
	} while (small[0] == MORE);
	do {
		bare_receive(large, LARGE_SIZE, BARE_WINDOW);
		bare_send(small, 1, 1);
	} while (large[0] == MORE);
}

static void run(bool leads, unsigned ms)
{
	alarm(3 * ms / 1000 + 30); /* so that neither waits for ever for the other */
	memset(large, MORE, sizeof(large));
	bare_open(leads);
	if (leads)
		lead(ms * 1e3);
	else
		answer();
	bare_swap(small, 1, small, 1);
	bare_close();
}

static void keep_to_cpu(const char *number)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(strtoul(number, NULL, 10), &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus) != 0)
		err(1, "CPU %s", number);
}

int main(int argc, char **argv)
{
	char *end = "";
	const long ms = argc > 1 ? strtol(argv[1], &end, 10) : DEFAULT_MS;
	int ends[2], status = 0;

	if ((argc > 2 && argc != 4) || *end || ms < 1 || ms > MOST_MS)
		errx(2, "usage: %s [MILLISECONDS [CPU CPU]], with 1 to %d ms", argv[0], MOST_MS);
	if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) != 0)
		err(1, "socketpair");
	const pid_t child = fork();

	if (child < 0)
		err(1, "fork");
	sideband = ends[child == 0];
	close(ends[child != 0]);
	if (argc == 4)
		keep_to_cpu(argv[child ? 2 : 3]);
	run(child != 0, (unsigned)ms);
	return child && (waitpid(child, &status, 0) < 0 || status != 0);
}
