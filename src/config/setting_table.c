/* Each setting's names, default and help, and how its value is read. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "config/env_list.h"
#include "config/settings.h"
#include "util/backend_list.h"
#include "util/text.h"

#define MOST_SECONDS 86400

static bool parse_switch(bool *on, const char *value, struct dconn_error *error)
{
	static const char *const words[][2] = {
		{ "no", "yes" }, { "false", "true" }, { "0", "1" }, { "off", "on" }, { "n", "y" },
	};

	for (size_t i = 0; i < COUNT_OF(words); i++) {
		*on = strcasecmp(value, words[i][1]) == 0;
		if (*on || strcasecmp(value, words[i][0]) == 0)
			return true;
	}
	return error_set(error, "valid are yes, no, true, false, on, off, 1 and 0");
}

static bool parse_backend_dir(struct settings *settings, const char *value,
			      struct dconn_error *error)
{
	text_format(settings->backend_dir, sizeof(settings->backend_dir), "%s", value);
	return true;
}

static bool parse_backends(struct settings *settings, const char *value, struct dconn_error *error)
{
	struct backend_list list;

	if (!backend_list_parse(value, settings->backend_dir, &list, error))
		return false;
	settings->backends[0] = '\0';
	for (unsigned i = 0; i < list.count; i++)
		text_append(settings->backends, sizeof(settings->backends), "%s%s", i ? "," : "",
			    list.names[i]);
	if (strcasecmp(value, "auto") == 0)
		text_format(settings->backends, sizeof(settings->backends), "auto");
	return true;
}

static bool parse_interface(struct settings *settings, const char *value, struct dconn_error *error)
{
	const bool any = strcasecmp(value, "auto") == 0 || strcasecmp(value, "all") == 0;

	text_format(settings->interfaces, sizeof(settings->interfaces), "%s", any ? "" : value);
	return interface_list_check(value, error);
}

static bool parse_device(struct settings *settings, const char *value, struct dconn_error *error)
{
	const bool any = strcasecmp(value, "auto") == 0;
	struct device_spec spec;

	text_format(settings->device, sizeof(settings->device), "%s", any ? "" : value);
	return device_spec_parse(value, &spec, error);
}

/* Hexadecimal too, as a type of service is often written. */
static bool parse_auto_number(int *number, const char *value, int most, struct dconn_error *error)
{
	char *end;
	const long parsed = strtol(value, &end, strncasecmp(value, "0x", 2) == 0 ? 16 : 10);

	if (strcasecmp(value, "auto") == 0)
		*number = DCONN_AUTO;
	else if (!*end && parsed >= 0 && parsed <= most)
		*number = (int)parsed;
	else
		return error_set(error, "valid are auto, and whole numbers from 0 to %d", most);
	return true;
}

static bool parse_traffic_class(struct settings *settings, const char *value,
				struct dconn_error *error)
{
	return parse_auto_number(&settings->traffic_class, value, DCONN_MAX_TRAFFIC_CLASS, error);
}

static bool parse_service_level(struct settings *settings, const char *value,
				struct dconn_error *error)
{
	return parse_auto_number(&settings->service_level, value, DCONN_MAX_SERVICE_LEVEL, error);
}

static bool parse_fallback(struct settings *settings, const char *value, struct dconn_error *error)
{
	return parse_switch(&settings->fallback, value, error);
}

static bool parse_report(struct settings *settings, const char *value, struct dconn_error *error)
{
	return parse_switch(&settings->report, value, error);
}

static bool parse_record(struct settings *settings, const char *value, struct dconn_error *error)
{
	return parse_switch(&settings->record, value, error);
}

/* Whoever takes it for a switch would else get a file named "yes". */
static bool parse_trace(struct settings *settings, const char *value, struct dconn_error *error)
{
	bool on;

	if (parse_switch(&on, value, NULL))
		value = on ? "dconn-%J.json" : "";
	text_format(settings->trace, sizeof(settings->trace), "%s", value);
	return true;
}

