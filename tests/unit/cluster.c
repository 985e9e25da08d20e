#include "cluster.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>

#include "sanitizers.h"

struct list {
	void **items; /* owned */
	size_t count;
	size_t taken;
};

struct node {
	struct cluster *cluster;
	struct list inbox[CLUSTER_MAX_NODES]; /* of letters, by sender */
	unsigned unreachable[CLUSTER_MAX_NODES];
	struct dconn_error why;
};

struct records {
	pthread_mutex_t lock; /* for all below, and for changes to the cluster's `dc` */
	struct node nodes[CLUSTER_MAX_NODES];
	struct list sideband; /* of letters */
	bool held;
	struct list endings;
	sem_t frozen, thawed;
};

static char backend[32];

void cluster_use_backend(const char *name)
{
	sanitizers_prepare();
	snprintf(backend, sizeof(backend), "%s", name);
}

const char *cluster_backend(void)
{
	return backend;
}

static bool lacks_device(void)
{
	return strcmp(backend, "verbs") == 0 && access("/dev/infiniband", F_OK) != 0;
}

static void the_lack_of_a_device_is_named(void **state)
{
	struct cluster *cluster = *state;
	struct dconn_error error;

	cluster->nodes = 2;
	assert_int_equal(cluster_open(cluster, 0, &error), DCONN_EBACKEND);
	assert_contains(error.text, "no RDMA device");
}

static int run_without_device(void)
{
	const struct CMUnitTest tests[] = { cluster_test(the_lack_of_a_device_is_named) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}

int cluster_for_each_backend(int (*run)(void))
{
	const char *asked = getenv("DCONN_TEST_BACKENDS");
	char names[128], *rest = names;
	int failed = 0;

	cmocka_set_test_filter(getenv("DCONN_TEST_ONLY"));
	snprintf(names, sizeof(names), "%s", asked ? asked : DCONN_BACKENDS);
	while (rest) {
		cluster_use_backend(strsep(&rest, ","));
		print_message("Backend: %s\n", backend);
		failed |= !asked && lacks_device() ? run_without_device() : run();
	}
	return failed != 0;
}

int cluster_run_if_tcp(const struct CMUnitTest *tests, size_t count)
{
	if (strcmp(backend, "tcp") != 0)
		return 0;
	return _cmocka_run_group_tests("on_tcp_alone", tests, count, NULL, NULL);
}

/* For threads that cannot fail an assertion. */
static void *or_abort(void *memory)
{
	if (!memory)
		abort();
	return memory;
}

static void list_add(struct list *list, void *item)
{
	if ((list->count & (list->count - 1)) == 0)
		list->items =
			or_abort(reallocarray(list->items, 2 * list->count + 1, sizeof(item)));
	list->items[list->count++] = item;
}

static void list_free(struct list *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->items[i]);
	free(list->items);
}

static struct records *lock(struct cluster *cluster)
{
	pthread_mutex_lock(&cluster->records->lock);
	return cluster->records;
}

static void unlock(struct cluster *cluster)
{
	pthread_mutex_unlock(&cluster->records->lock);
}

static struct letter *letter_create(dconn_node to, const void *data, size_t size)
{
	struct letter *letter = or_abort(malloc(sizeof(*letter) + size));

	letter->to = to;
	letter->size = size;
	memcpy(letter->bytes, data, size);
	return letter;
}

static void pass_letters(struct cluster *cluster)
{
	struct list *sideband = &cluster->records->sideband;

	while (!cluster->records->held && sideband->taken < sideband->count) {
		const struct letter *letter = sideband->items[sideband->taken++];
		struct dconn *dc = cluster->dc[letter->to];

		if (dc && dconn_sideband_input(dc, letter->bytes, letter->size) != DCONN_OK)
			abort();
	}
}

static void on_sideband(void *context, dconn_node to, const void *data, size_t size)
{
	struct node *node = context;

	list_add(&lock(node->cluster)->sideband, letter_create(to, data, size));
	pass_letters(node->cluster);
	unlock(node->cluster);
}

static void on_message(void *context, dconn_node from, const void *data, size_t size)
{
	struct node *node = context;
	struct letter *letter = letter_create(node - node->cluster->records->nodes, data, size);

	lock(node->cluster);
	list_add(&node->inbox[from], letter);
	unlock(node->cluster);
}

static void on_unreachable(void *context, dconn_node peer, const char *why)
{
	struct node *node = context;

	lock(node->cluster);
	node->unreachable[peer]++;
	snprintf(node->why.text, sizeof(node->why.text), "%s", why);
	unlock(node->cluster);
}

