/* The seeds of the head's fuzzer, for four nodes. Most begin with all ranks active. */
#include <signal.h>
#include <sodium.h>
#include <sys/wait.h>

#include "common/layouts.h"
#include "common/world.h"
#include "config/limits.h"
#include "errmgr/fact.h"
#include "job/spawn_request.h"
#include "job/step_info.h"
#include "rpc/handover.h"
#include "rpc/name_call.h"
#include "rpc/timings.h"
#include "rpc/topics.h"
#include "rpc_head.h"
#include "status/gather.h"
#include "util/text.h"

#define SEED_NODES 4

static struct writer story;
static struct played played; /* by the last story */

/* Frees the body. */
static void add_message(uint8_t subject, struct rpc_message message, struct writer *body)
{
	struct writer bytes = { 0 };

	message.body = writer_bytes(body);
	rpc_message_write(&message, &bytes);
	script_add_written(&story, SAY, subject, &bytes);
	writer_free(body);
}

static void add_notification(uint8_t subject, struct rpc_address to, const char *topic,
			     struct writer *body)
{
	add_message(subject, (struct rpc_message){ .to = to, .topic = topic }, body);
}

static void add_request(uint8_t node, const char *topic, struct writer *body)
{
	add_message(node,
		    (struct rpc_message){ RPC_REQUEST, ROOT_HEAD, .from.id = 1, .topic = topic },
		    body);
}

static void add_fact(uint8_t subject, const struct fact *fact)
{
	struct writer body = { 0 };

	fact_write(fact, &body);
	add_notification(subject, OWN_HEAD, TOPIC_FACT, &body);
}

#define ADD_FACT(subject, ...) add_fact(subject, &(struct fact){ __VA_ARGS__ })

static void begin(uint8_t joined)
{
	for (uint8_t node = 0; node < joined; node++) {
		ADD_FACT(node, .kind = FACT_READY);
		ADD_FACT(node, FACT_PROGRESS,
			 .progress = { RANKS_PER_NODE, .active = RANKS_PER_NODE });
	}
}

/* The story is played first, to see that it gets as far as it is meant to. */
static void end(uint8_t shape, int status)
{
	struct writer seed = { 0 };
	struct bytes script;

	shape |= SEED_NODES - 1;
	script_add(&story, WAIT, 0, BYTES(110));
	script = writer_bytes(&story);
	world_enter();
	played = rpc_head_play(shape, script);
	require(played.status == status);
	world_leave();
	write_u8(&seed, shape);
	write_raw(&seed, script.data, script.size);
	sow(&seed);
	writer_free(&story);
}

static void add_sideband(dconn_node to, const char *text)
{
	struct writer body = { 0 };

	write_text(&body, text);
	add_notification(0, OWN_AGENT(to), TOPIC_SIDEBAND, &body);
}

static void add_fence(uint8_t node)
{
	ADD_FACT(node, FACT_WAIT,
		 .ranks = { &(struct rank_run){ 0, SEED_NODES * RANKS_PER_NODE }, 1 });
}

static void add_exit(uint32_t rank, enum rank_phase phase, int status)
{
	ADD_FACT(MONITOR | rank % SEED_NODES, FACT_EXIT, .exit = { rank, phase, .status = status });
}

static void sow_healthy_step(void)
{
	struct writer body = { 0 };

	begin(SEED_NODES - 1);
	add_sideband(1, "for one that has joined");
	add_sideband(3, "for one that is late");
	add_fence(0);
	script_add(&story, WAIT, 0, BYTES(110));
	write_text(&body, "a warning");
	write_text(&body, "its text");
	add_notification(3, OWN_HEAD, TOPIC_WARNING, &body);
	ADD_FACT(1, FACT_FENCES_DONE, .wait.generation = 1);
	script_add(&story, CLOSE, 0, NO_BYTES); /* the session resumes */
	ADD_FACT(0, .kind = FACT_WAIT_OVER);
	ADD_FACT(0, FACT_WAIT, .wait.kind = WAIT_GET, .ranks = { &(struct rank_run){ 1, 2 }, 1 });
	ADD_FACT(1, FACT_PROGRESS, .progress = { RANKS_PER_NODE, 0, RANKS_PER_NODE, PROTOCOL_PMI });
	timings_write(&(struct timings){ "auto", "tcp", "ucx", 1, .at_us = { 1, 2, 3, 4 } }, &body);
	add_notification(1, OWN_HEAD, TOPIC_TIMINGS, &body);
	script_add(&story, CLOSE, 1, NO_BYTES);
	add_exit(1, RANK_FINALIZED, 0);
	add_exit(1 + SEED_NODES, RANK_FINALIZED, 0);
	add_sideband(1, "for one that has left");
	end(SHAPE_REPORT, 0);
}