static bool parse_log(struct settings *settings, const char *value, struct dconn_error *error)
{
	const char *name = strcasecmp(value, "warn") == 0 ? "warning" : value;
	bool on;

	for (enum verbosity level = VERBOSITY_ERROR; level <= VERBOSITY_DEBUG; level++) {
		if (strcasecmp(name, verbosity_name(level)) == 0) {
			settings->verbosity = level;
			return true;
		}
	}
	if (!parse_switch(&on, value, NULL))
		return error_set(error, "valid are error, warn, info and debug");
	settings->verbosity = on ? VERBOSITY_INFO : VERBOSITY_ERROR;
	settings->log_declined = !on;
	return true;
}

static bool parse_seconds(uint32_t *seconds, const char *value, struct dconn_error *error)
{
	return text_to_number(value, 1, MOST_SECONDS, seconds) ||
	       error_set(error, "valid are whole seconds from 1 to %d", MOST_SECONDS);
}

static bool parse_connect_timeout(struct settings *settings, const char *value,
				  struct dconn_error *error)
{
	return parse_seconds(&settings->connect_timeout, value, error);
}

static bool parse_lost_after(struct settings *settings, const char *value,
			     struct dconn_error *error)
{
	return parse_seconds(&settings->lost_after, value, error);
}

static bool parse_watch(struct settings *settings, const char *value, struct dconn_error *error)
{
	bool is_on;

	if (strcasecmp(value, "auto") == 0)
		settings->watching = WATCHING_FOR_LISTENERS;
	else if (parse_switch(&is_on, value, NULL))
		settings->watching = is_on ? WATCHING_ALWAYS : WATCHING_NEVER;
	else
		return error_set(error, "valid are auto, yes and no");
	return true;
}

static bool parse_env(struct settings *settings, const char *value, struct dconn_error *error)
{
	return env_list_each(value, NULL, NULL) || error_set(error, "an item is not NAME=VALUE");
}

static bool parse_tmpdir(struct settings *settings, const char *value, struct dconn_error *error)
{
	if (value[0] != '/')
		return error_set(error, "valid is an absolute path");
	text_format(settings->tmpdir, sizeof(settings->tmpdir), "%s", value);
	return true;
}

/* False if the user has listed the backends. */
static bool replace_auto(struct settings *settings, const char *backends)
{
	if (strcmp(settings->backends, "auto") != 0)
		return false;
	text_format(settings->backends, sizeof(settings->backends), "%s", backends);
	return true;
}

static bool parse_direct(struct settings *settings, const char *value, struct dconn_error *error)
{
	bool on;

	if (!parse_switch(&on, value, error))
		return false;
	if (!on)
		replace_auto(settings, BACKEND_RELAY);
	return true;
}

/* A stock plugin that lacks UCX ignores it too. */
static bool parse_direct_ucx(struct settings *settings, const char *value,
			     struct dconn_error *error)
{
	bool on;

	if (!parse_switch(&on, value, error))
		return false;
	if (on && backend_is_installed(settings->backend_dir, "ucx"))
		settings->fabric_only = replace_auto(settings, "ucx,tcp");
	return true;
}

static bool parse_list(char list[SETTING_LIST_SIZE], const char *value, struct dconn_error *error)
{
	if (strlen(value) >= SETTING_LIST_SIZE)
		return error_set(error, "valid are up to %d bytes", SETTING_LIST_SIZE - 1);
	text_format(list, SETTING_LIST_SIZE, "%s", value);
	return true;
}

static bool parse_ucx_devices(struct settings *settings, const char *value,
			      struct dconn_error *error)
{
	return parse_list(settings->ucx_devices, value, error);
}

static bool parse_ucx_tls(struct settings *settings, const char *value, struct dconn_error *error)
{
	return parse_list(settings->ucx_tls, value, error);
}

