#include "bare-pmi2.h"

#include <search.h>
#include <string.h>
#include <sys/epoll.h>

#include "bare-task.h"
#include "ranks.h"

#define LENGTH_SIZE 6
#define MAX_MESSAGE 2048
#define MOST_KEYS 65536

static const struct bare_job *job;
static allgather_fn *allgather;
static int sockets[MOST_RANKS_EACH];
static uint32_t fenced, finalized;
static struct data puts_made; /* since the last fence: each a key and a value, as strings */

/* The answer is `text`, then `value` and a semicolon. */
static void answer(int fd, const char *text, const char *value)
{
	char message[MAX_MESSAGE];
	const int size = snprintf(message, sizeof(message), "%-*zu%s%s;", LENGTH_SIZE,
				  strlen(text) + strlen(value) + 1, text, value);

	MUST(send(fd, message, (size_t)size, 0) == size);
}

/* Cuts the request after that field, so the last field is taken first. */
static char *take_field(char *request, const char *name)
{
	char *value = strstr(request, name);

	MUST(value);
	value += strlen(name);
	value[strcspn(value, ";")] = '\0';
	return value;
}

static void keep(const char *text)
{
	const size_t size = strlen(text) + 1;

	puts_made.bytes = realloc(puts_made.bytes, puts_made.size + size);
	MUST(puts_made.bytes);
	memcpy(puts_made.bytes + puts_made.size, text, size);
	puts_made.size += size;
}

/* The table keeps the data. */
static void complete_fence(void)
{
	const struct data all = allgather(puts_made);

	for (uint64_t at = 0; at < all.size;) {
		char *key = all.bytes + at, *value = key + strlen(key) + 1;

		MUST(hsearch((ENTRY){ key, value }, ENTER));
		at += strlen(key) + strlen(value) + 2;
	}
	puts_made = (struct data){ 0 };
	fenced = 0;
	for (uint32_t i = 0; i < job->ranks_each; i++)
		answer(sockets[i], "cmd=kvs-fence-response;rc=", "0");
}

static void introduce(int fd, const char *rank)
{
	char text[MAX_MESSAGE / 2];

	snprintf(text, sizeof(text),
		 "cmd=fullinit-response;rc=0;pmi-version=2;pmi-subversion=0;appnum=0;size=%u;rank=",
		 job->nodes * job->ranks_each);
	answer(fd, text, rank);
}

static bool is_command(const char *request, const char *command)
{
	return strncmp(request + LENGTH_SIZE, command, strlen(command)) == 0;
}

static void serve(int fd, char *request)
{
	if (is_command(request, "cmd=kvs-get;")) {
		const ENTRY *found = hsearch((ENTRY){ take_field(request, ";key="), NULL }, FIND);

		MUST(found);
		answer(fd, "cmd=kvs-get-response;rc=0;found=TRUE;value=", found->data);
	} else if (is_command(request, "cmd=kvs-put;")) {
		const char *value = take_field(request, ";value=");

		keep(take_field(request, ";key="));
		keep(value);
		answer(fd, "cmd=kvs-put-response;rc=", "0");
	} else if (is_command(request, "cmd=kvs-fence;")) {
		if (++fenced == job->ranks_each)
			complete_fence();
	} else if (is_command(request, "cmd=fullinit;")) {
		introduce(fd, take_field(request, ";pmirank="));
	} else if (is_command(request, "cmd=finalize;")) {
		answer(fd, "cmd=finalize-response;rc=", "0");
		finalized++;
	} else {
		dprintf(fd, "cmd=response_to_init rc=0 pmi_version=2 pmi_subversion=0\n");
	}
}

static int connect_tasks(void)
{
	const struct sockaddr_un address = bare_task_pmi_address();
	const int listener = socket(AF_UNIX, SOCK_STREAM, 0), poller = epoll_create1(0);

	MUST(bind(listener, (const struct sockaddr *)&address, sizeof(address)) == 0);
	MUST(listen(listener, MOST_RANKS_EACH) == 0);
	for (uint32_t i = 0; i < job->ranks_each; i++) {
		const uint32_t rank = job->node * job->ranks_each + i;
		const int fifo = bare_task_open_fifo(rank, O_WRONLY);

		MUST(dprintf(fifo, "PMI_RANK=%u", rank) > 0 && close(fifo) == 0);
	}
	for (uint32_t i = 0; i < job->ranks_each; i++) {
		sockets[i] = accept(listener, NULL, NULL);
		MUST(epoll_ctl(poller, EPOLL_CTL_ADD, sockets[i],
			       &(struct epoll_event){ EPOLLIN, { .fd = sockets[i] } }) == 0);
	}
	return poller;
}

void bare_pmi2_serve_tasks(const struct bare_job *own_job, allgather_fn *own_allgather)
{
	int poller;

	job = own_job;
	allgather = own_allgather;
	MUST(hcreate(MOST_KEYS));
	poller = connect_tasks();
	while (finalized < job->ranks_each) {
		struct epoll_event ready[MOST_RANKS_EACH];
		const int count = epoll_wait(poller, ready, MOST_RANKS_EACH, -1);

		for (int i = 0; i < count; i++) {
			char request[MAX_MESSAGE];
			const ssize_t size =
				recv(ready[i].data.fd, request, sizeof(request) - 1, 0);

			if (size > LENGTH_SIZE) {
				request[size] = '\0';
				serve(ready[i].data.fd, request);
			} else {
				close(ready[i].data.fd);
			}
		}
	}
}
