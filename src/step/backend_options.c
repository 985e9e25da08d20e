#include "step/backend_options.h"

#include <errno.h>
#include <grp.h>
#include <string.h>
#include <unistd.h>

#include "util/text.h"

#define NOBODY 65534

dconn_status backend_options_set(struct dconn_options *options, const struct settings *settings,
				 const char *address)
{
	dconn_status status = dconn_options_set_backends(options, settings->backends);

	dconn_options_set_fallback(options, settings->fallback);
	if (status == DCONN_OK)
		status = dconn_options_set_backend_dir(options, settings->backend_dir);
	if (status == DCONN_OK)
		status = dconn_options_set_connect_timeout(options, settings->connect_timeout);
	if (status == DCONN_OK && settings->device[0])
		status = dconn_options_set_device(options, settings->device);
	if (status == DCONN_OK && address)
		status = dconn_options_set_address(options, address);
	return status;
}

bool backend_leave_root(const char *backend, struct dconn_error *error)
{
	return geteuid() != 0 || strcmp(backend, "tcp") == 0 ||
	       (setgroups(0, NULL) == 0 && setgid(NOBODY) == 0 && setuid(NOBODY) == 0) ||
	       error_set(error, "it is not tried as root, who cannot become nobody: %s",
			 strerror(errno));
}
