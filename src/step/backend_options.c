#include "step/backend_options.h"

dconn_status backend_options_set(struct dconn_options *options, const struct settings *settings,
				 const char *address)
{
	dconn_status status = dconn_options_set_backends(options, settings->backends);

	dconn_options_set_fallback(options, settings->fallback);
	dconn_options_set_fabric_only(options, settings->fabric_only);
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
