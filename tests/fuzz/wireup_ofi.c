/* An ofi address. The first byte says whether the provider's names are strings. */
#include "../../plugins/ofi/fabric/address.h"

#include <rdma/fi_cm.h>

#include "parts.h"

static const char own_name[] = "fi_sockaddr_in://name";

static int get_name(fid_t endpoint, void *name, size_t *size)
{
	*size = sizeof(own_name);
	memcpy(name, own_name, *size);
	return 0;
}

/* Makes our own address, on a fabric that has only a name. It lasts until the next call. */
static const struct fabric *open_fabric(bool has_strings, struct address *own, struct writer *bytes)
{
	static char provider[] = "provider";
	static struct fi_fabric_attr attributes = { .prov_name = provider };
	static struct fi_info info = { .fabric_attr = &attributes };
	static struct fi_ops_cm operations = { .size = sizeof(operations), .getname = get_name };
	static struct fid_ep endpoint = { .cm = &operations };
	static const struct fabric fabric = { .info = &info, .endpoint = &endpoint };

	info.addr_format = has_strings ? FI_ADDR_STR : FI_SOCKADDR_IN;
	require(address_create(own, &fabric, bytes, NULL));
	return &fabric;
}

static bool accepts(struct bytes input)
{
	struct reader reader = reader_of(input);
	const bool has_strings = read_u8(&reader) != 0;
	struct dconn_error error = { "" };
	struct writer own_bytes = { 0 };
	struct address own, peer;
	const struct fabric *fabric = open_fabric(has_strings, &own, &own_bytes);

	writer_free(&own_bytes);
	if (!address_read(&peer, reader.rest, &own, fabric, &error)) {
		require(error.text[0]);
		return false;
	}
	/* libfabric reads a name of the size that it expects, or up to a zero. */
	require(has_strings || peer.name_size == own.name_size);
	require(peer.name_size > 0 && peer.name_size < sizeof(peer.name));
	require(!peer.name[peer.name_size]);
	require(memcmp(peer.name, input.data + input.size - peer.name_size, peer.name_size) == 0);
	return true;
}

static void run(struct bytes input)
{
	accepts(input);
}

static void make_seeds(void)
{
	for (uint8_t has_strings = 0; has_strings <= 1; has_strings++) {
		struct writer seed = { 0 };
		struct address own;

		write_u8(&seed, has_strings);
		open_fabric(has_strings, &own, &seed);
		require(accepts(writer_bytes(&seed)));
		sow(&seed);
	}
}

const struct part wireup_ofi = { .run = run, .make_seeds = make_seeds };
