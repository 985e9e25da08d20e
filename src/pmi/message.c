#include "pmi/message.h"

#include <ctype.h>

#include "util/must.h"
#include "util/text.h"

#define LENGTH_SIZE 6
#define SHOWN 40 /* characters of a bad message */

/* Cuts the first field off `text`, and returns the rest; NULL if the field has no end. */
typedef char *cut_fn(char *text);

/* A whole message, not yet split. */
struct frame {
	enum pmi_version version;
	struct bytes body;
	size_t size;
	cut_fn *cut;
};

static bool begins_with(struct bytes bytes, const char *prefix)
{
	return bytes.size >= strlen(prefix) && memcmp(bytes.data, prefix, strlen(prefix)) == 0;
}

/* Older clients escape nothing, so a word with no equals sign belongs to the value before it. */
static char *cut_word(char *text)
{
	char *at = text;

	while (*at) {
		char *next = at + strspn(at, " ");

		if (next == at) {
			at += at[0] == '\\' && at[1] ? 2 : 1;
		} else if (*next && next[strcspn(next, " =")] != '=') {
			at = next;
		} else {
			*at = '\0';
			return next;
		}
	}
	return at;
}

static char *cut_line(char *text)
{
	char *end = strchrnul(text, '\n');

	if (*end)
		*end++ = '\0';
	return strncmp(end, "endcmd\n", strlen("endcmd\n")) == 0 ? end + strlen("endcmd\n") : end;
}

static char *cut_at_semicolon(char *text)
{
	char *to = text;

	for (char *from = text; *from; *to++ = *from++) {
		if (*from == ';' && *++from != ';') {
			*to = '\0';
			return from;
		}
	}
	return NULL;
}

/* Takes one line off *rest, less its newline. */
static bool take_line(struct bytes *rest, struct bytes *line)
{
	const uint8_t *end = memchr(rest->data, '\n', rest->size);

	if (!end)
		return false;
	*line = (struct bytes){ rest->data, (size_t)(end - rest->data) };
	*rest = bytes_skip(*rest, line->size + 1);
	return true;
}

static enum pmi_parse_result frame_line(struct bytes input, struct frame *frame)
{
	struct bytes line;

	if (!take_line(&input, &line))
		return PMI_INCOMPLETE;
	*frame = (struct frame){ PMI_1, line, line.size + 1, cut_word };
	return PMI_PARSED;
}

/* The programs of one spawn get one answer, so they are one message. */
static enum pmi_parse_result frame_spawn(struct bytes input, struct frame *frame)
{
	struct bytes rest = input, line, total = { input.data, 0 }, so_far = total;

	while (take_line(&rest, &line)) {
		size_t size = input.size - rest.size;

		if (begins_with(line, "totspawns=")) {
			total = bytes_skip(line, strlen("totspawns="));
		} else if (begins_with(line, "spawnssofar=")) {
			so_far = bytes_skip(line, strlen("spawnssofar="));
		} else if (line.size == strlen("endcmd") && begins_with(line, "endcmd") &&
			   so_far.size == total.size &&
			   memcmp(so_far.data, total.data, total.size) == 0) {
			*frame = (struct frame){ PMI_1, { input.data, size }, size, cut_line };
			return PMI_PARSED;
		}
	}
	return PMI_INCOMPLETE;
}

static enum pmi_parse_result frame_by_length(struct bytes input, struct frame *frame,
					     struct dconn_error *error)
{
	char text[LENGTH_SIZE + 1] = "";
	uint32_t length;

	if (input.size < LENGTH_SIZE)
		return PMI_INCOMPLETE;
	memcpy(text, input.data, LENGTH_SIZE);
	if (!text_to_number(text, 1, PMI_MAX_MESSAGE - LENGTH_SIZE, &length)) {
		error_set(error, "\"%s\" is no length from 1 to %d", text,
			  PMI_MAX_MESSAGE - LENGTH_SIZE);
		return PMI_MALFORMED;
	}
	if (input.size < LENGTH_SIZE + length)
		return PMI_INCOMPLETE;
	*frame = (struct frame){
		PMI_2, { input.data + LENGTH_SIZE, length }, LENGTH_SIZE + length, cut_at_semicolon
	};
	return PMI_PARSED;
}

static enum pmi_parse_result find_frame(struct bytes input, struct frame *frame,
					struct dconn_error *error)
{
	const size_t most =
		begins_with(input, "cmd=barrier_in ") ? PMI_MAX_BARRIER_MESSAGE : PMI_MAX_MESSAGE;
	enum pmi_parse_result result;

