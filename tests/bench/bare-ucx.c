/* Tagged messages on one endpoint, with UCX's own choice of protocols. */
#include <err.h>

#include <ucp/api/ucp.h>

#include "bare.h"

#define TAG 1
#define ADDRESS_ROOM 4096

static const ucp_request_param_t plain;

static ucp_context_h context;
static ucp_worker_h worker;
static ucp_ep_h endpoint;
static int event_fd;

static void check(ucs_status_t status, const char *what)
{
	if (status != UCS_OK)
		errx(1, "%s: %s", what, ucs_status_string(status));
}

static void start_worker(void)
{
	const ucp_params_t params = { .field_mask = UCP_PARAM_FIELD_FEATURES,
				      .features = UCP_FEATURE_TAG | UCP_FEATURE_WAKEUP };
	const ucp_worker_params_t single = { .field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE,
					     .thread_mode = UCS_THREAD_MODE_SINGLE };
	ucp_config_t *config;

	check(ucp_config_read(NULL, NULL, &config), "ucp_config_read");
	check(ucp_config_modify(config, "TLS", "tcp"), "TLS");
	check(ucp_config_modify(config, "NET_DEVICES", "lo"), "NET_DEVICES");
	check(ucp_init(&params, config, &context), "ucp_init");
	ucp_config_release(config);
	check(ucp_worker_create(context, &single, &worker), "ucp_worker_create");
	check(ucp_worker_get_efd(worker, &event_fd), "ucp_worker_get_efd");
}

void bare_open(bool leads)
{
	char theirs[ADDRESS_ROOM];
	const ucp_ep_params_t params = { .field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS,
					 .address = (const ucp_address_t *)theirs };
	ucp_address_t *ours;
	size_t size;

	start_worker();
	check(ucp_worker_get_address(worker, &ours, &size), "ucp_worker_get_address");
	bare_swap(ours, size, theirs, sizeof(theirs));
	ucp_worker_release_address(worker, ours);
	check(ucp_ep_create(worker, &params, &endpoint), "ucp_ep_create");
}

static void finish(ucs_status_ptr_t request, const char *what)
{
	if (!UCS_PTR_IS_PTR(request)) {
		check(UCS_PTR_STATUS(request), what);
		return;
	}
	while (ucp_request_check_status(request) == UCS_INPROGRESS)
		if (!ucp_worker_progress(worker) && ucp_worker_arm(worker) == UCS_OK)
			bare_await(event_fd);
	check(ucp_request_check_status(request), what);
	ucp_request_free(request);
}

void bare_send(const void *data, size_t size, unsigned count)
{
	ucs_status_ptr_t requests[BARE_WINDOW];

	for (unsigned i = 0; i < count; i++)
		requests[i] = ucp_tag_send_nbx(endpoint, data, size, TAG, &plain);
	for (unsigned i = 0; i < count; i++)
		finish(requests[i], "send");
}

void bare_receive(void *data, size_t size, unsigned count)
{
	ucs_status_ptr_t requests[BARE_WINDOW];

	for (unsigned i = 0; i < count; i++)
		requests[i] = ucp_tag_recv_nbx(worker, data, size, TAG, ~(ucp_tag_t)0, &plain);
	for (unsigned i = 0; i < count; i++)
		finish(requests[i], "receive");
}

void bare_close(void)
{
	ucp_worker_destroy(worker);
	ucp_cleanup(context);
}
