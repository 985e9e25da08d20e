/* What the other steps of a family know of one. */
#ifndef DCONN_STEP_CARD_H
#define DCONN_STEP_CARD_H

#include "step/layout.h"

/* It owns its layout. */
struct card {
	char nspace[256];
	char step_name[32];
	struct layout layout;
};

void card_write(const char *nspace, const char *step_name, const struct layout *layout,
		struct writer *writer);
/* Whatever this returns, the caller frees the layout. */
bool card_read(struct card *card, struct bytes bytes);

#endif
