/* Turns the command line of dconn run into a request. Once, before a second thread starts. */
#ifndef DCONN_CMD_RUN_REQUEST_OPTIONS_H
#define DCONN_CMD_RUN_REQUEST_OPTIONS_H

#include <dconn/dconn.h>

#include "cmd/run/request/request.h"

enum options_result {
	OPTIONS_RUN,
	OPTIONS_HELP,
	OPTIONS_VERSION,
	OPTIONS_BAD
};

/* `request` starts as { 0 }. Whatever this returns, options_free() cleans up. */
enum options_result options_parse(int argc, char **argv, struct run_request *request,
				  struct dconn_error *error);
void options_free(struct run_request *request);

#endif