static void sow_failures(void)
{
	const struct ending ending = ending_of("Advice.", "a cause");

	begin(SEED_NODES);
	add_fence(0);
	add_exit(1, RANK_ACTIVE, W_EXITCODE(3, 0));
	end(SHAPE_KILL_FAILS, 3);
	require(played.kills == 2);

	begin(SEED_NODES);
	add_fence(0);
	ADD_FACT(0, FACT_UNREACHABLE, .subject = 1, .why = "refused");
	end(0, 1);

	ADD_FACT(0, FACT_FAULT, .ending = &ending);
	end(0, 1);
	ADD_FACT(MONITOR, FACT_FAULT, .ending = &ending);
	end(0, 1);
}

static void add_silence(dconn_node silent)
{
	ADD_FACT(0, FACT_SILENCE, .subject = silent, .silent_ms = 1000, .limit_ms = 1000);
	script_add(&story, WAIT, 0, BYTES(6));
}

/* Node 2 answers the ping, and node 3 is lost. The agents' leader decides that, or the head does.
 */
static void sow_lost_node(uint8_t shape, bool by_leader)
{
	const struct ending ending = ending_of("Advice.", "a cause");
	struct writer empty = { 0 };

	begin(SEED_NODES);
	add_fence(0);
	add_silence(2);
	add_notification(2, OWN_HEAD, TOPIC_PING, &empty);
	add_silence(3);
	if (by_leader)
		ADD_FACT(0, FACT_LOSS, .subject = 3, .is_node = true, .ending = &ending);
	else
		add_silence(3);
	end(shape, !(shape & SHAPE_GOES_ON));
	require(played.lost[0][ROLE_AGENT][true] == (shape & SHAPE_GOES_ON ? 1U << 3 : 0));
}

/* The last node joins after the decision. */
static void sow_lost_rank(void)
{
	begin(SEED_NODES - 1);
	add_exit(1, RANK_ACTIVE, W_EXITCODE(0, SIGSEGV));
	script_add(&story, WAIT, 0, BYTES(30));
	add_fence(SEED_NODES - 1);
	end(SHAPE_GOES_ON, 0);
	require(played.lost[SEED_NODES - 1][ROLE_AGENT][false] == 1U << 1);
}

/* The bytes inside a hello are had by opening one. */
static void sow_raw_bytes(void)
{
	struct writer sealed = { 0 }, frame = { 0 }, message = { 0 };
	uint8_t plain[MAX_HELLO];
	struct key public_key, secret_key;
	struct hello hello;
	struct auth auth;

	crypto_box_keypair(public_key.bytes, secret_key.bytes);
	auth = rpc_head_auth(0, public_key);
	hello_seal(&auth, ROLE_AGENT, 1, &sealed);
	require(hello_open(&hello, &public_key, &secret_key, writer_bytes(&sealed), plain));
	script_add(&story, SEAL, 0,
		   (struct bytes){ plain, writer_bytes(&sealed).size - crypto_box_SEALBYTES });
	write_u64(&message, 0);
	tcp_frame_write(&frame, RPC_FRAME_ACK, writer_bytes(&message));
	write_u64(&message, 0);
	rpc_message_write(&(struct rpc_message){ .to = OWN_HEAD, .topic = TOPIC_PING }, &message);
	tcp_frame_write(&frame, RPC_FRAME_MESSAGE, writer_bytes(&message));
	script_add_written(&story, WRITE, 0, &frame);
	tcp_frame_write(&frame, RPC_FRAME_HELLO, writer_bytes(&sealed));
	script_add_written(&story, WRITE, 1, &frame);
	writer_free(&message);
	writer_free(&sealed);
	end(0, 0);
	require(played.welcomed == 1);
}

/* Of two requests that the head passes on, one is answered and one is cancelled. */
static void sow_forwarding(void)
{
	struct writer empty = { 0 };

	begin(SEED_NODES);
	for (uint32_t id = 1; id <= 2; id++)
		add_message(0,
			    (struct rpc_message){ RPC_REQUEST, OWN_AGENT(1), .from.id = id,
						  .topic = TOPIC_DMODEX },
			    &empty);
	add_message(1, (struct rpc_message){ RPC_REPLY, OWN_AGENT(0), .from.id = 1, .topic = "" },
		    &empty);
	add_message(0,
		    (struct rpc_message){ RPC_CANCEL, OWN_AGENT(1), .from.id = 2,
					  .topic = TOPIC_DMODEX },
		    &empty);
	add_notification(0, EVERY_AGENT, TOPIC_NOTIFY, &empty);
	end(0, 0);
	require(played.replies == 2);
}

