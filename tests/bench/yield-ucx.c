/*
 * Linked into an MPICH program, this gives up the core whenever UCX has nothing to do. Debian's
 * MPICH never does, so with more ranks than cores a race of launchers would measure its spinning.
 */
#include <dlfcn.h>
#include <sched.h>

struct ucp_worker;

unsigned ucp_worker_progress(struct ucp_worker *worker);

unsigned ucp_worker_progress(struct ucp_worker *worker)
{
	static unsigned (*progress)(struct ucp_worker *);
	unsigned events;

	if (!progress)
		*(void **)&progress = dlsym(RTLD_NEXT, "ucp_worker_progress");
	events = progress(worker);
	if (!events)
		sched_yield();
	return events;
}