static bool parse_timeout(struct settings *settings, const char *value, struct dconn_error *error)
{
	uint32_t seconds;

	if (!text_to_number(value, 0, UINT32_MAX, &seconds))
		return error_set(error, "valid are whole seconds");
	settings->timeout = seconds <= UINT32_MAX / 1000 ? seconds : 0;
	return true;
}

static bool parse_share_topology(struct settings *settings, const char *value,
				 struct dconn_error *error)
{
	bool is_on;

	if (!parse_switch(&is_on, value, error))
		return false;
	settings->topology_sharing = is_on ? SHARING_ALWAYS : SHARING_NEVER;
	return true;
}

static bool parse_debug(struct settings *settings, const char *value, struct dconn_error *error)
{
	uint32_t level;

	if (text_to_number(value, 0, UINT32_MAX, &level)) {
		settings->pmix_debug = level > 0;
		return true;
	}
	return parse_switch(&settings->pmix_debug, value, NULL) ||
	       error_set(error, "valid are whole numbers, yes and no");
}

const struct setting setting_table[SETTING_COUNT] = {
	[SETTING_BACKEND_DIR] = { "DCONN_BACKEND_DIR", "DconnBackendDir", DCONN_BACKEND_DIR,
				  "the directory from which backends are loaded",
				  parse_backend_dir },
	[SETTING_BACKEND] = { "DCONN_BACKEND", "DconnBackend", "auto",
			      "the backends to try, in order: a list from tcp, verbs, ucx, ofi and "
			      "relay. auto means those of the first four that were built",
			      parse_backends },
	[SETTING_INTERFACE] = { "DCONN_INTERFACE", "DconnInterface", "auto",
				"the network between the nodes, as interfaces or subnets such as "
				"ib0 or 10.1.0.0/16. auto prefers that of NodeAddr, and otherwise "
				"uses any that connects",
				parse_interface },
	[SETTING_DEVICE] = { "DCONN_DEVICE", "DconnDevice", "auto",
			     "the RDMA device: auto, NAME, NAME:PORT or NAME:PORT:GID-INDEX",
			     parse_device },
	[SETTING_TRAFFIC_CLASS] = { "DCONN_TRAFFIC_CLASS", "DconnTrafficClass", "auto",
				    "the traffic class of verbs, from 0 to 255; on RoCE, 4 times "
				    "the DSCP plus the ECN bits. On RoCE v2, auto means the port's "
				    "default, or 106 if it has none. Elsewhere it means 0",
				    parse_traffic_class },
	[SETTING_SERVICE_LEVEL] = { "DCONN_SERVICE_LEVEL", "DconnServiceLevel", "auto",
				    "the service level of verbs, from 0 to 15; on RoCE, the "
				    "Ethernet priority, from 0 to 7. auto means 0",
				    parse_service_level },
	[SETTING_FALLBACK] = { "DCONN_FALLBACK", "DconnFallback", "yes",
			       "whether to try other backends, and then a relay through srun, if "
			       "the listed ones fail. With no, the step is ended instead",
			       parse_fallback },
	[SETTING_REPORT] = { "DCONN_REPORT", "DconnReport", "no",
			     "whether to print the backends used, and a table of start-up times, "
			     "when the step ends",
			     parse_report },
	[SETTING_CONNECT_TIMEOUT] = { "DCONN_CONNECT_TIMEOUT", "DconnConnectTimeout", "20",
				      "the seconds that connecting two running nodes may take. "
				      "With fallback on, each attempt gets half of that",
				      parse_connect_timeout },
	[SETTING_LOST_AFTER] = { "DCONN_LOST_AFTER", "DconnLostAfter", "60",
				 "the seconds after which a node that does not answer is declared "
				 "lost, if other nodes wait for it or watch it",
				 parse_lost_after },
	[SETTING_WATCH] = { "DCONN_WATCH", "DconnWatch", "auto",
			    "whether to watch all nodes, so that a dead one is noticed even if no "
			    "PMIx call waits for it. auto does so in a step with --no-kill or the "
			    "like, while a rank has a handler for lost ranks or nodes",
			    parse_watch },
	[SETTING_TRACE] = { "DCONN_TRACE", NULL, "no",
			    "a file to write the start-up timeline to, for Perfetto. %J stands for "
			    "the step, and yes means dconn-%J.json",
			    parse_trace },
	[SETTING_HEAD_LINKS] = { "DCONN_HEAD_LINKS", "DconnHeadLinks", "",
				 "has no effect: all nodes stay connected to srun", NULL },
	[SETTING_LOG] = { "DCONN_LOG", "DconnLog", "warn",
			  "how much goes to slurmd's log: error, warn, info or debug", parse_log },
	[SETTING_RECORD] = { NULL, "DconnRecord", "no",
			     "whether each step that uses PMIx or PMI adds a line of JSON to "
			     "slurmd's log on its first node, for dconn summary",
			     parse_record },

	[SETTING_ENV] = { NULL, "PMIxEnv", "",
			  "variables for the tasks and the agent, as NAME=VALUE;NAME=VALUE. They "
			  "override the job's own",
			  parse_env },
	[SETTING_TMPDIR] = { "SLURM_PMIX_TMPDIR", "PMIxCliTmpDirBase", "",
			     "where the ranks' temporary directory is created, in place of TmpFS",
			     parse_tmpdir },
	[SETTING_DIRECT] = { "SLURM_PMIX_DIRECT_CONN", "PMIxDirectConn", "yes",
			     "with no, DCONN_BACKEND=auto means relay, so all data passes through "
			     "srun",
			     parse_direct },
	[SETTING_DIRECT_UCX] = { "SLURM_PMIX_DIRECT_CONN_UCX", "PMIxDirectConnUCX", "no",
				 "with yes, DCONN_BACKEND=auto means ucx on an RDMA fabric, and "
				 "otherwise tcp",
				 parse_direct_ucx },
	[SETTING_UCX_DEVICES] = { "UCX_NET_DEVICES", "PMIxNetDevicesUCX", "",
				  "the devices of the ucx backend. A value in mpi.conf is not "
				  "passed to the tasks",
				  parse_ucx_devices },
	[SETTING_UCX_TLS] = { "UCX_TLS", "PMIxTlsUCX", "",
			      "the transports of the ucx backend. A value in mpi.conf is not "
			      "passed to the tasks",
			      parse_ucx_tls },
	[SETTING_TIMEOUT] = { "SLURM_PMIX_TIMEOUT", "PMIxTimeout", "",
			      "the seconds after which a fence or a get between nodes fails, "
			      "unless it has its own PMIX_TIMEOUT. If unset or 0, it waits as long "
			      "as the other nodes are alive",
			      parse_timeout },
	[SETTING_SHARE_TOPOLOGY] = { NULL, "PMIxShareServerTopology", "",
				     "whether ranks get the node's topology from the agent, "
				     "instead of each reading the hardware. If unset, they get it "
				     "on nodes with several ranks",
				     parse_share_topology },
	[SETTING_EARLY] = { "SLURM_PMIX_DIRECT_CONN_EARLY", "PMIxDirectConnEarly", "",
			    "has no effect: the nodes always connect while the tasks start", NULL },
	[SETTING_SAME_ARCH] = { "SLURM_PMIX_SAMEARCH", "PMIxDirectSameArch", "",
				"has no effect: messages have the same format on every "
				"architecture",
				NULL },
	[SETTING_FENCE] = { "SLURM_PMIX_FENCE", "PMIxCollFence", "",
			    "has no effect: every fence uses a tree", NULL },
	[SETTING_FENCE_BARRIER] = { "SLURM_PMIX_FENCE_BARRIER", "PMIxFenceBarrier", "",
				    "has no effect: a fence that collects nothing sends no data",
				    NULL },
	[SETTING_DEBUG] = { "PMIX_DEBUG", "PMIxDebug", "",
			    "a value above 0 makes the nodes log as with DCONN_LOG=debug",
			    parse_debug },
};
