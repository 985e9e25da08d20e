/* What the other steps of a family know of one. */
#ifndef DCONN_JOB_STEP_INFO_H
#define DCONN_JOB_STEP_INFO_H

#include "job/layout.h"

/* It owns its layout. */
struct step_info {
	char nspace[256];
	char step_name[32];
	struct layout layout;
};

void step_info_write(const char *nspace, const char *step_name, const struct layout *layout,
		     struct writer *writer);
/* Whatever this returns, the caller frees the layout. */
bool step_info_read(struct step_info *info, struct bytes bytes);

#endif
