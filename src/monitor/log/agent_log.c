#include "monitor/log/agent_log.h"

#include <unistd.h>

#include "util/text.h"

#define READ_SIZE 16384
/* Enough for the largest pipe that a user can ask for. A writer that lives on is not waited for. */
#define DRAIN_READS ((1 << 20) / READ_SIZE)

static void end_line(struct agent_log *log)
{
	enum verbosity level = VERBOSITY_WARN;
	const char *line, *marked, *text;

	log->line[log->length] = '\0';
	log->length = 0;
	line = text_trim(log->line);
	if (!line[0])
		return;
	marked = log_parse_line(line, &level);
	text = marked ? marked : line;
	if (!marked || level == VERBOSITY_ERROR)
		text_format(log->last, sizeof(log->last), "%s", text);
	log_at(level, "%s", text);
}

/* Returns what read() did. The part of a line that does not fit is dropped. */
static ssize_t read_once(struct agent_log *log, int fd)
{
	char data[READ_SIZE];
	const ssize_t size = read(fd, data, sizeof(data));

	for (ssize_t i = 0; i < size; i++) {
		if (data[i] == '\n')
			end_line(log);
		else if (data[i] && log->length < sizeof(log->line) - 1)
			log->line[log->length++] = data[i];
	}
	return size;
}

bool agent_log_read(struct agent_log *log, int fd)
{
	if (read_once(log, fd) != 0)
		return true;
	end_line(log);
	return false;
}

void agent_log_drain(struct agent_log *log, int fd)
{
	for (int reads = 0; reads < DRAIN_READS; reads++)
		if (read_once(log, fd) <= 0)
			break;
	end_line(log);
}
