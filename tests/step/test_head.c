/* Who gets the step's secret from a real head, over loopback. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>

#include "blocks.h"
#include "head/head.h"
#include "job/ending.h"
#include "monitor/tell.h"
#include "rpc/channel.h"
#include "util/io.h"
#include "util/text.h"

#define WELCOME_SIZE (5 + DCONN_SECRET_SIZE + 16)

static struct layout layout;
static struct in6_addr loopback;
static struct head *head;
static struct contact contact;
static atomic_int kills;

/* Here a credential is the claim itself. */
static bool vouches(struct bytes credential, const char *claim, struct dconn_error *why_not)
{
	return (credential.size == strlen(claim) &&
		memcmp(credential.data, claim, credential.size) == 0) ||
	       error_set(why_not, "no claim");
}

static bool signal_step(int signal_number, bool succeeded)
{
	kills += signal_number == SIGTERM;
	return true;
}

static int set_up(void **state)
{
	static const struct head_host host = { .vouches = vouches, .signal_step = signal_step };
	static const struct head_plan plan = { &host, "1.0", &layout, .ip = &loopback };

	kills = 0;
	layout = layout_in_blocks(2, 1);
	ip_parse("127.0.0.1", &loopback);
	head = head_start(&plan, &contact, NULL);
	return head ? 0 : -1;
}

static int tear_down(void **state)
{
	head_stop(head);
	layout_free(&layout);
	return 0;
}

/* The credential lasts until the next call. */
static struct auth vouched_auth(dconn_node node)
{
	static struct token claim;
	struct auth auth = auth_create(&contact, loopback, node);

	claim = auth_claim(&auth);
	auth.credential = (struct bytes){ (const uint8_t *)claim.text, strlen(claim.text) };
	return auth;
}

/* Returns the socket if the head gave a secret, and -1 if it closed, perhaps with a refusal. */
static int join(const struct auth *auth, uint8_t secret[DCONN_SECRET_SIZE])
{
	struct writer sealed = { 0 }, frame = { 0 };
	uint8_t answer[WELCOME_SIZE];
	struct reader body = reader_of((struct bytes){ answer + 5, sizeof(answer) - 5 });
	int fd = net_dial(&auth->head);
	ssize_t size;

	assert_int_equal(poll(&(struct pollfd){ fd, POLLOUT, 0 }, 1, PATIENCE_SECONDS * 1000), 1);
	assert_ok(fcntl(fd, F_SETFL, 0));
	word_seal(auth, SIDEBAND_JOIN, (struct bytes){ 0 }, &sealed);
	frame_write(&frame, SIDEBAND_WORD, writer_bytes(&sealed));
	assert_true(write_all(fd, writer_bytes(&frame)));
	writer_free(&sealed);
	writer_free(&frame);
	size = recv(fd, answer, sizeof(answer), MSG_WAITALL);
	if (size <= 0 || answer[4] == SIDEBAND_REFUSED) {
		assert_true(size < WELCOME_SIZE);
		close(fd);
		return -1;
	}
	assert_true(secret_unwrap(secret, &auth->node_key, &body));
	assert_null(memmem(answer, sizeof(answer), secret, DCONN_SECRET_SIZE));
	return fd;
}

static void assert_refused(const struct auth *auth)
{
	uint8_t secret[DCONN_SECRET_SIZE];

	assert_int_equal(join(auth, secret), -1);
}

static void each_node_gets_the_same_secret_once(void **state)
{
	uint8_t secrets[2][DCONN_SECRET_SIZE];
	int fds[2];

	for (dconn_node node = 0; node < 2; node++) {
		struct auth auth = vouched_auth(node);

		fds[node] = join(&auth, secrets[node]);
		assert_true(fds[node] >= 0);
		assert_refused(&auth);
		auth = vouched_auth(node);
		assert_refused(&auth);
	}
	assert_memory_equal(secrets[0], secrets[1], DCONN_SECRET_SIZE);
	close(fds[0]);
	close(fds[1]);
}

static void strangers_get_nothing_and_spoil_nothing(void **state)
{
	struct auth auth = vouched_auth(2), other;
	uint8_t secret[DCONN_SECRET_SIZE];
	int fd;

	assert_refused(&auth); /* no such node */
	auth = vouched_auth(0);
	other = auth_create(&contact, loopback, 0);
	assert_refused(&other); /* the contact alone, as read from a log */
	other.credential = auth.credential;
	assert_refused(&other); /* someone else's credential */
	other = auth;
	other.node = 1;
	assert_refused(&other);
	other = auth;
	other.head_key.bytes[0] ^= 1;
	assert_refused(&other);
	fd = join(&auth, secret);
	assert_true(fd >= 0);
	close(fd);
	assert_int_equal(kills, 0);
}

static bool tell_ending(const struct auth *auth, int status)
{
	struct ending ending = ending_of("", "a test says so");
	struct writer body = { 0 };

	ending_set_abort_status(&ending, status);
	ending_write(&ending, &body);
	return tell_head(auth, SIDEBAND_END, &body);
}

static void first_vouched_ending_counts_and_kills_once(void **state)
{
	struct auth auth = auth_create(&contact, loopback, 0);

	assert_false(tell_ending(&auth, 7));
	auth = vouched_auth(0);
	assert_true(tell_ending(&auth, 42));
	auth = vouched_auth(1);
	assert_true(tell_ending(&auth, 43));
	assert_int_equal(head_stop(head), 42);
	head = NULL;
	assert_int_equal(kills, 1);
}

static void only_an_abort_with_0_is_a_success(void **state)
{
	static const int codes[][2] = {
		{ 0, ENDED_WITH_ZERO }, { 256, 1 }, { -256, 1 }, { -1, 255 }, { 259, 3 }
	};

	for (size_t i = 0; i < COUNT_OF(codes); i++) {
		struct ending ending = ending_of("", "a test says so");

		ending_set_abort_status(&ending, codes[i][0]);
		assert_int_equal(ending.status, codes[i][1]);
	}
}

static void an_abort_with_0_counts_if_the_step_is_over_first(void **state)
{
	const struct auth auth = vouched_auth(0);

	assert_true(tell_ending(&auth, 0));
	assert_int_equal(head_stop(head), ENDED_WITH_ZERO);
	head = NULL;
}

static void contact_survives_its_text_and_no_part_of_it_passes(void **state)
{
	struct token token = contact_text(&contact);
	struct contact parsed;

	assert_true(contact_parse(token.text, &parsed));
	assert_int_equal(parsed.port, contact.port);
	assert_memory_equal(&parsed.head_key, &contact.head_key, sizeof(contact.head_key));
	assert_false(contact_parse(token.text + 1, &parsed));
	assert_false(contact_parse("", &parsed));
	token.text[3] = 'x';
	assert_false(contact_parse(token.text, &parsed));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(each_node_gets_the_same_secret_once),
		TEST(strangers_get_nothing_and_spoil_nothing),
		TEST(first_vouched_ending_counts_and_kills_once),
		TEST(only_an_abort_with_0_is_a_success),
		TEST(an_abort_with_0_counts_if_the_step_is_over_first),
		TEST(contact_survives_its_text_and_no_part_of_it_passes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