/* Every lookup waits, and the last one runs into its limit. */
static void sow_names(void)
{
	static const enum name_verb verbs[] = { NAME_LOOKUP, NAME_PUBLISH,     NAME_UNPUBLISH,
						NAME_LOOKUP, NAME_CALLER_GONE, NAME_LOOKUP };
	struct writer items = { 0 }, request = { 0 };

	begin(SEED_NODES);
	name_item_write((struct name_item){ "key", BYTES(1, 2) }, &items);
	for (size_t i = 0; i < COUNT_OF(verbs); i++) {
		name_call_write(&(struct name_call){ verbs[i],
						     { 0, "nspace", 0, "host" },
						     NAME_RANGE_JOB,
						     NAME_WITH_PROCESS,
						     1,
						     1000,
						     writer_bytes(&items) },
				&request);
		add_request(0, TOPIC_PUBLISH, &request);
	}
	writer_free(&items);
	end(0, 0);
}

static void add_handover(enum handover_step step, struct writer *piece)
{
	struct writer request = { 0 };

	write_u8(&request, (uint8_t)step);
	write_u8(&request, true);
	write_moved(&request, piece);
	add_request(MONITOR | 1, TOPIC_HANDOVER, &request);
}

/* Node 1 leaves a message and a rank's data, for which node 0 asks in between. */
static void sow_handover(void)
{
	struct writer piece = { 0 }, message = { 0 };

	begin(SEED_NODES);
	rpc_message_write(&(struct rpc_message){ .to = OWN_HEAD, .topic = TOPIC_PING }, &message);
	write_u64(&piece, 0);
	write_bytes(&piece, writer_bytes(&message));
	writer_free(&message);
	add_handover(HANDOVER_MESSAGES, &piece);
	add_handover(HANDOVER_OFFER, &piece);
	write_u32(&piece, 1);
	write_u32(&piece, 1);
	write_u32(&piece, 1000);
	add_request(0, TOPIC_LEFT_DATA, &piece);
	write_u32(&piece, 1);
	write_u32(&piece, 1);
	write_text(&piece, "record");
	add_handover(HANDOVER_DATA, &piece);
	end(0, 0);
}

static void sow_services(void)
{
	struct writer request = { 0 };

	begin(SEED_NODES);
	write_text(&request, "rank 0");
	write_u8(&request, 1);
	write_text(&request, "two\nlines");
	add_request(0, TOPIC_CLIENT_LOG, &request);
	write_u32(&request, SIGUSR1);
	write_u32(&request, 1);
	add_request(1, TOPIC_SIGNAL, &request);
	write_u32(&request, RPC_ALL);
	add_request(1, TOPIC_DRAIN, &request);
	write_text(&request, "");
	add_request(2, TOPIC_PROCTABLE, &request);
	add_request(2, TOPIC_NAMESPACES, &request);
	status_question_write((struct status_question){ WANT_STATES | WANT_STACKS, 1000 },
			      &request);
	add_request(1, TOPIC_STATUS, &request);
	script_add(&story, CLOSE, 3, NO_BYTES);
	end(0, 0);
}

static void add_arrival(uint8_t node, unsigned timeout_ms, struct rank_run ranks)
{
	struct writer request = { 0 };

	write_u32(&request, timeout_ms);
	write_u64(&request, node);
	write_u32(&request, RPC_OK);
	write_text(&request, PURPOSE_CONNECT);
	write_u32(&request, RPC_ROOT);
	rank_set_write(&(struct rank_set){ &ranks, 1 }, &request);
	add_request(node, TOPIC_BARRIER, &request);
}

/* The spawn is refused, but starts the job table. One barrier ends, one is late, one is left open.
 */
static void sow_family(void)
{
	const char *argv[] = { "a", "b", NULL }, *env[] = { "A=1", NULL };
	struct spawn_app app = { 2, "a", "/", argv, env, "n1:2,n2" };
	struct layout layout = layout_finished(SEED_NODES, SEED_NODES * RANKS_PER_NODE);
	struct writer request = { 0 }, info = { 0 };

	begin(SEED_NODES);
	step_info_write("slurm.17.0", "17.0", &layout, &info);
	write_u32(&request, 0);
	write_bytes(&request, writer_bytes(&info));
	spawn_request_write(&(struct spawn_request){ "slurm.17.0", 0, 1, .apps = &app }, &request);
	add_request(0, TOPIC_SPAWN, &request);
	add_arrival(0, 0, (struct rank_run){ 0, 2 });
	add_arrival(1, 0, (struct rank_run){ 0, 2 });
	add_arrival(2, LIMIT_TICK_MS, (struct rank_run){ 2, 4 });
	add_arrival(3, 0, (struct rank_run){ 0, 4 });
	end(0, 0);
	writer_free(&info);
	layout_free(&layout);
}

