/*
 * What a step came to: its start-up, its network and its ending. The head tallies it, prints it as
 * DCONN_REPORT's table, and sends it to the first node's monitor for the site's log. That monitor
 * is root and the head is the user's, so this holds only numbers and backends' names.
 */
#ifndef DCONN_RECORD_RECORD_H
#define DCONN_RECORD_RECORD_H

#include "job/ending.h"
#include "rpc/timings.h"
#include "util/backend_list.h"

#define MAX_FALLBACK_NODES 8

enum startup_stage {
	STARTUP_LAUNCH,
	STARTUP_SERVER,
	STARTUP_INIT,
	STARTUP_TO_FENCE,
	STARTUP_WAIT,
	STARTUP_EXCHANGE,
	STARTUP_FIRST_OF_NETWORK, /* these pass while the ranks start */
	STARTUP_JOIN = STARTUP_FIRST_OF_NETWORK,
	STARTUP_BACKEND,
	STARTUP_CONNECT,
	STARTUP_STAGES,
};

/* docs/admin/records.md says what each means. */
enum step_result {
	RESULT_UNKNOWN,
	RESULT_COMPLETED,
	RESULT_SURVIVED,
	RESULT_FAILED,
	RESULT_CANCELLED,
	RESULT_ABORTED,
	RESULT_RANK_LOST,
	RESULT_NODE_LOST,
	RESULT_UNREACHABLE,
	RESULT_FAULT,
	RESULT_LAUNCHER_LOST,
	RESULT_TIME_LIMIT,
	STEP_RESULTS,
};

/* How far the step had got. Each is a better record than the one before. */
enum record_draft {
	DRAFT_NONE,
	DRAFT_USED,        /* a rank has connected */
	DRAFT_INITIALIZED, /* all have */
	DRAFT_FENCED,      /* all nodes are through their first fence */
	DRAFT_FINAL,
	RECORD_DRAFTS,
};

struct backend_use {
	char name[BACKEND_NAME_SIZE]; /* empty in the entries that are not in use */
	uint64_t connections;
};

struct step_record {
	enum record_draft draft;
	bool is_used; /* a rank has connected, by PMIx or PMI */
	struct client_kinds clients;
	struct backend_use backends[MAX_BACKENDS];
	struct {
		dconn_node node;
		uint32_t count;          /* 0 in the entries that are not in use */
	} fallbacks[MAX_FALLBACK_NODES]; /* the nodes with the most, in that order */

	uint64_t startup_us; /* 0 if start-up did not finish */
	struct {
		bool is_known;
		uint64_t longest_us;
	} stages[STARTUP_STAGES];
	bool has_slowest;
	dconn_node slowest;
	uint64_t lag_us; /* of that node, behind the median */

	enum step_result result;
	uint8_t status; /* the exit code */
};

const char *step_result_name(enum step_result result);
/* For a step that the error manager has ended. `kind` may be any number. */
enum step_result step_result_of(enum ending_kind kind);

void step_record_write(const struct step_record *record, struct writer *writer);
/* Fails the reader if it is malformed, or names a node from `node_count` on. */
struct step_record step_record_read(struct reader *reader, uint32_t node_count);

#endif
