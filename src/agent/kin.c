#include "agent/kin.h"

#include <pthread.h>
#include <stdlib.h>

#include "agent/agent.h"
#include "agent/namespace.h"
#include "agent/post.h"

static struct {
	pthread_mutex_t lock;
	SLIST_HEAD(, kin) known;
} family = { .lock = PTHREAD_MUTEX_INITIALIZER };

void kin_on_introduction(struct sender from, struct reader *body)
{
	struct kin *kin = must(malloc(sizeof(*kin)));

	kin->step = read_u32(body);
	if (!card_read(&kin->card, read_bytes(body))) {
		layout_free(&kin->card.layout);
		free(kin);
		post_reply(from, POST_MALFORMED, NULL);
		return;
	}
	pthread_mutex_lock(&family.lock);
	SLIST_INSERT_HEAD(&family.known, kin, known);
	pthread_mutex_unlock(&family.lock);
	namespace_register_kin(&kin->card);
	post_reply(from, POST_OK, NULL);
}

const struct kin *kin_find(const char *nspace)
{
	const struct kin *kin;

	pthread_mutex_lock(&family.lock);
	SLIST_FOREACH(kin, &family.known, known)
		if (strcmp(kin->card.nspace, nspace) == 0)
			break;
	pthread_mutex_unlock(&family.lock);
	return kin;
}
