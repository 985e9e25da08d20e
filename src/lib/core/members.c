#include "lib/core/members.h"

#include <sodium.h>

dconn_status members_find_self(const struct dconn *dc, const dconn_node *members, uint32_t count,
			       uint32_t *index)
{
	*index = count;
	if (count && !members)
		return DCONN_EINVAL;
	for (uint32_t i = 0; i < count; i++) {
		if (members[i] >= dc->options.nodes)
			return DCONN_EINVAL;
		if (i && members[i] <= members[i - 1])
			return members[i] == members[i - 1] ? DCONN_EDUPLICATE : DCONN_EUNSORTED;
		if (members[i] == dc->options.self)
			*index = i;
	}
	return *index < count ? DCONN_OK : DCONN_ENOTMEMBER;
}

void members_digest(struct bytes name, const dconn_node *members, uint32_t count, uint8_t *digest,
		    size_t size)
{
	crypto_generichash_state state;
	uint8_t number[sizeof(uint32_t)];

	crypto_generichash_init(&state, NULL, 0, size);
	store_u32(number, count);
	crypto_generichash_update(&state, number, sizeof(number));
	for (uint32_t i = 0; i < count; i++) {
		store_u32(number, members[i]);
		crypto_generichash_update(&state, number, sizeof(number));
	}
	crypto_generichash_update(&state, name.data, name.size);
	crypto_generichash_final(&state, digest, size);
}
