#include "job/step_info.h"

#include "util/text.h"

void step_info_write(const char *nspace, const char *step_name, const struct layout *layout,
		     struct writer *writer)
{
	write_text(writer, nspace);
	write_text(writer, step_name);
	layout_write(layout, writer);
}

bool step_info_read(struct step_info *info, struct bytes bytes)
{
	struct reader reader = reader_of(bytes);

	text_format(info->nspace, sizeof(info->nspace), "%s", read_text(&reader));
	text_format(info->step_name, sizeof(info->step_name), "%s", read_text(&reader));
	return layout_read(&info->layout, &reader, NULL) && reader_done(&reader);
}
