/* The links between the heads of a family: see step/post.h. The head's thread. */
#ifndef DCONN_HEAD_FAMILY_H
#define DCONN_HEAD_FAMILY_H

#include "step/post.h"

struct head;

struct family {
	uint32_t step; /* our own number */
};

/* Passes on a letter for another step, or for all others. False if there is no such step. */
bool family_pass(struct head *head, const struct letter *letter);

#endif
