#include "cmd/status/ask.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cmd/status/delivery.h"
#include "config/limits.h"
#include "rpc/topics.h"
#include "status/gather.h"
#include "util/clock.h"
#include "util/must.h"
#include "util/process.h"
#include "util/text.h"

#define POLL_MS 10

/*
 * Where an invitation goes, in percent along the step's nodes. Any of them may be dead, or may have
 * finished. Each try waits until the earlier have failed, or have had time to work.
 */
static const uint32_t tries[] = { 0, 99, 50, 25, EVERY_NODE };

struct asking {
	const struct step *step;
	struct step_answer *answer;
	struct invitee invitee;
	struct invitation invitation;
	struct rpc rpc;
	bool has_joined, is_over;

	pid_t senders[COUNT_OF(tries)]; /* 0 once it has been reaped */
	unsigned sent, results[NOT_DELIVERED + 1];
	uint64_t sent_ms;
};

static struct {
	struct event_base *events;
	struct inviter inviter;
	uint32_t wants;
	uint64_t deadline_ms;
} asker;

static void on_reply(void *context, enum rpc_status status, struct reader *body)
{
	struct asking *asking = context;
	struct step_answer *answer = asking->answer;

	asking->is_over = true;
	answer->status = status == RPC_OK ? json_loads(read_text(body), 0, NULL) : NULL;
	if (status == RPC_TIMED_OUT)
		error_set(&answer->why_not,
			  "has not answered in time. Is its launcher overloaded?");
	else if (!answer->status)
		error_set(&answer->why_not, "has ended, or cannot give its status");
}

static enum rpc_status route(struct rpc *rpc, const struct rpc_message *message)
{
	return session_send(&CONTAINER_OF(rpc, struct asking, rpc)->invitee.session, message);
}

static void on_message(struct session *session, struct rpc_message *message)
{
	if (message->kind == RPC_REPLY)
		rpc_on_reply(&CONTAINER_OF(session, struct asking, invitee.session)->rpc, message);
}

/* After an error the head dials again. */
static void on_broken(struct session *session, int error)
{
	if (!error)
		rpc_cancel_all(&CONTAINER_OF(session, struct asking, invitee.session)->rpc,
			       EVERY_AGENT, RPC_UNREACHABLE);
}

static void on_joined(struct inviter *inviter, struct invitee *invitee, const struct hello *hello)
{
	struct asking *asking = CONTAINER_OF(invitee, struct asking, invitee);
	const uint32_t left_ms = clock_ms_until(asker.deadline_ms);
	struct writer body = { 0 };

	if (asking->has_joined)
		return;
	asking->has_joined = true;
	asking->is_over = !release_is_compatible(&hello->release);
	if (asking->is_over) {
		error_set(&asking->answer->why_not,
			  "has " RELEASE_FORMAT ". Ask it with that release.",
			  RELEASE_WORDS(&hello->release));
		return;
	}
	status_question_write(
		(struct status_question){ asker.wants,
					  left_ms - MIN(left_ms, LIMIT_HEAD_REPLY_MS) },
		&body);
	rpc_call(&asking->rpc, OWN_HEAD, TOPIC_STATUS, &body, left_ms, on_reply, asking);
}

static void send_invitation(struct asking *asking)
{
	const pid_t child = fork();

	if (child == 0) {
		const int nowhere = open("/dev/null", O_WRONLY);

		prctl(PR_SET_PDEATHSIG, SIGKILL);
		dup2(nowhere, STDOUT_FILENO);
		dup2(nowhere, STDERR_FILENO);
		closefrom(STDERR_FILENO + 1);
		_exit((int)deliver(asking->step, tries[asking->sent], asking->invitation));
	}
	asking->results[NOT_DELIVERED] += child < 0;
	asking->senders[asking->sent++] = MAX(child, 0);
	asking->sent_ms = clock_ms();
}

/* Returns how many still run. */
static unsigned reap_senders(struct asking *asking)
{
	unsigned running = 0;
	int status;

	for (unsigned i = 0; i < asking->sent; i++) {
		if (asking->senders[i] && waitpid(asking->senders[i], &status, WNOHANG) > 0) {
			asking->results[MIN(exit_code_of(status), NOT_DELIVERED)]++;
			asking->senders[i] = 0;
		}
		running += asking->senders[i] != 0;
	}
	return running;
}

