#include "address.h"

#include <sodium.h>

#include <rdma/fi_cm.h>

#include "util/text.h"

bool address_create(struct address *own, const struct fabric *fabric, struct writer *writer,
		    struct dconn_error *error)
{
	randombytes_buf(&own->id, sizeof(own->id));
	own->name_size = sizeof(own->name);
	const int result = fi_getname(&fabric->endpoint->fid, own->name, &own->name_size);

	if (result)
		return error_set(error, "libfabric gives no address: %s",
				 libfabric.strerror(-result));
	write_u64(writer, own->id);
	write_text(writer, fabric->info->fabric_attr->prov_name);
	write_u32(writer, fabric->info->addr_format);
	write_bytes(writer, (struct bytes){ own->name, own->name_size });
	return writer_bytes(writer).data || error_set(error, "out of memory");
}

bool address_read(struct address *address, struct bytes bytes, const struct address *own,
		  const struct fabric *fabric, struct dconn_error *error)
{
	const struct fi_info *info = fabric->info;
	struct reader reader = reader_of(bytes);
	const uint64_t id = read_u64(&reader);
	const char *provider = read_text(&reader);
	const uint32_t format = read_u32(&reader);
	const struct bytes name = read_bytes(&reader);

	/* A name may be a string, so there must be room for a terminating zero. */
	if (!reader_done(&reader) || !name.size || name.size >= sizeof(address->name))
		return error_set(error, "link: the peer's address is malformed");
	if (strcmp(provider, info->fabric_attr->prov_name) != 0)
		return error_set(error, "link: one node has the provider %s, and the other %.64s",
				 info->fabric_attr->prov_name, provider);
	if (format != info->addr_format || (format != FI_ADDR_STR && name.size != own->name_size))
		return error_set(error, "link: the two nodes have addresses of different kinds");
	*address = (struct address){ .id = id, .name_size = name.size };
	memcpy(address->name, name.data, name.size);
	return true;
}
