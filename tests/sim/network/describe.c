#include "network/describe.h"

#include <inttypes.h>

#include "lib/core/frame.h"
#include "lib/wireup/control.h"
#include "util/text.h"

/* Attempts start at random, and their last digits tell them apart. */
static unsigned brief(uint64_t attempt)
{
	return (unsigned)(attempt % 1000);
}

static const char *channel_name(enum channel channel)
{
	static const char *const names[CHANNELS] = {
		[CHANNEL_USER] = "user",
		[CHANNEL_GROUP] = "group",
		[CHANNEL_MEMORY] = "memory",
		[CHANNEL_PROBE] = "probe",
		[CHANNEL_BACKGROUND_MEMORY] = "background memory",
		[CHANNEL_WATCH] = "watch",
		[CHANNEL_LOG] = "log",
	};

	return names[channel] ? names[channel] : "other";
}

struct description describe_frame(const uint8_t header[DCONN_HEADER_SIZE],
				  const struct dconn_blob *payload)
{
	struct description line = { "no frame" };
	struct frame frame;

	if (!frame_decode(header, &frame))
		return line;
	if (frame.kind == FRAME_MESSAGE)
		text_format(line.text, sizeof(line.text),
			    "message %" PRIu64 " (%s, %zu bytes), has %" PRIu64, frame.ours,
			    channel_name(frame.channel), payload ? payload->size : 0, frame.yours);
	else if (frame.kind == FRAME_RECEIPT)
		text_format(line.text, sizeof(line.text), "receipt, has %" PRIu64, frame.yours);
	else
		text_format(line.text, sizeof(line.text), "%s, attempts %u/%u",
			    frame.kind == FRAME_REPLY ? "reply" : "ack", brief(frame.ours),
			    brief(frame.yours));
	return line;
}

static struct control_msg read_notice(struct bytes bytes)
{
	struct reader reader = reader_of(bytes);
	struct control_msg notice;

	read_u8(&reader);  /* the version */
	read_u64(&reader); /* the two nodes */
	notice.kind = read_below(&reader, CONTROL_KINDS);
	notice.ours = read_u64(&reader);
	notice.yours = read_u64(&reader);
	notice.number = read_u64(&reader);
	notice.text = read_text(&reader);
	notice.bytes = read_bytes(&reader);
	return notice;
}

struct description describe_notice(const uint8_t *bytes, size_t size)
{
	static const char *const names[CONTROL_KINDS] = {
		[CONTROL_REQUEST] = "request",         [CONTROL_CLOSED] = "closed",
		[CONTROL_FAILED] = "failed",           [CONTROL_CHECK] = "check",
		[CONTROL_PRE_REQUEST] = "pre-request", [CONTROL_ALIVE] = "alive",
		[CONTROL_BYPASS] = "bypass",
	};
	const struct control_msg notice = read_notice((struct bytes){ bytes, size });
	struct description line;

	if (notice.kind == CONTROL_RELAY && notice.bytes.size >= DCONN_HEADER_SIZE) {
		const struct dconn_blob payload = { .size = notice.number };

		return describe_frame(notice.bytes.data, &payload);
	}
	text_format(line.text, sizeof(line.text), "%s, attempts %u/%u, number %" PRIu64 " %s",
		    names[notice.kind] ? names[notice.kind] : "other", brief(notice.ours),
		    brief(notice.yours), notice.number, notice.text);
	return line;
}
