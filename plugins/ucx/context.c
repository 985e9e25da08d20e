#include "context.h"

#include <netinet/in.h>
#include <pthread.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include <ucs/debug/debug.h>

#include "devices.h"
#include "log.h"
#include "util/text.h"

/* Tries at binding. Another process may take a port between our check and UCX's bind. */
#define PORT_ATTEMPTS 16

struct setting {
	const char *name;
	const char *value;
};

static const struct setting core_settings[] = {
	/*
	 * Network devices only. The others cannot report a dead peer, take time to open, and would
	 * let UCX start where it can reach no other node.
	 */
	{ "SHM_DEVICES", "" },
	{ "SELF_DEVICES", "" },
	{ "ACC_DEVICES", "" },
	{ "SOCKADDR_TLS_PRIORITY", "" }, /* we dial worker addresses: no connection manager */
	{ "MAX_RNDV_RAILS", "1" },       /* one connection for each peer */
	{ "KEEPALIVE_INTERVAL", "inf" }, /* an idle job sends nothing */
	/* Payloads are copied (see transport.h), so no memory is registered for them. */
	{ "ZCOPY_THRESH", "inf" },
	{ "RCACHE_ENABLE", "n" },
};

static const struct setting tcp_settings[] = {
	{ "CONN_NB", "y" },
	{ "KEEPIDLE", "inf" },
	{ "PUT_ENABLE", "n" },
	/* An eager frame fits one segment, and a copied payload takes few writes and wake-ups. */
	{ "TX_SEG_SIZE", "512K" },
	{ "RX_SEG_SIZE", "512K" },
};

/* Older releases know a transport's setting only without its prefix, and newer ones only with. */
static bool set_prefixed(ucp_config_t *config, const char *prefix, const char *name,
			 const char *value)
{
	char prefixed[32];

	text_format(prefixed, sizeof(prefixed), "%s_%s", prefix, name);
	const ucs_status_t bare = ucp_config_modify(config, name, value);

	return ucp_config_modify(config, prefixed, value) == UCS_OK || bare == UCS_OK;
}

static bool set_tcp(ucp_config_t *config, const char *name, const char *value)
{
	return set_prefixed(config, "TCP", name, value);
}

static bool set_core(ucp_config_t *config, const char *name, const char *value)
{
	return ucp_config_modify(config, name, value) == UCS_OK;
}

static bool set_all(ucp_config_t *config, bool (*set)(ucp_config_t *, const char *, const char *),
		    const struct setting *settings, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!set(config, settings[i].name, settings[i].value))
			return false;
	return true;
}

static bool configure(ucp_config_t *config, const struct devices *devices, uint16_t port)
{
	char port_text[sizeof("65535")];

	text_format(port_text, sizeof(port_text), "%u", port);
	if (port && !set_tcp(config, "PORT_RANGE", port_text))
		return false;
	if (devices->names[0] && !set_core(config, "NET_DEVICES", devices->names))
		return false;
	if (devices->gid_index[0] && !set_prefixed(config, "IB", "GID_INDEX", devices->gid_index))
		return false;
	return set_all(config, set_core, core_settings, COUNT_OF(core_settings)) &&
	       set_all(config, set_tcp, tcp_settings, COUNT_OF(tcp_settings));
}

static ucs_status_t create_ucp(struct context *context, const struct devices *devices,
			       uint16_t port)
{
	const ucp_params_t params = {
		.field_mask = UCP_PARAM_FIELD_FEATURES,
		.features = UCP_FEATURE_AM | UCP_FEATURE_RMA | UCP_FEATURE_WAKEUP,
	};
	ucp_config_t *config;
	ucs_status_t status = ucp_config_read(NULL, NULL, &config);

	if (status != UCS_OK)
		return status;
	status = configure(config, devices, port) ? ucp_init(&params, config, &context->ucp)
						  : UCS_ERR_INVALID_PARAM;
	ucp_config_release(config);
	return status;
}

/* A `port` of 0 is any. UCS_ERR_BUSY if it is taken. */
static ucs_status_t start(struct context *context, const struct devices *devices, uint16_t port)
{
	const ucp_worker_params_t params = {
		.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE,
		.thread_mode = UCS_THREAD_MODE_SERIALIZED,
	};
	ucs_status_t status = create_ucp(context, devices, port);

	if (status == UCS_OK)
		status = ucp_worker_create(context->ucp, &params, &context->worker);
	if (status != UCS_OK)
		context_close(context);
	return status;
}

/* Binds as UCX does, without SO_REUSEADDR. True if it cannot tell. */
static bool port_is_free(uint16_t port)
{
	const struct sockaddr_in any = { .sin_family = AF_INET, .sin_port = htons(port) };
	const int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (fd < 0)
		return true;
	const bool bound = bind(fd, (const struct sockaddr *)&any, sizeof(any)) == 0;

	close(fd);
	return bound;
}

/* Gives UCX one port at a time. Given a range with no free port, it would retry for ever. */
static ucs_status_t start_in_range(struct context *context, const struct devices *devices,
				   const struct dconn_host *host)
{
	const uint32_t count = (uint32_t)(host->last_port - host->first_port) + 1;
	const uint32_t offset = (uint32_t)getpid(); /* so that processes on a node differ */
	ucs_status_t status = UCS_ERR_BUSY;
	unsigned attempts = 0;

	for (uint32_t i = 0; i < count && status == UCS_ERR_BUSY && attempts < PORT_ATTEMPTS; i++) {
		const uint16_t port = (uint16_t)(host->first_port + (offset + i) % count);

		if (port_is_free(port)) {
			status = start(context, devices, port);
			attempts++;
		}
	}
	return status;
}

static void append_variable(char *text, size_t size, const char *name)
{
	const char *value = getenv(name);

	if (value)
		text_append(text, size, "%s%s=%s", text[0] ? " and " : " with ", name, value);
}

static bool explain(ucs_status_t status, const struct devices *devices,
		    const struct dconn_host *host, struct dconn_error *error)
{
	char variables[256] = "";

	if (status == UCS_ERR_BUSY && host->first_port)
		return error_set(error, "no port from %u to %u is free", host->first_port,
				 host->last_port);
	append_variable(variables, sizeof(variables), "UCX_TLS");
	if (!devices->names[0])
		append_variable(variables, sizeof(variables), "UCX_NET_DEVICES");
	if (status == UCS_ERR_NO_DEVICE)
		return error_set(error, "UCX has no usable network transport%s%s%s",
				 devices->names[0] ? " on " : "", devices->names, variables);
	return error_set(error, "UCX does not start%s: %s", variables,
			 log_first_error(ucs_status_string(status)));
}

/* Once loaded, UCX takes SIGHUP as a request for its debug log. Give the signal back. */
static void restore_hangup(void)
{
	if (!getenv("UCX_DEBUG_SIGNO"))
		ucs_debug_disable_signal(SIGHUP);
}

bool context_open(struct context *context, const struct dconn_host *host, struct dconn_error *error)
{
	static pthread_once_t restored = PTHREAD_ONCE_INIT;
	struct devices devices;

	pthread_once(&restored, restore_hangup);
	if (!devices_choose(&devices, host, error))
		return false;
	const ucs_status_t status = host->first_port ? start_in_range(context, &devices, host)
						     : start(context, &devices, 0);

	return status == UCS_OK || explain(status, &devices, host, error);
}

void context_close(struct context *context)
{
	if (context->worker)
		ucp_worker_destroy(context->worker);
	if (context->ucp)
		ucp_cleanup(context->ucp);
	*context = (struct context){ 0 };
}