int cluster_set_up(void **state)
{
	struct cluster *cluster = or_abort(calloc(1, sizeof(*cluster)));
	const char *address = getenv("DCONN_TEST_ADDRESS");

	cluster->address = address ? address : "127.0.0.1";
	cluster->device = getenv("DCONN_TEST_DEVICE");
	cluster->connect_timeout = scaled(0, PATIENCE_SECONDS);
	memset(cluster->secret, 's', sizeof(cluster->secret));
	cluster->records = or_abort(calloc(1, sizeof(*cluster->records)));
	pthread_mutex_init(&cluster->records->lock, NULL);
	sem_init(&cluster->records->frozen, 0, 0);
	sem_init(&cluster->records->thawed, 0, 0);
	for (dconn_node node = 0; node < CLUSTER_MAX_NODES; node++)
		cluster->records->nodes[node].cluster = cluster;
	*state = cluster;
	return 0;
}

/* False if one of them ended twice. */
static bool free_endings(struct list *endings)
{
	bool once = true;

	for (size_t i = 0; i < endings->count; i++) {
		struct ending *ending = endings->items[i];

		once &= ending->calls <= 1;
		dconn_gathered_free(ending->result);
	}
	list_free(endings);
	return once;
}

int cluster_tear_down(void **state)
{
	struct cluster *cluster = *state;
	struct records *records = cluster->records;

	cluster_thaw(cluster);
	for (dconn_node node = 0; node < CLUSTER_MAX_NODES; node++) {
		cluster_close(cluster, node);
		for (dconn_node from = 0; from < CLUSTER_MAX_NODES; from++)
			list_free(&records->nodes[node].inbox[from]);
	}
	const bool once = free_endings(&records->endings);

	list_free(&records->sideband);
	pthread_mutex_destroy(&records->lock);
	free(records);
	free(cluster);
	return once ? 0 : -1;
}

static struct dconn_options *options_for(struct cluster *cluster, dconn_node node)
{
	struct dconn_options *options = or_abort(dconn_options_create(
		node, cluster->nodes, cluster->secret, &cluster->records->nodes[node]));
	char directory[PATH_MAX];

	snprintf(directory, sizeof(directory), BUILD_DIR "/plugins/%s/" LT_OBJDIR, backend);
	dconn_options_on_sideband(options, on_sideband);
	dconn_options_on_message(options, on_message);
	dconn_options_on_unreachable(options, on_unreachable);
	assert_ok(dconn_options_set_backends(options, backend));
	assert_ok(dconn_options_set_backend_dir(options, directory));
	assert_ok(dconn_options_set_address(options, cluster->address));
	assert_ok(dconn_options_set_ports(options, cluster->first_port, cluster->last_port));
	if (cluster->device)
		assert_ok(dconn_options_set_device(options, cluster->device));
	if (cluster->connect_timeout)
		assert_ok(dconn_options_set_connect_timeout(options, cluster->connect_timeout));
	if (cluster->configure)
		cluster->configure(options, node);
	return options;
}

dconn_status cluster_open(struct cluster *cluster, dconn_node node, struct dconn_error *error)
{
	struct dconn_options *options = options_for(cluster, node);
	struct dconn *dc;
	const dconn_status status = dconn_open(options, &dc, error);

	dconn_options_destroy(options);
	lock(cluster);
	cluster->dc[node] = dc;
	unlock(cluster);
	return status;
}

struct cluster *cluster_start(void **state, uint32_t nodes)
{
	struct cluster *cluster = *state;
	struct dconn_error error;

	cluster->nodes = nodes;
	for (dconn_node node = 0; node < nodes; node++)
		if (cluster_open(cluster, node, &error) != DCONN_OK)
			fail_msg("%s", error.text);
	return cluster;
}

void cluster_close(struct cluster *cluster, dconn_node node)
{
	struct dconn *dc = cluster->dc[node];

	lock(cluster);
	cluster->dc[node] = NULL;
	unlock(cluster);
	dconn_close(dc);
}

void cluster_hold_sideband(struct cluster *cluster)
{
	lock(cluster)->held = true;
	unlock(cluster);
}

void cluster_release_sideband(struct cluster *cluster)
{
	lock(cluster)->held = false;
	pass_letters(cluster);
	unlock(cluster);
}

size_t cluster_letter_count(struct cluster *cluster)
{
	const size_t count = lock(cluster)->sideband.count;

	unlock(cluster);
	return count;
}

const struct letter *cluster_letter(struct cluster *cluster, size_t index)
{
	assert_eventually(cluster_letter_count(cluster) > index);
	const struct letter *letter = lock(cluster)->sideband.items[index];

	unlock(cluster);
	return letter;
}

static bool wait_for(sem_t *semaphore)
{
	const struct timespec deadline = { .tv_sec = time(NULL) + PATIENCE_SECONDS };

	while (sem_timedwait(semaphore, &deadline) != 0)
		if (errno != EINTR)
			return false;
	return true;
}

static void stay_frozen(void *context, dconn_status status)
{
	struct records *records = context;

	sem_post(&records->frozen);
	sem_wait(&records->thawed);
}

