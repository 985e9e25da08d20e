#include "sysfs.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "util/text.h"

#define LINE_SIZE 64
#define GLOBAL_CLASS "Global tclass="

/* Empty if the file cannot be read. */
static void read_first_line(const char *path, char line[LINE_SIZE])
{
	FILE *file = fopen(path, "re");

	if (!file || !fgets(line, LINE_SIZE, file))
		line[0] = '\0';
	if (file)
		(void)fclose(file);
}

/*
 * The file has "800 Gb/sec (4X XDR)", or "2.5 Gb/sec (1X SDR)". active_speed ends at NDR, and
 * active_speed_ex is missing from older releases of rdma-core; this needs neither.
 */
static uint32_t read_rate(const char *root, const char *device, unsigned port)
{
	char path[PATH_MAX], line[LINE_SIZE];
	uint32_t gigabits;

	text_format(path, sizeof(path), "%s/class/infiniband/%s/ports/%u/rate", root, device, port);
	read_first_line(path, line);
	const uint32_t half = strstr(line, ".5 ") ? 500 : 0;

	line[strcspn(line, ". ")] = '\0';
	return text_to_number(line, 1, UINT32_MAX / 1000 - 1, &gigabits) ? gigabits * 1000 + half
									 : 0;
}

/*
 * The class that NVIDIA's driver sets for the whole port, or else the default of rdma_cm. That is 0
 * until someone sets it, and its file exists only while configfs has a folder for the device.
 */
static int read_site_traffic_class(const char *root, const char *device, unsigned port)
{
	char path[PATH_MAX], line[LINE_SIZE];
	uint32_t value;

	text_format(path, sizeof(path), "%s/class/infiniband/%s/tc/%u/traffic_class", root, device,
		    port);
	read_first_line(path, line);
	if (text_begins_with(line, GLOBAL_CLASS) &&
	    text_to_number(line + strlen(GLOBAL_CLASS), 0, DCONN_MAX_TRAFFIC_CLASS, &value))
		return (int)value;
	text_format(path, sizeof(path), "%s/kernel/config/rdma_cm/%s/ports/%u/default_roce_tos",
		    root, device, port);
	read_first_line(path, line);
	return text_to_number(line, 1, DCONN_MAX_TRAFFIC_CLASS, &value) ? (int)value : DCONN_AUTO;
}

void sysfs_describe_port(const char *root, const char *device, struct port *port)
{
	port->rate_megabits = read_rate(root, device, port->number);
	port->site_traffic_class = read_site_traffic_class(root, device, port->number);
}
