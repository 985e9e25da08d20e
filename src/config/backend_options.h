/* The settings, as libdconn takes them. Only programs that link libdconn use this. */
#ifndef DCONN_CONFIG_BACKEND_OPTIONS_H
#define DCONN_CONFIG_BACKEND_OPTIONS_H

#include "config/own_address.h"
#include "config/settings.h"

dconn_status backend_options_set(struct dconn_options *options, const struct settings *settings,
				 const struct own_address *own);

#endif
