/* Preloaded into srun: munge takes each of dconn's credentials for one from the future. */
#include <dlfcn.h>
#include <sys/types.h>

#define CLAIM_SIZE 64
#define EMUNGE_CRED_REWOUND 16

int munge_decode(const char *credential, void *context, void **payload, int *size, uid_t *uid,
		 gid_t *gid)
{
	__typeof__(munge_decode) *real = dlsym(dlopen("libmunge.so.2", RTLD_LAZY), "munge_decode");
	const int result = real(credential, context, payload, size, uid, gid);

	return size && *size == CLAIM_SIZE ? EMUNGE_CRED_REWOUND : result;
}
