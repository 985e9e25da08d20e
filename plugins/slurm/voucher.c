#include "voucher.h"

#include <unistd.h>

#include "compat.h"
#include "util/text.h"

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
	char *payload = NULL;
	uint32_t size = 0;
	const bool holds = auth_g_get_data(credential, &payload, &size) == SLURM_SUCCESS &&
			   size == strlen(claim) && memcmp(payload, claim, size) == 0;

	xfree(payload);
	return holds;
}

/* Slurm's plugins log their own reason, but return none. */
static bool verify(void *credential, const char *claim, struct dconn_error *why_not)
{
	uid_t maker;

	if (auth_g_verify(credential, slurm_conf.authinfo) != SLURM_SUCCESS)
		return error_set(why_not,
				 "%s does not accept it: it has expired, or is under another key",
				 slurm_conf.authtype);
	maker = auth_g_get_uid(credential);
	if (maker != 0 && maker != slurm_conf.slurmd_user_id && maker != getuid())
		return error_set(why_not, "it is of user %u, who is not SlurmdUser", maker);
	return is_for(credential, claim) || error_set(why_not, "it is for another step or node");
}

bool voucher_check(struct bytes voucher, const char *claim, struct dconn_error *why_not)
{
	struct reader reader = reader_of(voucher);
	uint16_t version = (uint16_t)read_u32(&reader);
	void *credential;
	buf_t *packed;
	bool holds;

	if (reader.failed || !reader.rest.size)
		return error_set(why_not, "it is empty");
	packed = create_buf(memcpy(xmalloc(reader.rest.size), reader.rest.data, reader.rest.size),
			    (uint32_t)reader.rest.size);
	/* During an upgrade, the nodes may be a release ahead of srun, or behind it. */
	credential = auth_g_unpack(packed, version);
	holds = credential ? verify(credential, claim, why_not)
			   : error_set(why_not, "it is of another AuthType, or of a Slurm that "
						"srun does not know");
	if (credential)
		auth_g_destroy(credential);
	free_buf(packed);
	return holds;
}
