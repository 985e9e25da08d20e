#include "step/launcher.h"

#include "arena.h"
#include "head/head.h"
#include "random.h"
#include "record.h"
#include "scene.h"
#include "step/oracle.h"
#include "step/tcp.h"

#define SLOWEST_CALL (50 * MILLISECOND)
#define GRACE_SECONDS 2

/* In the place of a thread for blocking calls. Each takes a while, and they keep their order. */
struct slow_calls {
	struct offload offload;
	STAILQ_HEAD(, blocking_call) waiting;
};

struct signal_delivery {
	struct host *host;
	int signal_number;
};

static struct head *head;
static struct slow_calls cluster_calls, launcher_calls;
static void (*deliver_signal)(struct host *host, int signal_number);
static uint32_t hosts_done;

static void run_oldest(void *argument)
{
	struct slow_calls *calls = argument;
	struct blocking_call *call = STAILQ_FIRST(&calls->waiting);

	STAILQ_REMOVE_HEAD(&calls->waiting, in_order);
	call->run(call);
	call->done(call);
}

static sim_time call_time(void)
{
	return random_magnitude(100 * MICROSECOND, SLOWEST_CALL);
}

static void submit(struct offload *offload, struct blocking_call *call)
{
	struct slow_calls *calls = CONTAINER_OF(offload, struct slow_calls, offload);

	STAILQ_INSERT_TAIL(&calls->waiting, call, in_order);
	process_post(&cluster.head_process, run_oldest, calls, call_time());
}

static void run_at_once(struct offload *offload, struct blocking_call *call)
{
	call->run(call);
	call->done(call);
}

static bool check_credential(struct bytes credential, const char *claim,
			     struct dconn_error *why_not)
{
	CHECK(credential.size == strlen(claim) && !memcmp(credential.data, claim, credential.size),
	      "a credential is not the one for its claim");
	return true;
}

static void on_delivery(void *argument)
{
	const struct signal_delivery *delivery = argument;

	if (!delivery->host->is_isolated)
		deliver_signal(delivery->host, delivery->signal_number);
}

void launcher_signal(int signal_number)
{
	TRACE("%s has the launcher send signal %d", process_running()->name, signal_number);
	FOR_EACH_HOST(host) {
		struct signal_delivery *delivery = arena_allocate(1, sizeof(*delivery));

		*delivery = (struct signal_delivery){ host, signal_number };
		process_post(&host->monitor_process, on_delivery, delivery, call_time());
	}
}

static bool signal_step(int signal_number, bool succeeded)
{
	oracle_on_head_signal(signal_number);
	launcher_signal(signal_number);
	return true;
}

static void find_removed_nodes(const struct layout *layout, bool *is_removed)
{
	FOR_EACH_HOST(host)
		is_removed[host->id] = host->is_removed;
}

static void take_host_done(void *unused)
{
	if (++hosts_done == cluster.layout.node_count)
		head_close(head, 0);
}

void launcher_on_host_done(void)
{
	process_post(&cluster.head_process, take_host_done, NULL, call_time());
}

static void on_head_closed(void)
{
	while (!STAILQ_EMPTY(&cluster_calls.waiting))
		run_oldest(&cluster_calls);
	while (!STAILQ_EMPTY(&launcher_calls.waiting))
		run_oldest(&launcher_calls);
	oracle_on_head_exit(head_destroy(head));
	process_end(&cluster.head_process, LIFE_KILLED);
	tcp_close_all(&cluster.head_process);
}

struct contact launcher_start(void (*signal_host)(struct host *host, int signal_number))
{
	static const struct head_host host = { check_credential, .signal_step = signal_step,
					       .find_removed_nodes = find_removed_nodes };
	static struct head_plan plan = { &host, STEP_NAME, .layout = &cluster.layout };
	static struct offload output = { .submit = run_at_once };
	struct dconn_error error;
	struct contact contact;

	deliver_signal = signal_host;
	plan.goes_on = cluster.goes_on;
	plan.watching = cluster.watching;
	plan.grace_seconds = random_one_in(2) ? GRACE_SECONDS : 0;
	cluster_calls.offload.submit = launcher_calls.offload.submit = submit;
	STAILQ_INIT(&cluster_calls.waiting);
	STAILQ_INIT(&launcher_calls.waiting);
	process_start(&cluster.head_process, &scene.nodes[cluster.layout.node_count], "head",
		      on_head_closed);
	head = head_create(&plan,
			   (struct head_system){ cluster.head_process.events, &simulated_tcp,
						 &cluster_calls.offload, &launcher_calls.offload,
						 &output },
			   &contact, &error);
	CHECK(head, "the head will not start: %s", error.text);
	return contact;
}