	if (!input.size)
		return PMI_INCOMPLETE;
	if (input.size > most)
		input.size = most;
	if (isdigit(input.data[0]) || input.data[0] == ' ')
		return frame_by_length(input, frame, error);
	result = begins_with(input, "mcmd=") ? frame_spawn(input, frame) : frame_line(input, frame);
	if (result == PMI_PARSED || input.size < most)
		return result;
	error_set(error, "it is longer than %zu bytes", most);
	return PMI_MALFORMED;
}

static bool split(struct pmi_message *message, cut_fn *cut, struct dconn_error *error)
{
	for (char *field = message->text, *rest; *field; field = rest) {
		char *equals;

		rest = cut(field);
		if (!rest)
			return error_set(error, "\"%.*s\" has no semicolon", SHOWN, field);
		equals = strchr(field, '=');
		if (!equals || equals == field)
			return error_set(error, "\"%.*s\" is not KEY=VALUE", SHOWN, field);
		*equals = '\0';
		message->fields[message->field_count++] = (struct pmi_field){ field, equals + 1 };
	}
	return true;
}

static bool decode(const struct frame *frame, struct pmi_message *message,
		   struct dconn_error *error)
{
	size_t most_fields = 0;

	if (memchr(frame->body.data, '\0', frame->body.size))
		return error_set(error, "it has a zero byte");
	for (size_t i = 0; i < frame->body.size; i++)
		most_fields += frame->body.data[i] == '=';
	message->text = must(strndup((const char *)frame->body.data, frame->body.size));
	message->fields = must(calloc(most_fields + 1, sizeof(*message->fields)));
	if (frame->cut != cut_line && !begins_with(frame->body, "cmd="))
		return error_set(error, "\"%.*s\" does not begin with cmd=", SHOWN, message->text);
	return split(message, frame->cut, error);
}

enum pmi_parse_result pmi_parse(struct bytes input, struct pmi_message *message, size_t *size,
				struct dconn_error *error)
{
	struct frame frame;
	enum pmi_parse_result result = find_frame(input, &frame, error);

	if (result != PMI_PARSED)
		return result;
	*message = (struct pmi_message){ .version = frame.version };
	*size = frame.size;
	if (decode(&frame, message, error))
		return PMI_PARSED;
	pmi_message_free(message);
	return PMI_MALFORMED;
}

void pmi_message_free(struct pmi_message *message)
{
	free(message->fields);
	free(message->text);
	*message = (struct pmi_message){ 0 };
}

const char *pmi_value(const struct pmi_message *message, const char *name)
{
	for (uint32_t i = 0; i < message->field_count; i++)
		if (strcmp(message->fields[i].name, name) == 0)
			return message->fields[i].value;
	return NULL;
}

void pmi_unescape(char *text)
{
	char *to = text;

	for (const char *from = text; *from; *to++ = *from++)
		from += from[0] == '\\' && from[1];
	*to = '\0';
}

static char *write_name(char *at, const struct pmi_field *field)
{
	at = stpcpy(at, field->name);
	*at = '=';
	return at + 1;
}

/* These two return the message's end. NULL if it cannot be written. */
static char *write_line(char *at, const struct pmi_field *fields, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (strchr(fields[i].value, '\n'))
			return NULL;
		at = stpcpy(write_name(at, &fields[i]), fields[i].value);
		*at++ = i + 1 < count ? ' ' : '\n';
	}
	return at;
}

static char *write_with_length(char *start, const struct pmi_field *fields, size_t count)
{
	char length[LENGTH_SIZE + 1], *at = start + LENGTH_SIZE;

	for (size_t i = 0; i < count; i++) {
		const char *value = fields[i].value;

		at = write_name(at, &fields[i]);
		for (const char *semicolon; (semicolon = strchr(value, ';'));
		     value = semicolon + 1) {
			at = mempcpy(at, value, (size_t)(semicolon + 1 - value));
			*at++ = ';';
		}
		at = stpcpy(at, value);
		*at++ = ';';
	}
	text_format(length, sizeof(length), "%-*td", LENGTH_SIZE, at - start - LENGTH_SIZE);
	memcpy(start, length, LENGTH_SIZE);
	return at;
}

size_t pmi_room_for(const struct pmi_field *fields, size_t count)
{
	size_t room = LENGTH_SIZE + 1;

	for (size_t i = 0; i < count; i++)
		room += strlen(fields[i].name) + 2 * strlen(fields[i].value) + 2;
	return room;
}

size_t pmi_write(enum pmi_version version, const struct pmi_field *fields, size_t count, char *text)
{
	const char *end = (version == PMI_1 ? write_line : write_with_length)(text, fields, count);

	return end ? (size_t)(end - text) : 0;
}
