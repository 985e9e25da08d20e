#include "library.h"

#include <dlfcn.h>
#include <pthread.h>

#include "util/text.h"

#define LIBRARY_FILE "libfabric.so.1" /* also in 2.x */
#define FIND(handle, name) (libfabric.name = dlsym(handle, "fi_" #name))

struct library libfabric;

static bool loaded;
static struct dconn_error failure;

static bool find_functions(void *handle)
{
	return handle && FIND(handle, getinfo) && FIND(handle, dupinfo) && FIND(handle, freeinfo) &&
	       FIND(handle, fabric) && FIND(handle, strerror);
}

/* The first query loads the providers that are files of their own. */
static void start_providers(void)
{
	struct fi_info *providers = NULL;

	libfabric.getinfo(LIBRARY_API, NULL, NULL, FI_PROV_ATTR_ONLY, NULL, &providers);
	libfabric.freeinfo(providers);
}

static void load(void)
{
	loaded = find_functions(dlopen(LIBRARY_FILE, RTLD_NOW | RTLD_LOCAL));
	if (loaded)
		start_providers();
	else
		error_set(&failure, "%s", dlerror());
}

bool library_load(struct dconn_error *error)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load);
	return loaded || error_set(error, "%s", failure.text);
}
