#include "agent/pmix/compat/default_handler.h"

#include <pthread.h>

#include "agent/codec/message.h"

/* A client takes a message with this tag as an event, and not as a reply. */
#define EVENT_TAG 0

static struct {
	pthread_mutex_t lock;
	struct caller client;
	bool is_chosen;
} chosen = { .lock = PTHREAD_MUTEX_INITIALIZER };

void default_handler_choose(const struct caller *client)
{
	pthread_mutex_lock(&chosen.lock);
	chosen.client = *client;
	chosen.client.tag = EVENT_TAG;
	chosen.is_chosen = client->client.encoding == ENCODING_NATIVE;
	pthread_mutex_unlock(&chosen.lock);
}

void default_handler_notify(pmix_status_t code, const pmix_proc_t *source)
{
	const uint8_t command = COMMAND_NOTIFY;
	const size_t info_count = 0;
	struct writer body = { 0 };

	pthread_mutex_lock(&chosen.lock);
	if (chosen.is_chosen) {
		message_write(&body, &command, 1, PMIX_COMMAND);
		message_write(&body, &code, 1, PMIX_STATUS);
		message_write(&body, source, 1, PMIX_PROC);
		message_write(&body, &info_count, 1, PMIX_SIZE);
		connection_reply(&chosen.client, &body);
	}
	pthread_mutex_unlock(&chosen.lock);
}
