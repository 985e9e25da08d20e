/* A verbs address, and the path to it. */
#include "../../plugins/verbs/device/address.h"
#include "parts.h"

static const struct port port = {
	.number = 1,
	.attributes = { .active_mtu = IBV_MTU_1024, .lid = 1 },
	.gid.gid_type = IBV_GID_TYPE_IB,
	.pkey = FULL_MEMBER | 1,
};

static bool recode(struct bytes input, struct writer *output)
{
	const struct address own = address_of_port(&port);
	uint8_t bytes[ADDRESS_SIZE];
	struct address peer;

	if (!address_decode(&peer, input.data, input.size))
		return false;
	require(peer.reads > 0 && peer.mtu >= IBV_MTU_256 && peer.mtu <= IBV_MTU_4096);
	require(address_text(&peer).text[0] && address_path(&port, &peer).dlid == peer.lid);
	require(address_reaches(&own, &peer, NULL) == address_reaches(&peer, &own, NULL));
	address_encode(&peer, bytes);
	write_raw(output, bytes, sizeof(bytes));
	return true;
}

static void run(struct bytes input)
{
	require_round_trip(recode, input);
}

static void make_seeds(void)
{
	struct address address = address_of_port(&port);
	uint8_t bytes[ADDRESS_SIZE];

	address.reads = 1;
	address_encode(&address, bytes);
	require(address_decode(&address, bytes, sizeof(bytes)));
	sow_bytes((struct bytes){ bytes, sizeof(bytes) });
}

const struct part wireup_verbs = { .run = run, .make_seeds = make_seeds };
