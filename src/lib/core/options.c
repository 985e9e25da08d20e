#include "lib/core/options.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "util/text.h"

#define DEFAULT_CONNECT_TIMEOUT 20
/* For a smaller payload, handing the checksum to another thread costs about as much as it saves. */
#define DEFAULT_POOL_THRESHOLD ((size_t)2 << 20)

struct dconn_options *dconn_options_create(dconn_node self, uint32_t nodes,
					   const uint8_t secret[DCONN_SECRET_SIZE], void *context)
{
	struct dconn_options *options = calloc(1, sizeof(*options));

	if (!options)
		return NULL;
	options->self = self;
	options->nodes = nodes;
	options->context = context;
	options->connect_timeout = DEFAULT_CONNECT_TIMEOUT;
	options->pool_threshold = DEFAULT_POOL_THRESHOLD;
	options->traffic_class = options->service_level = DCONN_AUTO;
	memcpy(options->secret, secret, sizeof(options->secret));
	return options;
}

void dconn_options_destroy(struct dconn_options *options)
{
	if (!options)
		return;
	sodium_memzero(options->secret, sizeof(options->secret));
	free(options->backends);
	free(options->backend_dir);
	free(options);
}

void dconn_options_on_sideband(struct dconn_options *options, dconn_sideband_fn *callback)
{
	options->on_sideband = callback;
}

void dconn_options_on_message(struct dconn_options *options, dconn_message_fn *callback)
{
	options->on_message = callback;
}

void dconn_options_on_unreachable(struct dconn_options *options, dconn_unreachable_fn *callback)
{
	options->on_unreachable = callback;
}

void dconn_options_on_fallback(struct dconn_options *options, dconn_fallback_fn *callback)
{
	options->on_fallback = callback;
}

void dconn_options_on_connected(struct dconn_options *options, dconn_connected_fn *callback)
{
	options->on_connected = callback;
}

void dconn_options_set_fallback(struct dconn_options *options, bool fallback)
{
	options->fallback = fallback;
}

void dconn_options_set_fabric_only(struct dconn_options *options, bool fabric_only)
{
	options->fabric_only = fabric_only;
}

dconn_status dconn_options_set_needs(struct dconn_options *options, unsigned needs)
{
	if (needs & ~(unsigned)(DCONN_NEED_SPEED | DCONN_NEED_NATIVE_MEMORY))
		return DCONN_EINVAL;
	options->needs = needs;
	return DCONN_OK;
}

dconn_status dconn_options_set_device(struct dconn_options *options, const char *device)
{
	struct device_spec spec;

	if (!device || !device_spec_parse(device, &spec, NULL))
		return DCONN_EINVAL;
	text_format(options->device, sizeof(options->device), "%s", device);
	return DCONN_OK;
}

dconn_status dconn_options_set_qos(struct dconn_options *options, int traffic_class,
				   int service_level)
{
	if (traffic_class < DCONN_AUTO || traffic_class > DCONN_MAX_TRAFFIC_CLASS ||
	    service_level < DCONN_AUTO || service_level > DCONN_MAX_SERVICE_LEVEL)
		return DCONN_EINVAL;
	options->traffic_class = traffic_class;
	options->service_level = service_level;
	return DCONN_OK;
}

static dconn_status replace(char **field, const char *value)
{
	char *copy;

	if (!value)
		return DCONN_EINVAL;
	copy = strdup(value);
	if (!copy)
		return DCONN_ENOMEM;
	free(*field);
	*field = copy;
	return DCONN_OK;
}

dconn_status dconn_options_set_backends(struct dconn_options *options, const char *list)
{
	return replace(&options->backends, list);
}

dconn_status dconn_options_set_backend_dir(struct dconn_options *options, const char *path)
{
	return replace(&options->backend_dir, path);
}

dconn_status dconn_options_set_address(struct dconn_options *options, const char *address)
{
	struct in6_addr ip;

	if (!address || !ip_parse(address, &ip))
		return DCONN_EINVAL;
	options->address = ip_text(&ip);
	options->loopback_only = ip_is_loopback(&ip);
	return DCONN_OK;
}

dconn_status dconn_options_set_preferred_address(struct dconn_options *options, const char *address)
{
	struct in6_addr ip;

	if (!address || !ip_parse(address, &ip) || ip_is_loopback(&ip))
		return DCONN_EINVAL;
	options->preferred_address = ip_text(&ip);
	return DCONN_OK;
}

void dconn_options_set_address_only(struct dconn_options *options, bool only)
{
	options->address_only = only;
}

dconn_status dconn_options_set_ports(struct dconn_options *options, uint16_t first, uint16_t last)
{
	if (first > last || (last && !first))
		return DCONN_EINVAL;
	options->ports = (struct port_range){ first, last };
	return DCONN_OK;
}

dconn_status dconn_options_set_connect_timeout(struct dconn_options *options, unsigned seconds)
{
	if (!seconds)
		return DCONN_EINVAL;
	options->connect_timeout = seconds;
	return DCONN_OK;
}

void dconn_options_set_pool_threshold(struct dconn_options *options, size_t size)
{
	options->pool_threshold = size;
}

const char *options_backend_dir(const struct dconn_options *options)
{
	return options->backend_dir ? options->backend_dir : DCONN_BACKEND_DIR;
}

bool options_check(const struct dconn_options *options, struct backend_list *backends,
		   struct dconn_error *error)
{
	if (!options->nodes || options->nodes > DCONN_MAX_NODES)
		return error_set(error, "%u nodes: there must be from 1 to %u", options->nodes,
				 DCONN_MAX_NODES);
	if (options->self >= options->nodes)
		return error_set(error, "node %u is not among nodes 0 to %u", options->self,
				 options->nodes - 1);
	if (options->nodes > 1 && !options->on_sideband)
		return error_set(error, "more than one node needs a sideband callback");
	if (options->address_only && !options->address.text[0])
		return error_set(error, "only one address may be used, and none is set");
	return backend_list_parse(options->backends ? options->backends : "auto",
				  options_backend_dir(options), backends, error);
}
