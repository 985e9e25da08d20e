#include "agent/pmi/session.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "agent/local/process.h"
#include "util/log.h"
#include "util/text.h"

/* Each thread of a client waits for one answer at a time, so no client comes near these. */
#define MOST_OPEN_CALLS 1024
#define MOST_UNREAD ((size_t)1 << 20)

#define MOST_FIELDS 12 /* of an answer */

void pmi_session_hang_up(struct pmi_session *session)
{
	session->is_deaf = true;
	shutdown(event_get_fd(session->reader), SHUT_RDWR);
}

void pmi_session_stop_reading(struct pmi_session *session)
{
	session->is_deaf = true;
	event_del(session->reader);
}

void pmi_session_share(const struct pmi_session *session)
{
	note_send_socket(AGENT_FD_CONTROL, session->rank, event_get_fd(session->reader));
}

/* A rank gets no answer. It waits to be killed, so that no exit of its own blurs the cause. */
static void stop_over(struct pmi_session *session, const char *why)
{
	struct ending ending =
		ending_of("Does something other than its MPI library write to PMI_FD?",
			  "rank %u on %s sent a bad PMI message (%s)", session->rank,
			  job_host(&this_agent.job), why);

	if (session->job_name && (session->is_apart || !session->active)) {
		log_warn("%s", ending.cause);
		pmi_session_hang_up(session);
		return;
	}
	agent_fault(&this_agent, &ending);
	pmi_session_stop_reading(session);
}

static size_t unsent_size(const struct pmi_session *session)
{
	return session->has_queued ? evbuffer_get_length(bufferevent_get_output(session->stream))
				   : 0;
}

/* Takes one off *unread. Returns whether there may be another. */
static bool take_message(struct pmi_session *session, struct bytes *unread, pid_t sender)
{
	struct pmi_message request;
	struct dconn_error error;
	struct pmi_call *call;
	size_t size;
	enum pmi_parse_result result = pmi_parse(*unread, &request, &size, &error);

	if (result == PMI_MALFORMED)
		stop_over(session, error.text);
	if (result != PMI_PARSED)
		return false;
	*unread = bytes_skip(*unread, size);
	call = NEW(struct pmi_call, .session = session, .request = request,
		   .follows_own = sender && sender == session->sender);
	session->sender = sender;
	if (++session->open_calls > MOST_OPEN_CALLS || unsent_size(session) > MOST_UNREAD)
		pmi_reject(call, "it does not wait for the answers");
	else
		session->on_call(call);
	return !session->is_deaf;
}

/* Whole messages, as nearly all are, are parsed where they lie. */
static void take_input(struct pmi_session *session, struct bytes unread, pid_t sender)
{
	struct writer joined = session->partial;

	session->partial = (struct writer){ 0 };
	if (joined.buffer || joined.failed) {
		write_raw(&joined, unread.data, unread.size);
		unread = must_write(&joined);
	}
	while (take_message(session, &unread, sender))
		;
	if (unread.size)
		write_raw(&session->partial, unread.data, unread.size);
	writer_free(&joined);
}

static void free_if_over(struct pmi_session *session)
{
	if (session->stream || session->open_calls)
		return;
	pmi_store_free(&session->keys);
	pmi_store_free(&session->node_attributes);
	free(session->job_name);
	free(session);
}

static void close_session(struct pmi_session *session)
{
	session->on_closed(session);
	event_free(session->reader);
	writer_free(&session->partial);
	bufferevent_free(session->stream);
	session->stream = NULL;
	free_if_over(session);
}

/*
 * Only a read closes a session. After a failed write, a last request may still be unread. Requests
 * stay in the socket until they are handled, and an abort for good, in case the agent is killed.
 */
static void on_readable(evutil_socket_t fd, short what, void *argument)
{
	struct pmi_session *session = argument;
	uint8_t data[PMI_READ_SIZE];
	pid_t sender; /* the kernel never joins the bytes of two */
	const ssize_t size = peek_with_sender(fd, data, sizeof(data), &sender);

	if (size > 0 && !session->is_deaf)
		take_input(session, (struct bytes){ data, (size_t)size }, sender);
	if (size > 0 && event_pending(session->reader, EV_READ, NULL))
		recv(fd, data, (size_t)size, MSG_DONTWAIT);
	else if (size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR))
		close_session(session);
}