/* A flush is the one call that always ends on the progress thread. */
void cluster_freeze(struct cluster *cluster, dconn_node node)
{
	assert_ok(dconn_flush(cluster->dc[node], 0, stay_frozen, cluster->records));
	assert_true(wait_for(&cluster->records->frozen));
}

void cluster_thaw(struct cluster *cluster)
{
	sem_post(&cluster->records->thawed);
}

/* Writes `count` words of a pattern, from word `first` on, to memory that no other thread has. */
__attribute__((no_sanitize("thread"))) static void pattern_fill(uint64_t *words, uint32_t tag,
								size_t first, size_t count)
{
	for (size_t i = 0; i < count; i++)
		words[i] = (((uint64_t)tag << 32) + first + i + 1) * UINT64_C(0x9e3779b97f4a7c15);
	if (first == 0)
		memcpy(words, &tag, sizeof(tag));
}

uint8_t *pattern_create(uint32_t tag, size_t size)
{
	const size_t count = size / sizeof(uint64_t) + 1;
	uint64_t *words = or_abort(malloc(count * sizeof(*words)));

	pattern_fill(words, tag, 0, count);
	return (uint8_t *)words;
}

/* Piece by piece, since fresh memory is dear under a sanitizer or an emulator. */
bool pattern_matches(const void *data, uint32_t tag, size_t size)
{
	uint64_t piece[512];

	for (size_t at = 0; at < size; at += sizeof(piece)) {
		const size_t length = size - at < sizeof(piece) ? size - at : sizeof(piece);

		pattern_fill(piece, tag, at / sizeof(*piece), (length - 1) / sizeof(*piece) + 1);
		if (memcmp((const uint8_t *)data + at, piece, length) != 0)
			return false;
	}
	return true;
}

dconn_status cluster_send(struct cluster *cluster, dconn_node from, dconn_node to, uint32_t tag,
			  size_t size)
{
	uint8_t *pattern = pattern_create(tag, size);
	const dconn_status status = dconn_send(cluster->dc[from], to, pattern, size);

	free(pattern);
	return status;
}

size_t cluster_received(struct cluster *cluster, dconn_node from, dconn_node to)
{
	const size_t count = lock(cluster)->nodes[to].inbox[from].count;

	unlock(cluster);
	return count;
}

const struct letter *cluster_take(struct cluster *cluster, dconn_node from, dconn_node to)
{
	struct list *inbox = &cluster->records->nodes[to].inbox[from];

	assert_eventually(cluster_received(cluster, from, to) > inbox->taken);
	lock(cluster);
	const struct letter *letter = inbox->items[inbox->taken++];

	unlock(cluster);
	return letter;
}

void cluster_expect(struct cluster *cluster, dconn_node from, dconn_node to, uint32_t tag,
		    size_t size)
{
	const struct letter *letter = cluster_take(cluster, from, to);

	assert_int_equal(letter->size, size);
	assert_true(pattern_matches(letter->bytes, tag, size));
}

void cluster_exchange(struct cluster *cluster, dconn_node a, dconn_node b)
{
	assert_ok(cluster_send(cluster, a, b, a, 100));
	cluster_expect(cluster, a, b, a, 100);
	assert_ok(cluster_send(cluster, b, a, b, 100));
	cluster_expect(cluster, b, a, b, 100);
}

dconn_status cluster_flush(struct cluster *cluster, dconn_node node, unsigned timeout_ms)
{
	struct ending *ending = cluster_ending(cluster);

	assert_ok(dconn_flush(cluster->dc[node], timeout_ms, ending_done, ending));
	return ending_status(ending);
}

unsigned cluster_unreachable(struct cluster *cluster, dconn_node at, dconn_node node)
{
	const unsigned count = lock(cluster)->nodes[at].unreachable[node];

	unlock(cluster);
	return count;
}

struct dconn_error cluster_why(struct cluster *cluster, dconn_node at)
{
	const struct dconn_error why = lock(cluster)->nodes[at].why;

	unlock(cluster);
	return why;
}

struct ending *cluster_ending(struct cluster *cluster)
{
	struct ending *ending = or_abort(calloc(1, sizeof(*ending)));

	sem_init(&ending->ended, 0, 0);
	list_add(&lock(cluster)->endings, ending);
	unlock(cluster);
	return ending;
}

void ending_gathered(void *context, dconn_status status, struct dconn_gathered *result)
{
	struct ending *ending = context;

	ending->status = status;
	ending->result = result;
	ending->calls++;
	sem_post(&ending->ended);
}

void ending_done(void *context, dconn_status status)
{
	ending_gathered(context, status, NULL);
}

bool ending_wait(struct ending *ending)
{
	return ending->calls > 0 || wait_for(&ending->ended);
}

dconn_status ending_status(struct ending *ending)
{
	assert_true(ending_wait(ending));
	return ending->status;
}
