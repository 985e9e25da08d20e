#include "lib/core/status.h"

#include "util/macros.h"

static const char *const texts[] = {
	[DCONN_OK] = "success",
	[DCONN_EINVAL] = "invalid argument",
	[DCONN_ENOMEM] = "out of memory",
	[DCONN_ESYSTEM] = "out of system resources",
	[DCONN_EBACKEND] = "no usable backend",
	[DCONN_ETOOBIG] = "more than 3 GiB of data, or 1 KiB in an entry of a log",
	[DCONN_EFULL] = "the peer's queue is full",
	[DCONN_EBUSY] = "the previous operation has not ended",
	[DCONN_EUNREACH] = "a peer cannot be reached",
	[DCONN_ETIMEDOUT] = "timed out",
	[DCONN_ECANCELED] = "canceled",
	[DCONN_EMISMATCH] = "the members called different collectives",
	[DCONN_EUNSORTED] = "the members are not in ascending order",
	[DCONN_EDUPLICATE] = "a member is listed twice",
	[DCONN_ENOTMEMBER] = "the caller is not among the members",
	[DCONN_EBOUNDS] = "the access reaches outside its region",
	[DCONN_ESTALE] = "the region is not registered",
	[DCONN_EDENIED] = "no write access to the region",
	[DCONN_ELOGFULL] = "the log is full",
	[DCONN_ENOTLEADER] = "this node is not the leader",
	[DCONN_EDEPOSED] = "the leader was deposed",
};

const char *dconn_status_text(dconn_status status)
{
	return (size_t)status < COUNT_OF(texts) ? texts[status] : "unknown status";
}

dconn_status status_from_wire(uint8_t number)
{
	return number < COUNT_OF(texts) ? (dconn_status)number : DCONN_EUNREACH;
}
