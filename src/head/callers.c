/* The connections to the head's port: who gets in, and what each message means. */
#include <sodium.h>
#include <stdlib.h>
#include <unistd.h>

#include "head/state.h"
#include "util/clock.h"
#include "util/text.h"

/* Each handler of an agent's message returns false if it cannot take that message. */
typedef bool handler_fn(struct head *head, dconn_node node, struct reader *body);

static bool on_end(struct head *head, dconn_node node, struct reader *body)
{
	struct ending ending = ending_read(body);

	if (reader_done(body) && !(head->seats[node].lost && head->plan->goes_on))
		head_end(head, &ending);
	return reader_done(body);
}

static bool on_route(struct head *head, dconn_node node, struct reader *body)
{
	dconn_node to = read_below(body, head->plan->layout->node_count);

	return !body->failed && seat_route(head, node, &head->seats[to], body->rest);
}

static bool on_progress(struct head *head, dconn_node node, struct reader *body)
{
	struct progress progress = progress_read(body);

	if (reader_done(body))
		judge_on_progress(head->judge, node, progress);
	return reader_done(body);
}

static bool on_wait(struct head *head, dconn_node node, struct reader *body)
{
	struct wait_name name = wait_name_read(body);
	struct rank_set ranks;

	rank_set_read(&ranks, body, head->plan->layout->rank_count);
	return !body->failed && judge_on_wait(head->judge, node, name, ranks, clock_ms());
}

static bool on_wait_over(struct head *head, dconn_node node, struct reader *body)
{
	uint32_t id = read_u32(body);

	if (reader_done(body))
		judge_on_wait_over(head->judge, node, id);
	return reader_done(body);
}

static bool on_fences_done(struct head *head, dconn_node node, struct reader *body)
{
	struct fence_group group;
	uint64_t count;

	read_raw(body, &group, sizeof(group));
	count = read_u64(body);
	return reader_done(body) && judge_on_fences_done(head->judge, group, count);
}

static bool on_unreachable(struct head *head, dconn_node node, struct reader *body)
{
	dconn_node to = read_below(body, head->plan->layout->node_count);
	const char *why = read_text(body);

	return reader_done(body) && judge_on_unreachable(head->judge, node, to, why);
}

static bool on_timings(struct head *head, dconn_node node, struct reader *body)
{
	struct timings timings = timings_read(body);

	if (!reader_done(body))
		return false;
	report_add(&head->report, &timings);
	return timeline_add(&head->timeline, node, timings.at_us, head->seats[node].seated_us);
}

static bool on_warning(struct head *head, dconn_node node, struct reader *body)
{
	const char *text = read_text(body);

	if (reader_done(body) && !head->warned)
		say("%s", text);
	head->warned = true;
	return reader_done(body);
}

static bool on_silence(struct head *head, dconn_node node, struct reader *body)
{
	dconn_node silent = read_below(body, head->plan->layout->node_count);
	uint32_t silent_ms = read_u32(body);
	uint32_t limit_ms = read_u32(body);

	if (reader_done(body))
		inquest_on_silence(head, node, silent, silent_ms, limit_ms);
	return reader_done(body);
}

static bool on_pong(struct head *head, dconn_node node, struct reader *body)
{
	if (!head->seats[node].ready_ms)
		head->seats[node].ready_ms = clock_ms();
	return true;
}

static bool on_decision(struct head *head, dconn_node node, struct reader *body)
{
	struct decision decision;

	decision_read(&decision, body, head->plan->layout);
	if (reader_done(body))
		rulings_on_decision(head, &decision);
	return reader_done(body);
}

static bool on_post(struct head *head, dconn_node node, struct reader *body)
{
	struct letter letter = letter_read(body);

	letter.from.address = (struct address){ head->family.step, node };
	if (!body->failed)
		office_route(head, letter);
	return !body->failed;
}

static bool on_bell_heard(struct head *head, dconn_node node, struct reader *body)
{
	return parking_on_bell_heard(&head->seats[node]);
}

static bool on_parked(struct head *head, dconn_node node, struct reader *body)
{
	return parking_on_parked(&head->seats[node]);
}

static bool on_agent_message(struct caller *caller, enum sideband_type type, struct reader *body)
{
	static handler_fn *const handlers[] = {
		[SIDEBAND_END] = on_end,
		[SIDEBAND_ROUTE] = on_route,
		[SIDEBAND_PROGRESS] = on_progress,
		[SIDEBAND_WAIT] = on_wait,
		[SIDEBAND_WAIT_OVER] = on_wait_over,
		[SIDEBAND_FENCES_DONE] = on_fences_done,
		[SIDEBAND_UNREACHABLE] = on_unreachable,
		[SIDEBAND_TIMINGS] = on_timings,
		[SIDEBAND_WARNING] = on_warning,
		[SIDEBAND_SILENCE] = on_silence,
		[SIDEBAND_PONG] = on_pong,
		[SIDEBAND_DECISION] = on_decision,
		[SIDEBAND_POST] = on_post,
		[SIDEBAND_BELL_HEARD] = on_bell_heard,
		[SIDEBAND_PARKED] = on_parked,
	};
	struct head *head = caller->head;

	if (type >= COUNT_OF(handlers) || !handlers[type] || caller->seat->agent != caller)
		return false;
	parking_on_use(caller->seat);
	inquest_on_sign_of_life(caller->seat);
	head_review_soon(head);
	return handlers[type](head, seat_node(head, caller->seat), body);
}