static void give_up(struct asking *asking)
{
	struct step_answer *answer = asking->answer;

	asking->is_over = true;
	if (asking->results[DELIVERED] && asking->step->socket) {
		error_set(&answer->why_not, "does not answer. Is dconn run stopped?");
	} else if (asking->results[DELIVERED]) {
		error_set(&answer->why_not,
			  "does not answer, though its nodes do. Is its srun stopped, or kept by a "
			  "firewall from reaching port %u of this host?",
			  asker.inviter.contact.port);
	} else if (asking->results[NOBODY_LISTENS] == asking->sent) {
		answer->is_foreign = true;
		error_set(&answer->why_not, "does not use dconn, or is just starting or ending");
	} else {
		error_set(&answer->why_not,
			  "cannot be reached through the slurmd of any of its nodes");
	}
}

/* All nodes get it only if none has taken it, since each would then dial a launcher that is
 * stopped. */
static void advance(struct asking *asking)
{
	const unsigned running = reap_senders(asking);
	const unsigned most =
		asking->step->socket ? 1 : COUNT_OF(tries) - !!asking->results[DELIVERED];
	const bool have_all_failed = !running && !asking->results[DELIVERED];

	if (asking->has_joined)
		return;
	if (clock_ms() >= asker.deadline_ms || (have_all_failed && asking->sent >= most))
		give_up(asking);
	else if (asking->sent < most &&
		 (have_all_failed || clock_ms() >= asking->sent_ms + LIMIT_INVITE_MS))
		send_invitation(asking);
}

static void begin(struct asking *asking)
{
	asking->invitee.session = (struct session){ on_message, .on_broken = on_broken };
	asking->invitation = inviter_invite(&asker.inviter, &asking->invitee);
	rpc_init(&asking->rpc, asker.events, ROOT_HEAD, route);
}

static void end(struct asking *asking)
{
	for (unsigned i = 0; i < asking->sent; i++)
		if (asking->senders[i] && kill(asking->senders[i], SIGKILL) == 0)
			waitpid(asking->senders[i], NULL, 0);
	invitee_close(&asking->invitee);
}

static void await_answers(struct asking *askings, size_t count)
{
	const struct timeval pause = timeval_of_ms(POLL_MS);

	for (bool is_over = false; !is_over;) {
		is_over = true;
		for (size_t i = 0; i < count; i++) {
			if (!askings[i].is_over)
				advance(&askings[i]);
			is_over &= askings[i].is_over;
		}
		event_base_loopexit(asker.events, &pause);
		event_base_dispatch(asker.events);
	}
}

/* Only Slurm's steps need a port that other hosts can reach. */
static bool open_port(const struct steps *steps, struct dconn_error *error)
{
	static struct in6_addr loopback;
	struct port_range ports = { 0 };
	bool needs_slurm = false;

	for (size_t i = 0; i < steps->count; i++)
		needs_slurm |= !steps->all[i].socket;
	ip_parse("127.0.0.1", &loopback);
	asker.inviter.on_joined = on_joined;
	return (!needs_slurm || delivery_load_slurm(asker.deadline_ms, &ports, error)) &&
	       inviter_open(&asker.inviter, asker.events, &tcp_transport,
			    needs_slurm ? NULL : &loopback, ports, error);
}

static void ask_all(const struct steps *steps, struct step_answer *answers)
{
	struct asking *askings = must(calloc(steps->count, sizeof(*askings)));

	for (size_t i = 0; i < steps->count; i++) {
		askings[i] = (struct asking){ &steps->all[i], .answer = &answers[i] };
		begin(&askings[i]);
	}
	await_answers(askings, steps->count);
	for (size_t i = 0; i < steps->count; i++)
		end(&askings[i]);
	free(askings);
}

bool ask_steps(const struct steps *steps, uint32_t wants, uint64_t deadline_ms,
	       struct step_answer *answers, struct dconn_error *error)
{
	const sighandler_t on_broken_pipe = signal(SIGPIPE, SIG_IGN);
	bool is_open;

	allow_all_descriptors();
	asker.events = must(event_base_new());
	asker.wants = wants;
	asker.deadline_ms = deadline_ms;
	is_open = open_port(steps, error);
	if (is_open)
		ask_all(steps, answers);
	inviter_close(&asker.inviter);
	event_base_free(asker.events);
	signal(SIGPIPE, on_broken_pipe);
	return is_open;
}
