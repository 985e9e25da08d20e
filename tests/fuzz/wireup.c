/* The fuzzer of wire-up: notices, greetings and the relay, and the addresses that they carry. */
#include "lib/wireup/wireup.h"
#include "../../plugins/tcp/address.h"
#include "parts.h"
#include "rig/rig.h"

#define BOTH_ROUTES 3

/* A star with no link yet, whose peer in the seeds is the other of nodes 0 and 1. */

static void run_rig(struct bytes input)
{
	struct reader reader = reader_of(input);
	const uint8_t flags = read_u8(&reader) % RIG_FLAGS;

	rig_play(flags, NO_BYTES, reader.rest);
}

static void send_both_ways(void)
{
	ACT(0, 1, CALL_SEND, 'a');
	ACT(1, 0, CALL_SEND, 'b');
}

static void sow_reconnects(uint8_t flags)
{
	scene_begin(flags, false);
	send_both_ways();
	scene_step(0, DROP, 1, BYTES(true));
	scene_settle();
	send_both_ways();
	ACT(1, 0, CALL_DISCONNECT);
	ACT(0, 1, CALL_GONE);
	ACT(1, 0, CALL_SEND, 'c');
	scene_sow(NO_BYTES, 2);
}

static void sow_crossing(uint8_t flags)
{
	scene_begin(flags, false);
	scene_step(0, CALL, 1, BYTES(CALL_SEND, 'a'));
	scene_step(1, CALL, 0, BYTES(CALL_SEND, 'b'));
	scene_sow(NO_BYTES, 1);
}

static void sow_refusals(uint8_t flags, uint8_t by_0, uint8_t by_1, unsigned successes)
{
	scene_begin(flags, false);
	scene_step(0, REFUSE, 0, BYTES(by_0));
	scene_step(1, REFUSE, 0, BYTES(by_1));
	send_both_ways();
	scene_sow(NO_BYTES, successes);
}

/* Time passes for the star while its message is on the way, so it asks by the sideband. */
static void sow_silence(uint8_t flags)
{
	const dconn_node star = flags & STAR_IS_ONE;

	scene_begin(flags, false);
	send_both_ways();
	scene_step(star, CALL, 1 - star, BYTES(CALL_SEND, 'c'));
	scene_step(star, TIME, 4, BYTES(100));
	scene_sow(NO_BYTES, 1);
}

/* The star's messages vanish. A flush turns to the relay, and resets use up one route after
 * another. */
static void sow_black_hole(uint8_t flags)
{
	const dconn_node star = flags & STAR_IS_ONE;
	const bool has_relay = flags & FALLBACK;

	scene_begin(flags, false);
	ACT(1 - star, star, CALL_SEND, 'a');
	ACT(1 - star, 0, CALL_FLUSH);
	scene_lose_messages_of_star();
	ACT(star, 1 - star, CALL_SEND, 'b');
	ACT(star, 0, CALL_FLUSH);
	scene_wait(1, 700);
	for (unsigned i = 0; !has_relay && i <= WIREUP_MAX_RESTARTS + WIREUP_RESTARTS_PER_ROUTE + 1;
	     i++) {
		scene_step(star, DROP, 1 - star, BYTES(true));
		scene_settle();
	}
	ACT(1 - star, star, CALL_SEND, 'c');
	scene_sow(NO_BYTES, has_relay ? 3 : 1);
}

static void sow_scenes(void)
{
	for (uint8_t flags = 0; flags <= (uint8_t)(STAR_IS_ONE | ONE_SIDED_FIRST); flags++) {
		sow_reconnects(flags);
		sow_crossing(flags);
		sow_silence(flags);
		sow_black_hole(flags);
		sow_black_hole(flags | FALLBACK);
		sow_refusals(flags | FALLBACK, 0, 1, 1);
		sow_refusals(flags | FALLBACK, BOTH_ROUTES, BOTH_ROUTES, 1);
		sow_refusals(flags, BOTH_ROUTES, BOTH_ROUTES, 0);
	}
}

/* A tcp address. Nothing is dialled. */

static const struct tcp_address own = { 1, 2, .ips = { IN6ADDR_LOOPBACK_INIT, IN6ADDR_ANY_INIT } };

static bool recode_tcp_address(struct bytes input, struct writer *output)
{
	struct tcp_address address;

	if (!tcp_address_read(&address, input.data, input.size, &own))
		return false;
	require(address.count > 0 && address.count <= TCP_MAX_IPS);
	for (unsigned i = 0; i < address.count; i++) {
		const struct endpoint_text text = ip_text(&address.ips[i]);
		struct in6_addr ip;

		require(memmem(input.data, input.size, &address.ips[i], sizeof(ip)));
		require(ip_parse(text.text, &ip) && IN6_ARE_ADDR_EQUAL(&ip, &address.ips[i]));
	}
	write_raw(output, &address, tcp_address_size(&address));
	return true;
}

static void run_tcp_address(struct bytes input)
{
	require_round_trip(recode_tcp_address, input);
}

static void sow_tcp_addresses(void)
{
	struct tcp_address full = { .port = 1, .count = TCP_MAX_IPS };

	for (uint8_t i = 0; i < TCP_MAX_IPS; i++)
		full.ips[i].s6_addr[0] = i;
	sow_bytes((struct bytes){ (const uint8_t *)&own, tcp_address_size(&own) });
	sow_bytes((struct bytes){ (const uint8_t *)&full, tcp_address_size(&full) });
}

const char fuzzer_name[] = "wireup";
const struct part *const fuzzer_parts[MOST_PARTS] = {
	[0] = &(const struct part){ .run = run_rig, .make_seeds = sow_scenes },
	[1] = &(const struct part){ .run = run_tcp_address, .make_seeds = sow_tcp_addresses },
#ifdef WITH_VERBS
	[2] = &wireup_verbs,
#endif
#ifdef WITH_OFI
	[3] = &wireup_ofi,
#endif
};
