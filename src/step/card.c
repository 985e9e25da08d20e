#include "step/card.h"

#include "util/text.h"

void card_write(const char *nspace, const char *step_name, const struct layout *layout,
		struct writer *writer)
{
	write_text(writer, nspace);
	write_text(writer, step_name);
	layout_write(layout, writer);
}

bool card_read(struct card *card, struct bytes bytes)
{
	struct reader reader = reader_of(bytes);

	text_format(card->nspace, sizeof(card->nspace), "%s", read_text(&reader));
	text_format(card->step_name, sizeof(card->step_name), "%s", read_text(&reader));
	return layout_read(&card->layout, &reader, NULL) && reader_done(&reader);
}
