#include "status/print.h"

#include <sys/param.h>

#include "status/ranges.h"
#include "util/text.h"

#define SCREEN_WIDTH 80
#define SCREEN_LINES 23 /* and one for the prompt */
#define LIST_WIDTH 20
#define MOST_STATES 8
#define MOST_STATES_WITH_STACKS 4
#define MOST_STACKS 4
#define LEAST_FRAMES 2

struct screen {
	FILE *stream;
	bool is_full;
	size_t lines; /* printed so far */
	char line[1024];
};

/* The next three give nothing for what the answer lacks, since it comes from another process. */
static const char *string_of(const json_t *value)
{
	return json_is_string(value) ? json_string_value(value) : "";
}

static const char *text_at(const json_t *object, const char *key)
{
	return string_of(json_object_get(object, key));
}

static unsigned number_at(const json_t *object, const char *key)
{
	return (unsigned)json_integer_value(json_object_get(object, key));
}

static struct short_list list_at(const json_t *object, const char *key)
{
	return ranges_shorten(text_at(object, key), LIST_WIDTH);
}

static const char *plural(size_t count)
{
	return count == 1 ? "" : "s";
}

static char mark_of(const json_t *group)
{
	return json_is_true(json_object_get(group, "has_culprit")) ? '*' : ' ';
}

#define ADD(screen, ...) text_append((screen)->line, sizeof((screen)->line), __VA_ARGS__)

/* Prints what was added. It wraps at spaces, and indents the later lines. */
static void end_line(struct screen *screen, size_t indent)
{
	const char *rest = screen->line;
	size_t margin = 0;

	do {
		size_t length = strlen(rest);
		const char *space = NULL;

		if (margin + length > SCREEN_WIDTH)
			space = memrchr(rest, ' ', SCREEN_WIDTH - margin + 1);
		if (space && (size_t)(space - rest) + margin > indent)
			length = (size_t)(space - rest);
		say_to(screen->stream, "%*s%.*s", (int)margin, "", (int)length, rest);
		screen->lines += margin + length > SCREEN_WIDTH ? 2 : 1;
		rest += length + (rest[length] == ' ');
		margin = indent;
	} while (*rest);
	screen->line[0] = '\0';
}

static void print_heading(struct screen *screen, const json_t *answer)
{
	const unsigned ranks = number_at(answer, "rank_count");
	const unsigned nodes = number_at(answer, "node_count");
	const json_t *backends = json_object_get(answer, "backends");

	ADD(screen, "step %s: %u rank%s on %u node%s", text_at(answer, "step"), ranks,
	    plural(ranks), nodes, plural(nodes));
	for (size_t i = 0; i < json_array_size(backends); i++) {
		const json_t *backend = json_array_get(backends, i);

		ADD(screen, "%s%s", i ? ", " : ", connected by ", text_at(backend, "name"));
		if (json_array_size(backends) > 1)
			ADD(screen, " (%s)", list_at(backend, "nodes").text);
	}
	end_line(screen, 2);
	ADD(screen, "%s", text_at(answer, "summary"));
	end_line(screen, 2);
}

/* Of a list that is cut, the last group is shown too: it is the largest. */
static bool is_shown(const struct screen *screen, const json_t *groups, size_t index, size_t most)
{
	return screen->is_full || index + 1 < most || index + 1 == json_array_size(groups);
}

static void print_left_out(struct screen *screen, const json_t *groups, size_t most)
{
	if (screen->is_full || json_array_size(groups) <= most)
		return;
	ADD(screen, "  and %zu more, which --full shows", json_array_size(groups) - most);
	end_line(screen, 0);
}

static void add_time(struct screen *screen, unsigned seconds)
{
	if (seconds < 2 * 60)
		ADD(screen, " for %u s", seconds);
	else if (seconds < 2 * 3600)
		ADD(screen, " for %u min", seconds / 60);
	else
		ADD(screen, " for %u h", seconds / 3600);
}

static int column_width(const json_t *states, const char *key)
{
	size_t width = strlen(key);

	for (size_t i = 0; i < json_array_size(states); i++)
		width = MAX(width, strlen(list_at(json_array_get(states, i), key).text));
	return (int)width;
}

static void print_states(struct screen *screen, const json_t *states, size_t most)
{
	const int ranks = column_width(states, "ranks"), nodes = column_width(states, "nodes");
	size_t indent;

	end_line(screen, 0);
	ADD(screen, "  COUNT  %-*s  %-*s  ", ranks, "RANKS", nodes, "NODES");
	indent = MIN(strlen(screen->line), SCREEN_WIDTH / 2);
	ADD(screen, "STATE");
	end_line(screen, 0);
	for (size_t i = 0; i < json_array_size(states); i++) {
		const json_t *state = json_array_get(states, i);

		if (!is_shown(screen, states, i, most))
			continue;
		ADD(screen, "%c%6u  %-*s  %-*s  %s", mark_of(state), number_at(state, "rank_count"),
		    ranks, list_at(state, "ranks").text, nodes, list_at(state, "nodes").text,
		    text_at(state, "text"));
		if (json_object_get(state, "seconds"))
			add_time(screen, number_at(state, "seconds"));
		if (json_object_get(state, "waits_for"))
			ADD(screen, ", awaiting %s", list_at(state, "waits_for").text);
		end_line(screen, indent);
	}
	print_left_out(screen, states, most);
}

static void print_stack(struct screen *screen, const json_t *stack, size_t most_frames)
{
	const json_t *frames = json_object_get(stack, "frames");
	const size_t count = json_array_size(frames), shown = MIN(count, most_frames);
	const unsigned ranks = number_at(stack, "rank_count");

	ADD(screen, "%c rank%s %s on %s: ", mark_of(stack), plural(ranks),
	    list_at(stack, "ranks").text, list_at(stack, "nodes").text);
	if (frames)
		ADD(screen, "%s", text_at(stack, "program"));
	else
		ADD(screen, "no stack: %s", text_at(stack, "error"));
	end_line(screen, 6);
	for (size_t i = 0; i < shown; i++) {
		ADD(screen, "      %s", string_of(json_array_get(frames, i)));
		if (i + 1 == shown && shown < count)
			ADD(screen, ", and %zu outer frame%s", count - shown,
			    plural(count - shown));
		end_line(screen, 8);
	}
}

/* Each gets an equal share of the lines that are left. */
static void print_stacks(struct screen *screen, const json_t *stacks)
{
	size_t to_show = MIN(json_array_size(stacks), MOST_STACKS);

	end_line(screen, 0);
	for (size_t i = 0; i < json_array_size(stacks); i++) {
		const size_t left = SCREEN_LINES - MIN(screen->lines + 1, SCREEN_LINES);
		const size_t frames = MAX(left / MAX(to_show, 1), LEAST_FRAMES + 1) - 1;

		if (!is_shown(screen, stacks, i, MOST_STACKS))
			continue;
		print_stack(screen, json_array_get(stacks, i), screen->is_full ? SIZE_MAX : frames);
		to_show -= to_show > 0;
	}
	print_left_out(screen, stacks, MOST_STACKS);
}

void status_print(FILE *stream, const json_t *answer, bool is_full)
{
	const json_t *stacks = json_object_get(answer, "stacks");
	struct screen screen = { stream, is_full, .line = "" };

	print_heading(&screen, answer);
	print_states(&screen, json_object_get(answer, "states"),
		     json_array_size(stacks) ? MOST_STATES_WITH_STACKS : MOST_STATES);
	if (json_array_size(stacks))
		print_stacks(&screen, stacks);
}
