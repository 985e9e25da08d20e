/* Loads a backend's shared object, and checks its table. */
#ifndef DCONN_LIB_BACKEND_LOADER_H
#define DCONN_LIB_BACKEND_LOADER_H

#include <dconn/backend.h>

struct module {
	void *handle;
	const struct dconn_backend *backend;
};

/* The error has the path, and the reason. */
bool module_load(struct module *module, const char *directory, const char *name,
		 struct dconn_error *error);
/* Harmless for a module that is not loaded. */
void module_unload(struct module *module);

#endif