static void on_exits(struct head *head, struct seat *seat, struct reader *body)
{
	const struct layout *layout = head->plan->layout;
	dconn_node node = seat_node(head, seat);

	while (body->rest.size) {
		struct rank_exit exit = rank_exit_read(body, layout->rank_count);

		if (body->failed || layout->node_of[exit.rank] != node)
			break;
		judge_on_exit(head->judge, exit);
		termination_on_exit(head, &exit);
		family_on_rank_ended(head, exit.rank);
	}
	if (!seat->agent && !seat->left && judge_has_ended(head->judge, node))
		seat_leave(head, seat);
	termination_on_exits(head);
	head_review_soon(head);
}

/* The caller hears why its credential was refused. That tells a stranger nothing of the step. */
static struct seat *admit(struct caller *caller, const struct auth *auth)
{
	struct head *head = caller->head;
	struct dconn_error why = { "" };
	struct writer refusal = { 0 };
	struct seat *seat;

	if (auth->node >= head->plan->layout->node_count)
		return NULL;
	seat = &head->seats[auth->node];
	if (seat->vouched)
		return sodium_memcmp(&seat->key, &auth->node_key, sizeof(seat->key)) ? NULL : seat;
	if (head->plan->host->vouches(auth->credential, auth_claim(auth).text, &why)) {
		seat->vouched = true;
		seat->key = auth->node_key;
		return seat;
	}
	write_text(&refusal, why.text);
	channel_send_written(&caller->channel, SIDEBAND_REFUSED, &refusal);
	return NULL;
}

static void refuse_version(struct head *head, const struct word *word)
{
	struct ending ending = ending_of(
		"Install the same release everywhere.", "%s has dconn %s, but the launcher has %s",
		head->plan->layout->hosts[word->auth.node], word->version, PACKAGE_VERSION);

	head_end(head, &ending);
}

/* An agent joins once, so that a copy of its word gets nobody in. A monitor says one thing. */
static bool on_word(struct caller *caller, struct bytes sealed)
{
	struct head *head = caller->head;
	uint8_t buffer[MAX_SEALED_WORD];
	struct seat *seat;
	struct word word;

	if (!word_open(&head->public_key, &head->secret_key, sealed, buffer, &word))
		return false;
	seat = admit(caller, &word.auth);
	if (!seat)
		return false;
	if (strcmp(word.version, PACKAGE_VERSION) != 0) {
		refuse_version(head, &word);
	} else if (word.type == SIDEBAND_EXITS) {
		on_exits(head, seat, &word.body);
	} else if (word.type == SIDEBAND_END) {
		channel_send(&caller->channel, SIDEBAND_HEARD, (struct bytes){ buffer, 0 });
		on_end(head, word.auth.node, &word.body);
	} else if (word.type == SIDEBAND_JOIN && !seat->has_joined && !seat->left) {
		seat_take(head, seat, caller, &word.body);
	}
	return caller->seat != NULL;
}

static bool on_return(struct caller *caller, struct reader *body)
{
	struct head *head = caller->head;
	struct return_slip shown, expected;
	struct seat *seat;
	uint32_t count;

	read_raw(body, &shown, sizeof(shown));
	if (!reader_done(body) || load_u32(shown.node) >= head->plan->layout->node_count)
		return false;
	seat = &head->seats[load_u32(shown.node)];
	count = load_u32(shown.count);
	expected = return_slip_of(&seat->key, seat_node(head, seat), count);
	if (!seat_is_taken(seat) || seat->agent || count <= seat->berth.returns ||
	    sodium_memcmp(&shown, &expected, sizeof(shown)) != 0)
		return false;
	seat->berth.returns = count;
	seat_take(head, seat, caller, NULL);
	return true;
}

static bool on_message(struct channel *channel, enum sideband_type type, struct reader *body)
{
	struct caller *caller = CONTAINER_OF(channel, struct caller, channel);

	if (caller->seat)
		return on_agent_message(caller, type, body);
	if (type == SIDEBAND_RETURN)
		return on_return(caller, body);
	return type == SIDEBAND_WORD && on_word(caller, body->rest);
}

void caller_free(struct caller *caller)
{
	listener_admit(&caller->pending);
	channel_close(&caller->channel);
	free(caller);
}

static void on_closed(struct channel *channel, const char *why)
{
	struct caller *caller = CONTAINER_OF(channel, struct caller, channel);

	if (caller->has_parked)
		seat_park(caller->head, caller->seat);
	else if (caller->seat)
		seat_leave(caller->head, caller->seat);
	caller_free(caller);
}

struct pending_connection *caller_arrive(void *owner, int fd)
{
	struct caller *caller = malloc(sizeof(*caller));

	if (!caller) {
		close(fd);
		return NULL;
	}
	*caller = (struct caller){ owner,
				   .channel = { NULL, MAX_SEALED_WORD, on_message, on_closed } };
	if (channel_open(&caller->channel, caller->head->worker.events, fd))
		return &caller->pending;
	free(caller);
	return NULL;
}

void caller_evict(struct pending_connection *pending)
{
	caller_free(CONTAINER_OF(pending, struct caller, pending));
}
