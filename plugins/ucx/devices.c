#include "devices.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>

#include "util/device.h"
#include "util/text.h"

#define RDMA_DEVICES "/sys/class/infiniband/"

/* `path` is NAME/ports/PORT, and is cut up. */
static void add_if_wished(struct devices *devices, char *path, const struct device_wish *wish)
{
	const char *port = strrchr(path, '/') + 1, *name = strsep(&path, "/");
	uint32_t number;

	if ((!wish->name[0] || strcasecmp(name, wish->name) == 0) &&
	    (!wish->port || text_to_number(port, wish->port, wish->port, &number)))
		text_append(devices->names, sizeof(devices->names), "%s%s:%s",
			    devices->names[0] ? "," : "", name, port);
}

/* UCX wants each port by its exact name. */
static void list_ports(struct devices *devices, const struct device_wish *wish)
{
	glob_t ports = { 0 };

	if (glob(RDMA_DEVICES "*/ports/*", 0, NULL, &ports) == 0)
		for (size_t i = 0; i < ports.gl_pathc; i++)
			add_if_wished(devices, ports.gl_pathv[i] + strlen(RDMA_DEVICES), wish);
	globfree(&ports);
}

/* On loopback the user's list is overruled, since it could open a port to other machines. */
bool devices_choose(struct devices *devices, const struct dconn_host *host,
		    struct dconn_error *error)
{
	struct device_wish wish;

	*devices = (struct devices){ 0 };
	if (host->fabric_only && !host->device &&
	    (host->loopback_only || !getenv("UCX_NET_DEVICES"))) {
		if (!host->loopback_only)
			list_ports(devices, &(struct device_wish){ .name = "" });
		return devices->names[0] || error_set(error, "it found no fabric");
	}
	if (!host->loopback_only && (!host->device || getenv("UCX_NET_DEVICES")))
		return true;
	if (!host->device) {
		text_format(devices->names, sizeof(devices->names), "lo");
		return true;
	}
	if (!device_wish_parse(host->device, &wish, error))
		return false;
	if (wish.has_gid_index)
		text_format(devices->gid_index, sizeof(devices->gid_index), "%u", wish.gid_index);
	list_ports(devices, &wish);
	return devices->names[0] || error_set(error, "there is no RDMA device %s", host->device);
}

/*
 * UCP names its transports only in this report, a line each: "resource N : ...
 * TRANSPORT/DEVICE".
 */
bool devices_include_fabric(ucp_context_h ucp)
{
	char *report = NULL;
	size_t size;
	FILE *stream = open_memstream(&report, &size);
	bool found = false;

	if (!stream)
		return false;
	ucp_context_print_info(ucp, stream);
	for (char *rest = fclose(stream) == 0 ? report : NULL; rest && !found;) {
		const char *line = strsep(&rest, "\n");

		found = strstr(line, " resource ") && !strstr(line, " tcp/");
	}
	free(report);
	return found;
}
