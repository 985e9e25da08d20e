#include "devices.h"

#include <fnmatch.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>

#include "net/device.h"
#include "net/interfaces.h"
#include "util/text.h"

#define RDMA_DEVICES "/sys/class/infiniband/"

static const struct device_spec any_port = { .name = "" };

/* Whether `list`, a value of UCX_NET_DEVICES or NULL, allows a port by either of its names. */
static bool is_allowed(const char *list, const char *device, const char *device_and_port)
{
	char copy[1024], *rest = copy;

	text_format(copy, sizeof(copy), "%s", list ? list : "all");
	rest = text_trim(rest);
	const bool excludes = *rest == '^';

	for (rest += excludes; rest;) {
		const char *item = text_trim(strsep(&rest, ","));

		if (strcasecmp(item, "all") == 0 || fnmatch(item, device, FNM_CASEFOLD) == 0 ||
		    fnmatch(item, device_and_port, FNM_CASEFOLD) == 0)
			return !excludes;
	}
	return excludes;
}

/* A name that does not fit is left out whole: a part of it could be the name of an interface. */
static void add_name(struct devices *devices, const char *name)
{
	if (strlen(devices->names) + strlen(name) + sizeof(",") <= sizeof(devices->names))
		text_append(devices->names, sizeof(devices->names), "%s%s",
			    devices->names[0] ? "," : "", name);
}

/* `path` is NAME/ports/PORT, and is cut up. */
static void add_if_wanted(struct devices *devices, char *path, const struct device_spec *spec,
			  const char *allowed)
{
	const char *port = strrchr(path, '/') + 1, *name = strsep(&path, "/");
	char label[DEVICE_TEXT_SIZE];
	uint32_t number;

	text_format(label, sizeof(label), "%s:%s", name, port);
	if ((!spec->name[0] || strcasecmp(name, spec->name) == 0) &&
	    (!spec->port || text_to_number(port, spec->port, spec->port, &number)) &&
	    is_allowed(allowed, name, label))
		add_name(devices, label);
}

/* UCX wants each port by its exact name. False if there is none. */
static bool list_ports(struct devices *devices, const struct device_spec *spec, const char *allowed)
{
	glob_t ports = { 0 };

	if (glob(RDMA_DEVICES "*/ports/*", 0, NULL, &ports) == 0)
		for (size_t i = 0; i < ports.gl_pathc; i++)
			add_if_wanted(devices, ports.gl_pathv[i] + strlen(RDMA_DEVICES), spec,
				      allowed);
	globfree(&ports);
	return devices->names[0];
}

static bool choose_named(struct devices *devices, const char *device, struct dconn_error *error)
{
	struct device_spec spec;

	if (!device_spec_parse(device, &spec, error))
		return false;
	if (spec.has_gid_index)
		text_format(devices->gid_index, sizeof(devices->gid_index), "%u", spec.gid_index);
	return list_ports(devices, &spec, NULL) ||
	       error_set(error, "there is no RDMA device %s", device);
}

/* The RDMA ports, and of the interfaces only the one that has the address. */
static bool choose_by_address(struct devices *devices, const char *address,
			      struct dconn_error *error)
{
	const struct interfaces interfaces = interfaces_read();
	struct in6_addr ip;
	const struct interface *own =
		ip_parse(address, &ip) ? interfaces_find(&interfaces, &ip) : NULL;

	/* An alias, such as eth0:1, is no device to UCX. */
	if (own)
		text_format(devices->names, sizeof(devices->names), "%.*s",
			    (int)strcspn(own->name, ":"), own->name);
	free(interfaces.all);
	return list_ports(devices, &any_port, NULL) ||
	       error_set(error, "no interface has the address %s", address);
}

/*
 * UCX listens on each network interface among its devices as soon as it starts. So where it must
 * stay off sockets, it is given RDMA ports alone, and the user's list can only narrow those. On
 * loopback that list is overruled, since it could open a port to other machines.
 */
bool devices_choose(struct devices *devices, const struct dconn_host *host,
		    struct dconn_error *error)
{
	const char *users = host->loopback_only ? NULL : getenv("UCX_NET_DEVICES");

	*devices = (struct devices){ 0 };
	if (host->device && !users)
		return choose_named(devices, host->device, error);
	if (host->fabric_only)
		return (!host->loopback_only && list_ports(devices, &any_port, users)) ||
		       error_set(error, "it found no fabric%s%s",
				 users ? " in UCX_NET_DEVICES=" : "", users ? users : "");
	if (host->loopback_only)
		add_name(devices, "lo");
	else if (host->address_only && !users)
		return choose_by_address(devices, host->address, error);
	return true;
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
