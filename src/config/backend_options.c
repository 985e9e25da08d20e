#include "config/backend_options.h"

static dconn_status set_address(struct dconn_options *options, const struct own_address *own)
{
	dconn_status status = DCONN_OK;

	dconn_options_set_address_only(options, own->is_only);
	if (own->address.text[0])
		status = dconn_options_set_address(options, own->address.text);
	if (status == DCONN_OK && own->preferred.text[0])
		status = dconn_options_set_preferred_address(options, own->preferred.text);
	return status;
}

dconn_status backend_options_set(struct dconn_options *options, const struct settings *settings,
				 const struct own_address *own)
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
	if (status == DCONN_OK)
		status = dconn_options_set_qos(options, settings->traffic_class,
					       settings->service_level);
	return status == DCONN_OK ? set_address(options, own) : status;
}
