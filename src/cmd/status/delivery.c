#include "cmd/status/delivery.h"

#include <dlfcn.h>
#include <limits.h>
#include <sys/un.h>
#include <unistd.h>

#include "cmd/status/command.h"
#include "net/interfaces.h"
#include "util/io.h"
#include "util/macros.h"
#include "util/must.h"
#include "util/text.h"

/* Below this, an error is the errno of a slurmd that could not connect to the socket. */
#define FIRST_SLURM_ERROR 1000

struct hostlist;

/* These functions are the same in every release from 22.05 on. */
static struct {
	void (*init)(const char *conf);
	struct hostlist *(*hostlist_create)(const char *text);
	int (*hostlist_count)(struct hostlist *list);
	char *(*hostlist_nth)(struct hostlist *list, int index);
	int (*conf_get_addr)(const char *node, struct sockaddr_storage *address, uint16_t flags);
	char *(*xstrdup)(const char *text);
	int (*forward_data)(char **nodes, char *path, uint32_t size, const char *data);
	char spool_dir[PATH_MAX]; /* slurmd puts its node's name in */
} slurm;

/* Of a line "KEY = VALUE". */
static void find_value(const char *config, const char *key, char value[PATH_MAX])
{
	const char *line = strstr(config, key), *equals = line ? strstr(line, "= ") : NULL;

	text_format(value, PATH_MAX, "%.*s", equals ? (int)strcspn(equals + 2, "\n") : 0,
		    equals ? equals + 2 : "");
}

#define FIND(library, name) ((*(void **)&slurm.name = dlsym(library, "slurm_" #name)) != NULL)

/* Slurm's plugins take their symbols from it, so those are global. */
static bool load_from(const char *dir)
{
	char *path = must(text_create("%s/libslurmfull.so", dir));
	void *library = dlopen(path, RTLD_LAZY | RTLD_GLOBAL);

	free(path);
	return library && FIND(library, init) && FIND(library, hostlist_create) &&
	       FIND(library, hostlist_count) && FIND(library, hostlist_nth) &&
	       FIND(library, conf_get_addr) && FIND(library, xstrdup) &&
	       FIND(library, forward_data);
}

bool delivery_load_slurm(uint64_t deadline_ms, struct port_range *ports, struct dconn_error *error)
{
	static const char *const words[] = { "scontrol", "show", "config", NULL };
	char *config = command_output(words, deadline_ms, error), *rest;
	char dirs[PATH_MAX], range[PATH_MAX];

	if (!config)
		return false;
	find_value(config, "\nSlurmdSpoolDir ", slurm.spool_dir);
	find_value(config, "\nPluginDir ", dirs);
	find_value(config, "\nSrunPortRange ", range);
	free(config);
	ports->first = (uint16_t)strtoul(range, &rest, 10);
	ports->last = *rest == '-' ? (uint16_t)strtoul(rest + 1, NULL, 10) : ports->first;
	for (rest = dirs; rest;)
		if (load_from(strsep(&rest, ":")))
			return true;
	return load_from(DCONN_SLURM_PLUGIN_DIR) ||
	       error_set(error, "Slurm's PluginDir has no libslurmfull.so that dconn can use");
}

static enum delivery_result deliver_to_run(const struct step *step, struct invitation *invitation,
					   struct writer *message)
{
	static const uint8_t offset[INVITATION_OFFSET];
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	const int fd = socket(AF_UNIX, SOCK_STREAM, 0);

	ip_parse("127.0.0.1", &invitation->auth.head.ip);
	write_raw(message, offset, sizeof(offset));
	invitation_write(invitation, message);
	text_format(address.sun_path, sizeof(address.sun_path), "%s", step->socket);
	if (connect(fd, (const struct sockaddr *)&address, sizeof(address)) != 0)
		return NOBODY_LISTENS;
	return write_all(fd, must_write(message)) ? DELIVERED : NOT_DELIVERED;
}

static struct in6_addr own_ip_for(const char *node)
{
	struct sockaddr_storage address = { 0 };
	struct endpoint endpoint = { .ip = in6addr_loopback };

	if (slurm.conf_get_addr(node, &address, 0) == 0)
		endpoint_of((const struct sockaddr *)&address, &endpoint);
	return interfaces_ip_for(&endpoint.ip);
}

/* The process is about to exit, so this frees nothing. */
static enum delivery_result deliver_by_slurm(const struct step *step, uint32_t percent,
					     struct invitation *invitation, struct writer *message)
{
	char path[PATH_MAX], *nodes;
	struct hostlist *list;
	const char *node;
	int count, error;

	slurm.init(NULL);
	list = slurm.hostlist_create(step->nodes);
	count = slurm.hostlist_count(list);
	if (count <= 0)
		return NOBODY_LISTENS;
	node = slurm.hostlist_nth(list, percent == EVERY_NODE ? 0 : count * (int)percent / 100);
	nodes = slurm.xstrdup(percent == EVERY_NODE ? step->nodes : node);
	invitation->auth.head.ip = own_ip_for(node);
	invitation_write(invitation, message);
	text_format(path, sizeof(path), "%s/" INVITATION_SOCKET_PREFIX "%s", slurm.spool_dir,
		    step->name);
	error = slurm.forward_data(&nodes, path, (uint32_t)writer_size(message),
				   (const char *)must_write(message).data);
	/* Slurm has cut the list down to the nodes that failed. */
	if (!error ||
	    (percent == EVERY_NODE && slurm.hostlist_count(slurm.hostlist_create(nodes)) < count))
		return DELIVERED;
	return error > 0 && error < FIRST_SLURM_ERROR ? NOBODY_LISTENS : NOT_DELIVERED;
}

enum delivery_result deliver(const struct step *step, uint32_t percent,
			     struct invitation invitation)
{
	struct writer message = { 0 };
	const enum delivery_result result =
		step->socket ? deliver_to_run(step, &invitation, &message)
			     : deliver_by_slurm(step, percent, &invitation, &message);

	writer_free(&message);
	return result;
}
