#include "voucher.h"

#include <unistd.h>

#include "compat.h"

bool voucher_create(const char *claim, struct writer *voucher)
{
	void *credential =
		auth_g_create(AUTH_DEFAULT_INDEX, slurm_conf.authinfo, (uid_t)SLURM_AUTH_UID_ANY,
			      (char *)claim, (int)strlen(claim));
	buf_t *packed;

	if (!credential)
		return false;
	packed = init_buf(0);
	write_u32(voucher, SLURM_PROTOCOL_VERSION);
	voucher->failed |= auth_g_pack(credential, packed, SLURM_PROTOCOL_VERSION) != SLURM_SUCCESS;
	write_raw(voucher, get_buf_data(packed), get_buf_offset(packed));
	free_buf(packed);
	auth_g_destroy(credential);
	return !voucher->failed;
}

static bool is_for(void *credential, const char *claim)
{
	uid_t maker = auth_g_get_uid(credential);
	char *payload = NULL;
	uint32_t size = 0;
	bool holds = (maker == 0 || maker == slurm_conf.slurmd_user_id || maker == getuid()) &&
		     auth_g_get_data(credential, &payload, &size) == SLURM_SUCCESS &&
		     size == strlen(claim) && memcmp(payload, claim, size) == 0;

	xfree(payload);
	return holds;
}

bool voucher_check(struct bytes voucher, const char *claim)
{
	struct reader reader = reader_of(voucher);
	uint16_t version = (uint16_t)read_u32(&reader);
	void *credential;
	buf_t *packed;
	bool holds;

	if (reader.failed || !reader.rest.size)
		return false;
	packed = create_buf(memcpy(xmalloc(reader.rest.size), reader.rest.data, reader.rest.size),
			    (uint32_t)reader.rest.size);
	/* During an upgrade, the nodes may be a release ahead of srun, or behind it. */
	credential = auth_g_unpack(packed, version);
	holds = credential && auth_g_verify(credential, slurm_conf.authinfo) == SLURM_SUCCESS &&
		is_for(credential, claim);
	if (credential)
		auth_g_destroy(credential);
	free_buf(packed);
	return holds;
}
