#include "cmd/check/rights.h"

#include <errno.h>
#include <grp.h>
#include <string.h>
#include <unistd.h>

#include "util/backend_list.h"
#include "util/text.h"

#define NOBODY 65534

bool rights_suit_root(const char *backend)
{
	struct backend_list built = { 0 };

	return backend_list_add_built(&built, NULL) && strcmp(backend, built.names[0]) == 0;
}

bool rights_drop_for(const char *backend, struct dconn_error *error)
{
	return geteuid() != 0 || rights_suit_root(backend) ||
	       (setgroups(0, NULL) == 0 && setgid(NOBODY) == 0 && setuid(NOBODY) == 0) ||
	       error_set(error, "it is not tried as root, who cannot become nobody: %s",
			 strerror(errno));
}