/* What only a spawned step has reason to say. Each request is answered all the same. */
static void sow_child_topics(void)
{
	static const char *const requests[] = { TOPIC_GET_SPAWN, TOPIC_READY };
	static const char *const notifications[] = { TOPIC_RANKS_ENDED, TOPIC_STEP_ENDING,
						     TOPIC_STEP_OVER };
	struct writer body = { 0 };

	for (size_t i = 0; i < COUNT_OF(requests); i++)
		add_request(0, requests[i], &body);
	for (size_t i = 0; i < COUNT_OF(notifications); i++) {
		write_u32(&body, 1);
		add_notification(0, ROOT_HEAD, notifications[i], &body);
	}
	end(0, 0);
	require(played.replies == COUNT_OF(requests));
}

static void add_job_arrival(uint8_t subject)
{
	static const char *const nspaces[] = { "slurm.pmix.17.0", "slurm.pmix.17.1" };
	struct writer request = { 0 };

	write_u32(&request, 60000);
	write_u32(&request, 0);
	write_u64(&request, subject);
	write_u32(&request, RPC_OK);
	write_text(&request, PURPOSE_CONNECT);
	for (size_t i = 0; i < COUNT_OF(nspaces); i++) {
		write_text(&request, nspaces[i]);
		write_u8(&request, STEP_IS_NEW);
		rank_set_write(&(struct rank_set){ &(struct rank_run){ 0, 1 }, 1 }, &request);
	}
	add_request(subject, TOPIC_JOB_BARRIER, &request);
}

/* To the head's request of that number. */
static void add_description(uint8_t subject, uint32_t id, const char *nspace)
{
	struct layout layout = layout_finished(SEED_NODES, SEED_NODES * RANKS_PER_NODE);
	struct writer info = { 0 }, reply = { 0 };

	step_info_write(nspace, "17.0", &layout, &info);
	if (subject == OUTSIDER) {
		write_u32(&reply, RPC_ROOT);
		write_bytes(&reply, writer_bytes(&info));
	}
	add_message(subject,
		    (struct rpc_message){ RPC_REPLY, ROOT_HEAD, .from.id = id, .topic = "" },
		    subject == OUTSIDER ? &reply : &info);
	writer_free(&info);
	layout_free(&layout);
}

/* Another family invites the head, joins a connect, asks for our step, shares a name, and ends. */
static void sow_outsider(void)
{
	struct invitation invitation = played.invitation;
	struct writer body = { 0 }, items = { 0 };

	begin(SEED_NODES);
	text_format(invitation.family, sizeof(invitation.family), "slurm.pmix.17.1");
	invitation_write(&invitation, &body);
	add_notification(MONITOR, OWN_HEAD, TOPIC_INVITATION, &body);
	add_job_arrival(0);
	add_description(0, 1, "slurm.pmix.17.0");
	add_description(OUTSIDER, 2, "slurm.pmix.17.1");
	add_job_arrival(OUTSIDER);
	write_text(&body, "slurm.pmix.17.0");
	write_u32(&body, 60000);
	add_request(OUTSIDER, TOPIC_FIND_STEP, &body);
	name_item_write((struct name_item){ "1.0:2:connect", BYTES(1, 2) }, &items);
	for (uint32_t news = 0; news < 4; news++) { /* subscribe, added, dropped and read */
		write_u32(&body, news);
		write_u64(&body, 1);
		if (news == 1) {
			write_u32(&body, RPC_ROOT);
			name_call_write(&(struct name_call){ NAME_PUBLISH,
							     { 0, "nspace", 0, "host" },
							     NAME_RANGE_JOB,
							     .items = writer_bytes(&items) },
					&body);
		} else {
			write_text(&body, "1.0:2:connect");
		}
		add_notification(OUTSIDER, ROOT_HEAD, TOPIC_SHARE_NAMES, &body);
	}
	writer_free(&items);
	add_notification(OUTSIDER, ROOT_HEAD, TOPIC_STEP_GONE, &body);
	end(0, 0);
	require(played.replies == 1 && played.outsider_messages >= 3);
}

void rpc_head_make_seeds(void)
{
	sow_names();
	sow_services();
	sow_handover();
	sow_family();
	sow_healthy_step();
	sow_failures();
	sow_lost_node(0, true);
	sow_lost_node(SHAPE_GOES_ON, true);
	sow_lost_node(SHAPE_GOES_ON, false);
	sow_lost_rank();
	sow_raw_bytes();
	sow_forwarding();
	sow_child_topics();
	sow_outsider();
}
