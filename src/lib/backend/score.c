#include "lib/backend/score.h"

struct workload {
	uint64_t messages, bytes; /* on one link */
};

uint64_t score_of(struct dconn_costs costs, unsigned needs)
{
	static const struct workload start_up = { 20, UINT64_C(1) << 20 };
	static const struct workload heavy = { 1000000, UINT64_C(10) << 30 };
	const struct workload *load = needs & DCONN_NEED_SPEED ? &heavy : &start_up;

	if (!costs.megabytes_per_second)
		return UINT64_MAX;
	return costs.setup_us + load->messages * costs.latency_ns / 1000 +
	       load->bytes / costs.megabytes_per_second;
}

uint64_t capabilities_for(unsigned needs)
{
	return DCONN_CAN_MESSAGE | (needs & DCONN_NEED_NATIVE_MEMORY ? DCONN_CAN_ACCESS : 0);
}
