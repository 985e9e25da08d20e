#include "net/device.h"

#include <string.h>

#include "util/text.h"

bool device_spec_parse(const char *text, struct device_spec *spec, struct dconn_error *error)
{
	char copy[DEVICE_TEXT_SIZE], *rest = copy, *name, *port;

	if (strlen(text) >= sizeof(copy))
		return error_set(error, "it is longer than %zu bytes", sizeof(copy) - 1);
	text_format(copy, sizeof(copy), "%s", text);
	name = text_trim(strsep(&rest, ":"));
	port = strsep(&rest, ":");
	*spec = (struct device_spec){ .has_gid_index = rest != NULL };
	text_format(spec->name, sizeof(spec->name), "%s", name);
	if (!name[0] || name[strcspn(name, ", \t")] ||
	    (port && !text_to_number(text_trim(port), 1, UINT8_MAX, &spec->port)) ||
	    (rest && !text_to_number(text_trim(rest), 0, UINT8_MAX, &spec->gid_index)))
		return error_set(error, "valid is one NAME, NAME:PORT or NAME:PORT:GID-INDEX, such "
					"as mlx5_0:1:3");
	return true;
}
