/*
 * Four nodes gather each other's greetings. Here they are threads of one process, so the sideband
 * is a function call; a real program would use whatever its launcher offers.
 *
 *   cc -pthread -o example example.c $(pkg-config --cflags --libs dconn)
 *   ./example [BACKEND]
 */
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include <dconn/dconn.h>

#define NODES 4
#define TIMEOUT_MS 30000

struct node {
	dconn_node id;
	struct dconn *dc;
	pthread_t thread;
	sem_t ended; /* posted by a callback, which leaves its results below */
	dconn_status status;
	struct dconn_gathered *gathered;
};

static struct node nodes[NODES];
static pthread_mutex_t sideband_lock = PTHREAD_MUTEX_INITIALIZER; /* for each node's `dc` */

static void check(dconn_status status, const char *what)
{
	if (status != DCONN_OK) {
		fprintf(stderr, "%s: %s\n", what, dconn_status_text(status));
		exit(EXIT_FAILURE);
	}
}

static void on_sideband(void *context, dconn_node to, const void *data, size_t size)
{
	pthread_mutex_lock(&sideband_lock);
	if (nodes[to].dc)
		dconn_sideband_input(nodes[to].dc, data, size);
	pthread_mutex_unlock(&sideband_lock);
}

static void on_done(void *context, dconn_status status)
{
	struct node *node = context;

	node->status = status;
	sem_post(&node->ended);
}

static void on_gathered(void *context, dconn_status status, struct dconn_gathered *result)
{
	struct node *node = context;

	node->gathered = result;
	on_done(node, status);
}

static void await(struct node *node, dconn_status started, const char *what)
{
	check(started, what);
	sem_wait(&node->ended);
	check(node->status, what);
}

static void *run_node(void *argument)
{
	static const dconn_node members[NODES] = { 0, 1, 2, 3 };
	struct node *node = argument;
	struct dconn_group *group;
	char greeting[32];
	size_t size;

	snprintf(greeting, sizeof(greeting), "hello from node %u", node->id);
	check(dconn_group_create(node->dc, NULL, 0, members, NODES, &group), "group");
	await(node,
	      dconn_group_allgather(group, greeting, strlen(greeting) + 1, TIMEOUT_MS, on_gathered,
				    node),
	      "allgather");
	printf("node %u heard: %s\n", node->id,
	       (const char *)dconn_gathered_part(node->gathered, (node->id + 1) % NODES, &size));
	dconn_gathered_free(node->gathered);
	await(node, dconn_flush(node->dc, TIMEOUT_MS, on_done, node), "flush");
	return NULL;
}

static void open_node(struct node *node, const uint8_t *secret, const char *backend)
{
	struct dconn_options *options = dconn_options_create(node->id, NODES, secret, node);
	struct dconn_error error;

	check(options ? DCONN_OK : DCONN_ENOMEM, "options");
	dconn_options_on_sideband(options, on_sideband);
	check(dconn_options_set_backends(options, backend), "backend");
	check(dconn_options_set_address(options, "127.0.0.1"), "address");
	check(dconn_open(options, &node->dc, &error), error.text);
	dconn_options_destroy(options);
	sem_init(&node->ended, 0, 0);
}

static void close_node(struct node *node)
{
	struct dconn *dc = node->dc;

	pthread_mutex_lock(&sideband_lock);
	node->dc = NULL;
	pthread_mutex_unlock(&sideband_lock);
	dconn_close(dc);
}

int main(int argc, char **argv)
{
	uint8_t secret[DCONN_SECRET_SIZE];

	check(getentropy(secret, sizeof(secret)) == 0 ? DCONN_OK : DCONN_ESYSTEM, "secret");
	for (dconn_node id = 0; id < NODES; id++) {
		nodes[id].id = id;
		open_node(&nodes[id], secret, argc > 1 ? argv[1] : "auto");
	}
	for (dconn_node id = 0; id < NODES; id++)
		if (pthread_create(&nodes[id].thread, NULL, run_node, &nodes[id]) != 0)
			check(DCONN_ESYSTEM, "thread");
	for (dconn_node id = 0; id < NODES; id++)
		pthread_join(nodes[id].thread, NULL);
	for (dconn_node id = 0; id < NODES; id++)
		close_node(&nodes[id]);
	return EXIT_SUCCESS;
}
