#include "agent/pmix/compat/entry_queue.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#include "agent/local/process.h"

struct place {
	TAILQ_ENTRY(place) in_order;
	struct entrant entrant;
};

static struct {
	pthread_mutex_t lock;
	struct endpoint port;
	TAILQ_HEAD(, place) waiting, starting; /* those that are starting have one encoding */
} queue = { PTHREAD_MUTEX_INITIALIZER, .waiting = TAILQ_HEAD_INITIALIZER(queue.waiting),
	    .starting = TAILQ_HEAD_INITIALIZER(queue.starting) };

void entry_queue_init(const struct endpoint *port)
{
	queue.port = *port;
}

void entry_queue_add(struct entrant entrant)
{
	struct place *place = NEW(struct place, .entrant = entrant);

	pthread_mutex_lock(&queue.lock);
	TAILQ_INSERT_TAIL(&queue.waiting, place, in_order);
	pthread_mutex_unlock(&queue.lock);
}

/* Locked. NULL unless the first that waits may start. */
static struct place *next_to_start(void)
{
	struct place *first = TAILQ_FIRST(&queue.waiting);
	const struct place *other = TAILQ_FIRST(&queue.starting);

	return first && (!other || other->entrant.encoding == first->entrant.encoding) ? first
										       : NULL;
}

/* On loopback a connect is done at once, unless the port's queue is full, which wakes it too. */
static void wake_listener(void)
{
	const int fd = net_dial(&queue.port);

	if (fd < 0)
		agent_cannot(ADVICE_OPEN_FILES, "connect to libpmix's port (%s)", strerror(errno));
	send(fd, "", 1, MSG_NOSIGNAL);
	close(fd);
}

bool entry_queue_take(struct entrant *entrant)
{
	struct place *place;
	bool has_more;

	pthread_mutex_lock(&queue.lock);
	place = next_to_start();
	if (place) {
		*entrant = place->entrant;
		TAILQ_REMOVE(&queue.waiting, place, in_order);
		TAILQ_INSERT_TAIL(&queue.starting, place, in_order);
	}
	has_more = next_to_start() != NULL;
	pthread_mutex_unlock(&queue.lock);
	if (has_more)
		wake_listener();
	return place != NULL;
}

void entry_queue_on_started(int fd)
{
	struct place *place;
	bool may_next_start;

	pthread_mutex_lock(&queue.lock);
	TAILQ_FOREACH(place, &queue.starting, in_order)
		if (place->entrant.fd == fd)
			break;
	if (place)
		TAILQ_REMOVE(&queue.starting, place, in_order);
	may_next_start = place && next_to_start();
	pthread_mutex_unlock(&queue.lock);
	free(place);
	if (may_next_start)
		wake_listener();
}
