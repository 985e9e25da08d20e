/*
 * Makes PMIx calls in any order, for the corners that the other probes leave.
 *
 *   script-probe 'STEP...'...     one script for each rank; the last serves the ranks that remain
 *
 * Steps: init, finalize, fence, put, get=RANK, publish, await=FILE, say=WORD, survive-term,
 * abort=N, exit=N, kill, put-bytes=N (a put with that many bytes too), collect (a fence that
 * collects data). A fence, a get or a publish prints its result.
 */
#include <pmix.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pmix_proc_t self;

static void put(void)
{
	pmix_value_t value = { .type = PMIX_INT, .data.integer = 7 };

	PMIx_Put(PMIX_GLOBAL, "probe.number", &value);
	PMIx_Commit();
}

static void get(pmix_rank_t rank)
{
	pmix_proc_t peer = self;
	pmix_value_t *value;

	peer.rank = rank;
	printf("get %s\n", PMIx_Error_string(PMIx_Get(&peer, "probe.number", NULL, 0, &value)));
}

static void publish(void)
{
	const pmix_info_t name = { "probe.name", .value = { PMIX_INT, .data.integer = 7 } };

	printf("publish %s\n", PMIx_Error_string(PMIx_Publish(&name, 1)));
}

static void await_file(const char *name)
{
	for (int tries = 0; tries < 6000 && access(name, F_OK) != 0; tries++)
		usleep(10000);
}

static void put_bytes(size_t size)
{
	char *bytes = malloc(size);

	for (size_t i = 0; i < size; i++)
		bytes[i] = (char)random(); /* so that it cannot be compressed */
	PMIx_Put(PMIX_GLOBAL, "probe.bytes",
		 &(pmix_value_t){ PMIX_BYTE_OBJECT, .data.bo = { bytes, size } });
	free(bytes);
	put();
}

static void collect(void)
{
	pmix_info_t info = { PMIX_COLLECT_DATA, .value = { PMIX_BOOL, .data.flag = true } };

	printf("collect %s\n", PMIx_Error_string(PMIx_Fence(NULL, 0, &info, 1)));
}

static void on_term(int number)
{
	static const char line[] = "got TERM\n";

	if (write(STDOUT_FILENO, line, sizeof(line) - 1) < 0)
		_exit(128 + number);
}

static void run(const char *step, const char *argument)
{
	int number = (int)strtol(argument, NULL, 10);

	if (strcmp(step, "init") == 0)
		PMIx_Init(&self, NULL, 0);
	else if (strcmp(step, "finalize") == 0)
		PMIx_Finalize(NULL, 0);
	else if (strcmp(step, "fence") == 0)
		printf("fence %s\n", PMIx_Error_string(PMIx_Fence(NULL, 0, NULL, 0)));
	else if (strcmp(step, "put") == 0)
		put();
	else if (strcmp(step, "get") == 0)
		get((pmix_rank_t)number);
	else if (strcmp(step, "publish") == 0)
		publish();
	else if (strcmp(step, "abort") == 0)
		PMIx_Abort(number, "on purpose", NULL, 0);
	else if (strcmp(step, "await") == 0)
		await_file(argument);
	else if (strcmp(step, "put-bytes") == 0)
		put_bytes((size_t)number);
	else if (strcmp(step, "collect") == 0)
		collect();
	else if (strcmp(step, "say") == 0)
		puts(argument);
	else if (strcmp(step, "survive-term") == 0)
		signal(SIGTERM, on_term);
	else if (strcmp(step, "exit") == 0)
		_exit(number);
	else if (strcmp(step, "kill") == 0)
		raise(SIGKILL);
	else
		abort();
}

int main(int argc, char **argv)
{
	const char *rank = getenv("PMIX_RANK");
	long index = rank ? strtol(rank, NULL, 10) + 1 : argc;
	char *rest;

	if (!rank || argc < 2)
		return 2;
	setvbuf(stdout, NULL, _IOLBF, 0);
	for (char *step = strtok_r(argv[index < argc ? index : argc - 1], " ", &rest); step;
	     step = strtok_r(NULL, " ", &rest)) {
		char *argument = step + strcspn(step, "=");

		if (*argument)
			*argument++ = '\0';
		run(step, argument);
	}
	return 0;
}
