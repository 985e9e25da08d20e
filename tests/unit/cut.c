#include "cut.h"

#include <sys/socket.h>

#include "sockets.h"
#include "unit.h"

#ifdef WITH_VERBS
#include <dlfcn.h>
#include <infiniband/verbs.h>
#include <pthread.h>

/*
 * The program defines two functions of libibverbs, and so learns of every connected queue pair,
 * whether a backend made it, or UCX or libfabric did.
 */
#define MOST_QUEUE_PAIRS 64

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct ibv_qp *connected[MOST_QUEUE_PAIRS]; /* the latest last */
static size_t connected_count;

static void *original(const char *name)
{
	void *library = dlopen("libibverbs.so.1", RTLD_NOW | RTLD_NOLOAD);
	void *function = dlsym(library, name);

	dlclose(library);
	return function;
}

static void note(struct ibv_qp *qp, bool is_connected)
{
	size_t kept = 0;

	pthread_mutex_lock(&lock);
	for (size_t i = 0; i < connected_count; i++)
		if (connected[i] != qp)
			connected[kept++] = connected[i];
	if (is_connected && kept < MOST_QUEUE_PAIRS)
		connected[kept++] = qp;
	connected_count = kept;
	pthread_mutex_unlock(&lock);
}

int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int attr_mask)
{
	__typeof__(ibv_modify_qp) *function = original("ibv_modify_qp");
	const int failure = function(qp, attr, attr_mask);

	if (!failure && qp->qp_type == IBV_QPT_RC && (attr_mask & IBV_QP_STATE))
		note(qp, attr->qp_state == IBV_QPS_RTS);
	return failure;
}

int ibv_destroy_qp(struct ibv_qp *qp)
{
	__typeof__(ibv_destroy_qp) *function = original("ibv_destroy_qp");

	note(qp, false);
	return function(qp);
}

/* By the driver's own function. Like a real fault, that leaves qp->state, which UCX asserts on. */
static bool halt(struct ibv_qp *qp)
{
	__typeof__(ibv_modify_qp) *function = (void *)qp->context->ops._compat_modify_qp;

	return function(qp, &(struct ibv_qp_attr){ .qp_state = IBV_QPS_ERR }, IBV_QP_STATE) == 0;
}

static bool halt_queue_pair(void)
{
	pthread_mutex_lock(&lock);
	const bool done = connected_count && halt(connected[--connected_count]);

	pthread_mutex_unlock(&lock);
	return done;
}
#else
static bool halt_queue_pair(void)
{
	return false;
}
#endif

struct cut cut_prepare(void)
{
	const int socket = sockets_census().connection;

	return (struct cut){ socket < 0 ? -1 : dup(socket) };
}

bool cut_make(struct cut cut)
{
	if (cut.socket < 0)
		return halt_queue_pair();
	const bool done = shutdown(cut.socket, SHUT_RDWR) == 0;

	close(cut.socket);
	return done;
}