void pmi_session_open(struct pmi_session *session, int fd)
{
	session->stream =
		must(bufferevent_socket_new(this_agent.events, fd, BEV_OPT_CLOSE_ON_FREE));
	session->reader =
		must(event_new(this_agent.events, fd, EV_READ | EV_PERSIST, on_readable, session));
	if (evutil_make_socket_nonblocking(fd) != 0 ||
	    (!session->job_name &&
	     setsockopt(fd, SOL_SOCKET, SO_PASSCRED, &(int){ 1 }, sizeof(int)) != 0) ||
	    event_add(session->reader, NULL) != 0)
		agent_cannot("", "listen to rank %u", session->rank);
}

struct pmi_number pmi_number(uint32_t number)
{
	struct pmi_number result;

	text_format(result.text, sizeof(result.text), "%u", number);
	return result;
}

/* Not left to the loop, which would cost each call two more system calls. */
static void send_text(struct pmi_session *session, const char *text, size_t size)
{
	ssize_t sent = 0;

	if (!session->stream)
		return;
	if (!unsent_size(session))
		sent = send(event_get_fd(session->reader), text, size, MSG_NOSIGNAL);
	if (sent < 0)
		sent = 0;
	session->has_queued = (size_t)sent < size;
	if (session->has_queued &&
	    bufferevent_write(session->stream, text + sent, size - (size_t)sent) != 0)
		must(NULL);
}

/* False if the client's version cannot carry it. */
static bool send_answer(const struct pmi_call *call, const char *code,
			const struct pmi_field *fields, size_t count)
{
	const struct pmi_message *request = &call->request;
	const char *thread = pmi_value(request, "thrid");
	struct pmi_field all[MOST_FIELDS] = { { "cmd", call->answer_name }, { "rc", code } };
	char name[PMI_MAX_KEY + sizeof("-response")];
	size_t used = 2, size;
	char *text;

	if (!call->answer_name) {
		text_format(name, sizeof(name), "%s%s", pmi_command(request),
			    request->version == PMI_1 ? "_result" : "-response");
		all[0].value = name;
	}
	if (thread)
		all[used++] = (struct pmi_field){ "thrid", thread };
	if (call->tag)
		all[used++] = (struct pmi_field){ "tag", call->tag };
	for (size_t i = 0; i < count && used < COUNT_OF(all); i++)
		all[used++] = fields[i];
	text = must(malloc(pmi_room_for(all, used)));
	size = pmi_write(request->version, all, used, text);
	if (size)
		send_text(call->session, text, size);
	free(text);
	return size != 0;
}

void pmi_answer(struct pmi_call *call, const struct pmi_field *fields, size_t count)
{
	if (send_answer(call, "0", fields, count))
		pmi_drop(call);
	else
		pmi_refuse(call, "PMI-1 cannot carry a value that has a newline");
}

/* Some clients cannot parse a value that has one of these. */
static void blank_out(char *text, const char *characters, char blank)
{
	while ((text = strpbrk(text, characters)))
		*text++ = blank;
}

void pmi_refuse(struct pmi_call *call, const char *format, ...)
{
	char why[512];
	va_list arguments;

	text_format(why, sizeof(why), "rank %u: ", call->session->rank);
	va_start(arguments, format);
	vsnprintf(why + strlen(why), sizeof(why) - strlen(why), format, arguments);
	va_end(arguments);
	if (call->request.version == PMI_1) {
		blank_out(why, " =\\\n", '_');
		send_answer(call, "-1", PMI_FIELDS({ "msg", why }));
	} else {
		blank_out(why, ";", ',');
		send_answer(call, "-1", PMI_FIELDS({ "errmsg", why }));
	}
	pmi_drop(call);
}

void pmi_reject(struct pmi_call *call, const char *why)
{
	stop_over(call->session, why);
	pmi_drop(call);
}

void pmi_drop(struct pmi_call *call)
{
	if (call->is_noted)
		calls_end(pmi_call_id(call));
	call->session->open_calls--;
	free_if_over(call->session);
	pmi_message_free(&call->request);
	free(call);
}
