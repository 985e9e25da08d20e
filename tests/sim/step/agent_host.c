#include "step/agent_host.h"

#include <sys/mman.h>

#include "agent/control/control.h"
#include "agent/core/uplink.h"
#include "arena.h"
#include "random.h"
#include "scene.h"
#include "step/calls.h"
#include "step/echo.h"
#include "step/launcher.h"
#include "step/monitor.h"
#include "step/ranks.h"
#include "step/tcp.h"
#include "util/text.h"

#define SLOWEST_LAUNCH SECOND

static void signal_tasks(struct agent *agent, int signal_number)
{
	oracle_on_agent_kill(host_of(agent));
	monitor_kill_tasks(host_of(agent), signal_number);
}

static void on_loss(struct agent *agent, bool is_node, uint32_t id)
{
	oracle_on_loss(host_of(agent), is_node, id);
	host_of(agent)->lost_ranks |= is_node ? 0 : RANK_BIT(id);
	calls_review_reductions();
}

static void launch(void *argument)
{
	struct host *host = argument;

	uplink_start(&host->agent);
	ranks_start(host);
}

static struct auth auth_for(const struct host *host, const struct contact *contact)
{
	struct auth auth = auth_create(contact, in6addr_loopback, host->id);
	struct token *claim = arena_allocate(1, sizeof(*claim));

	*claim = auth_claim(&auth);
	auth.credential = (struct bytes){ (const uint8_t *)claim->text, strlen(claim->text) };
	return auth;
}

/* With no fallback, a connect that outlasts its limit ends the step, so no short fault may cause
 * one. */
static void set_settings(struct settings *settings)
{
	settings->lost_after = (uint32_t)(cluster.lost_after / SECOND);
	settings->connect_timeout =
		scene.fallback ? (settings->lost_after + 2) / 3 : 3 * settings->lost_after;
	settings->fallback = scene.fallback;
	settings->traffic_class = settings->service_level = DCONN_AUTO;
	text_format(settings->backends, sizeof(settings->backends), "%s", scene.backends);
	text_format(settings->backend_dir, sizeof(settings->backend_dir), "simulated");
}

void agent_host_start(struct host *host, const struct contact *contact)
{
	static const struct agent_service services[] = { CONTROL_SERVICES,
							 { TOPIC_ECHO, .serve = echo_serve },
							 { 0 } };
	static const struct agent_host agent_host = { &simulated_tcp, services,     monitor_on_note,
						      NULL,           signal_tasks, on_loss };
	struct agent *agent = &host->agent;

	process_start(&host->agent_process, &scene.nodes[host->id], cluster.layout.hosts[host->id],
		      NULL);
	agent->host = &agent_host;
	agent->handover_fd = memfd_create("handover", MFD_CLOEXEC);
	agent->events = host->agent_process.events;
	agent->job = (struct job){ STEP_NAME, "simulated", .layout = cluster.layout,
				   .auth = auth_for(host, contact) };
	set_settings(&agent->settings);
	control_init(agent);
	process_post(&host->agent_process, launch, host,
		     random_magnitude(100 * MICROSECOND, SLOWEST_LAUNCH));
}
