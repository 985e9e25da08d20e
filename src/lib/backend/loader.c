#include "lib/backend/loader.h"

#include <dlfcn.h>
#include <string.h>

#include "util/backend_list.h"
#include "util/text.h"

static bool check_table(const struct dconn_backend *table, const char *path, const char *name,
			struct dconn_error *error)
{
	if (!table)
		return error_set(error, "%s does not export dconn_backend", path);
	if (!table->version || table->version > DCONN_BACKEND_VERSION)
		return error_set(error, "%s has version %u of the backend table, not 1 to %d", path,
				 table->version, DCONN_BACKEND_VERSION);
	if (!table->name || strcmp(table->name, name) != 0)
		return error_set(error, "%s holds a backend of another name", path);
	if (!(table->capabilities & DCONN_CAN_MESSAGE) || !table->open || !table->close ||
	    !table->address || !table->dial || !table->send || !table->hang_up)
		return error_set(error, "%s lacks a required handler or capability", path);
	if ((table->capabilities & DCONN_CAN_ACCESS) &&
	    (!table->expose || !table->withdraw || !table->access))
		return error_set(error, "%s lacks a handler for remote memory", path);
	return true;
}

/* dlerror() names the file that failed to load, which may be a dependency of the backend. */
static void explain_refusal(const char *path, struct dconn_error *error)
{
	const char *reason = dlerror();

	if (text_begins_with(reason, path))
		error_set(error, "%s", reason);
	else
		error_set(error, "%s: %s", path, reason);
}

bool module_load(struct module *module, const char *directory, const char *name,
		 struct dconn_error *error)
{
	char *path = backend_path(directory, name);

	if (!path)
		return error_set(error, "out of memory");
	/* Never unmapped: network libraries leave hooks and exit handlers behind. */
	module->handle = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
	if (module->handle) {
		module->backend = dlsym(module->handle, "dconn_backend");
		if (!check_table(module->backend, path, name, error))
			module_unload(module);
	} else {
		explain_refusal(path, error);
	}
	free(path);
	return module->handle != NULL;
}

void module_unload(struct module *module)
{
	if (module->handle)
		dlclose(module->handle);
	*module = (struct module){ 0 };
}
