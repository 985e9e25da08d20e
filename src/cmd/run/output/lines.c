#include "cmd/run/output/lines.h"

#include <event2/buffer.h>
#include <sys/param.h>

#include "config/limits.h"
#include "util/must.h"

#define MAX_UNFINISHED ((size_t)1 << 20)
/* Larger, so that one writer's row of dots does not stop the others while they wait for its end. */
#define MAX_HELD ((size_t)16 << 20)
/* stdio writes to a pipe in these. What it cuts off at the end of one is no prompt. */
#define STDIO_BLOCK 4096

static void append(struct evbuffer *buffer, const void *data, size_t size)
{
	must(evbuffer_add(buffer, data, size) == 0 ? buffer : NULL);
}

static size_t held_size(const struct line_source *source)
{
	return evbuffer_get_length(source->held);
}

void lines_init(struct lines *lines, unsigned patience_ms)
{
	*lines = (struct lines){ must(evbuffer_new()), .patience_ms = patience_ms };
	TAILQ_INIT(&lines->queue);
}

void lines_free(struct lines *lines)
{
	evbuffer_free(lines->merged);
}

void lines_add(struct lines *lines, struct line_source *source, struct bytes text, uint64_t now_ms)
{
	const uint8_t *newline = memrchr(text.data, '\n', text.size);

	if (newline)
		source->whole_size = held_size(source) + (size_t)(newline - text.data) + 1;
	if (!source->may_prompt || text.size % STDIO_BLOCK == 0)
		source->prompt_ms = 0;
	else if (newline || !source->prompt_ms)
		source->prompt_ms = now_ms + LIMIT_PROMPT_MS;
	if (source == lines->open && text.size >= STDIO_BLOCK)
		lines->break_ms = 0; /* a long line is still arriving */
	source->is_binary = source->is_binary || memchr(text.data, '\0', text.size);
	append(source->held, text.data, text.size);
	if (!source->is_queued)
		TAILQ_INSERT_TAIL(&lines->queue, source, in_queue);
	source->is_queued = true;
}

bool lines_is_full(const struct line_source *source)
{
	return held_size(source) >= MAX_HELD ||
	       held_size(source) - source->whole_size >= MAX_UNFINISHED;
}

/* Up to the end of its first line, or all if that is unfinished. */
static size_t first_line_size(const struct line_source *source)
{
	if (!source->whole_size)
		return held_size(source);
	return (size_t)evbuffer_search_eol(source->held, NULL, NULL, EVBUFFER_EOL_LF).pos + 1;
}

/* `size` is that of one line, or of several if they have no label. */
static void move(struct lines *lines, struct line_source *source, size_t size)
{
	if (!lines->open)
		append(lines->merged, source->label, strlen(source->label));
	evbuffer_remove_buffer(source->held, lines->merged, size);
	lines->open = source->whole_size ? NULL : source;
	source->whole_size -= MIN(size, source->whole_size);
	if (!lines->open)
		lines->break_ms = 0;
	if (!held_size(source)) {
		TAILQ_REMOVE(&lines->queue, source, in_queue);
		source->is_queued = false;
		source->prompt_ms = 0;
	}
}

void lines_break(struct lines *lines)
{
	if (lines->open && !lines->open->is_binary)
		append(lines->merged, "\n", 1);
	lines->open = NULL;
	lines->break_ms = 0;
}

/* Whether others may write. It starts their wait if not. */
static bool make_way(struct lines *lines, uint64_t now_ms)
{
	if (lines->open && !lines->break_ms)
		lines->break_ms = now_ms + lines->patience_ms;
	if (lines->open && (lines->open->has_ended || now_ms >= lines->break_ms))
		lines_break(lines);
	return !lines->open;
}

/* When its unfinished line has to go out. */
static uint64_t due_ms(const struct line_source *source)
{
	if (source->has_ended || lines_is_full(source))
		return 0;
	return source->prompt_ms ? source->prompt_ms : UINT64_MAX;
}

/* Whole lines go first, since an unfinished one holds up all that come after it. */
uint64_t lines_advance(struct lines *lines, uint64_t now_ms)
{
	uint64_t next_ms = UINT64_MAX;
	struct line_source *source, *next;

	if (lines->open && lines->open->is_queued)
		move(lines, lines->open, first_line_size(lines->open));
	for (source = TAILQ_FIRST(&lines->queue); source; source = next) {
		next = TAILQ_NEXT(source, in_queue);
		if (source->whole_size && !make_way(lines, now_ms))
			return lines->break_ms;
		while (source->whole_size)
			move(lines, source,
			     source->label[0] ? first_line_size(source) : source->whole_size);
	}
	for (source = TAILQ_FIRST(&lines->queue); source; source = next) {
		next = TAILQ_NEXT(source, in_queue);
		if (due_ms(source) > now_ms)
			next_ms = MIN(next_ms, due_ms(source));
		else if (make_way(lines, now_ms))
			move(lines, source, held_size(source));
		else
			return lines->break_ms;
	}
	return next_ms;
}
