#include "agent/core/job_table.h"

#include <pthread.h>
#include <stdlib.h>

#include "agent/core/agent.h"
#include "agent/core/post.h"
#include "agent/store/namespace.h"

static struct {
	pthread_mutex_t lock;
	SLIST_HEAD(, kin) known;
} family = { .lock = PTHREAD_MUTEX_INITIALIZER };

void kin_on_introduction(struct sender from, struct reader *body)
{
	struct kin *kin = must(malloc(sizeof(*kin)));

	kin->step = read_u32(body);
	if (!step_info_read(&kin->info, read_bytes(body))) {
		layout_free(&kin->info.layout);
		free(kin);
		post_reply(from, POST_MALFORMED, NULL);
		return;
	}
	pthread_mutex_lock(&family.lock);
	SLIST_INSERT_HEAD(&family.known, kin, known);
	pthread_mutex_unlock(&family.lock);
	namespace_register_kin(&kin->info);
	post_reply(from, POST_OK, NULL);
}

const struct kin *kin_find(const char *nspace)
{
	const struct kin *kin;

	pthread_mutex_lock(&family.lock);
	SLIST_FOREACH(kin, &family.known, known)
		if (strcmp(kin->info.nspace, nspace) == 0)
			break;
	pthread_mutex_unlock(&family.lock);
	return kin;
}
