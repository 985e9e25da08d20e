/* What an error manager is set up with, and what it decides. */
#ifndef DCONN_ERRMGR_ACTION_H
#define DCONN_ERRMGR_ACTION_H

#include "config/settings.h"
#include "errmgr/evidence.h"

/* It outlasts the error manager. */
struct errmgr_plan {
	const struct layout *layout;
	const char *step_name;
	bool goes_on;      /* without the ranks and nodes that are lost */
	unsigned grace_ms; /* from SIGTERM to SIGKILL; with 0, only SIGKILL is sent */
	enum watching watching;
};

enum action_kind {
	ACTION_WARN,      /* print ending.cause */
	ACTION_PING,      /* node: ask its agent for a sign of life */
	ACTION_WATCH,     /* node, id: from now on its agent watches that node, or NO_NODE */
	ACTION_FAIL_WAIT, /* node, id: that get must ask the head, as its rank's node has ended */
	ACTION_LOSE,   /* is_node, id, ending: it is given up. node: whose FACT_LOSS, or NO_NODE */
	ACTION_END,    /* ending; with no cause, it needs no line. Once, and no loss follows */
	ACTION_SIGNAL, /* id: after that, send all tasks this signal */
};

struct action {
	enum action_kind kind;
	dconn_node node;
	uint32_t id;
	bool is_node;
	struct ending ending;
};

#endif
