#include "credential.h"

#include <unistd.h>

#include "compat/releases.h"
#include "util/text.h"

bool credential_create(const char *claim, struct writer *credential)
{
	void *token = auth_g_create(AUTH_DEFAULT_INDEX, slurm_conf.authinfo,
				    (uid_t)SLURM_AUTH_UID_ANY, (char *)claim, (int)strlen(claim));
	buf_t *packed;

	if (!token)
		return false;
	packed = init_buf(0);
	write_u32(credential, SLURM_PROTOCOL_VERSION);
	credential->failed |= auth_g_pack(token, packed, SLURM_PROTOCOL_VERSION) != SLURM_SUCCESS;
	write_raw(credential, get_buf_data(packed), get_buf_offset(packed));
	free_buf(packed);
	auth_g_destroy(token);
	return !credential->failed;
}

static bool is_for(void *token, const char *claim)
{
	char *payload = NULL;
	uint32_t size = 0;
	const bool holds = auth_g_get_data(token, &payload, &size) == SLURM_SUCCESS &&
			   size == strlen(claim) && memcmp(payload, claim, size) == 0;

	xfree(payload);
	return holds;
}

/* Slurm's plugins log their own reason, but return none. */
static bool verify(void *token, const char *claim, struct dconn_error *why_not)
{
	uid_t maker;

	if (auth_g_verify(token, slurm_conf.authinfo) != SLURM_SUCCESS)
		return error_set(why_not,
				 "%s does not accept it: it has expired, or is under another key",
				 slurm_conf.authtype);
	maker = auth_g_get_uid(token);
	if (maker != 0 && maker != slurm_conf.slurmd_user_id && maker != getuid())
		return error_set(why_not, "it is of user %u, who is not SlurmdUser", maker);
	return is_for(token, claim) || error_set(why_not, "it is for another step or node");
}

bool credential_check(struct bytes credential, const char *claim, struct dconn_error *why_not)
{
	struct reader reader = reader_of(credential);
	uint16_t version = (uint16_t)read_u32(&reader);
	void *token;
	buf_t *packed;
	bool holds;

	if (reader.failed || !reader.rest.size)
		return error_set(why_not, "it is empty");
	packed = create_buf(memcpy(xmalloc(reader.rest.size), reader.rest.data, reader.rest.size),
			    (uint32_t)reader.rest.size);
	/* During an upgrade, the nodes may be a release ahead of srun, or behind it. */
	token = auth_g_unpack(packed, version);
	holds = token ? verify(token, claim, why_not)
		      : error_set(why_not, "it is of another AuthType, or of a Slurm that "
					   "srun does not know");
	if (token)
		auth_g_destroy(token);
	free_buf(packed);
	return holds;
}
