/* Messages on a reliable datagram endpoint of the tcp provider. Small ones are injected. */
#include <err.h>
#include <string.h>

#include <rdma/fi_cm.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>

#include "bare.h"

#define NAME_ROOM 64

static struct fi_info *info;
static struct fid_fabric *fabric;
static struct fid_domain *domain;
static struct fid_cq *completions;
static struct fid_av *addresses;
static struct fid_ep *endpoint;
static fi_addr_t peer;
static int wait_fd;
static ssize_t pending; /* operations that are yet to complete */

static void check(ssize_t result, const char *what)
{
	if (result < 0)
		errx(1, "%s: %s", what, fi_strerror((int)-result));
}

static void find_provider(void)
{
	struct fi_info *hints = fi_allocinfo();

	if (!hints)
		errx(1, "out of memory");
	hints->caps = FI_MSG;
	hints->ep_attr->type = FI_EP_RDM;
	hints->fabric_attr->prov_name = strdup("tcp");
	hints->domain_attr->threading = FI_THREAD_DOMAIN;
	hints->domain_attr->data_progress = FI_PROGRESS_MANUAL;
	check(fi_getinfo(FI_VERSION(1, 11), "127.0.0.1", NULL, FI_SOURCE, hints, &info),
	      "fi_getinfo");
	fi_freeinfo(hints);
}

static void open_endpoint(void)
{
	struct fi_cq_attr queue = { .format = FI_CQ_FORMAT_CONTEXT, .wait_obj = FI_WAIT_FD };
	struct fi_av_attr table = { .type = FI_AV_TABLE, .count = 1 };

	check(fi_fabric(info->fabric_attr, &fabric, NULL), "fi_fabric");
	check(fi_domain(fabric, info, &domain, NULL), "fi_domain");
	check(fi_cq_open(domain, &queue, &completions, NULL), "fi_cq_open");
	check(fi_control(&completions->fid, FI_GETWAIT, &wait_fd), "fi_control");
	check(fi_av_open(domain, &table, &addresses, NULL), "fi_av_open");
	check(fi_endpoint(domain, info, &endpoint, NULL), "fi_endpoint");
	check(fi_ep_bind(endpoint, &addresses->fid, 0), "fi_ep_bind");
	check(fi_ep_bind(endpoint, &completions->fid, FI_TRANSMIT | FI_RECV), "fi_ep_bind");
	check(fi_enable(endpoint), "fi_enable");
}

void bare_open(bool leads)
{
	char ours[NAME_ROOM], theirs[NAME_ROOM];
	size_t size = sizeof(ours);

	find_provider();
	open_endpoint();
	check(fi_getname(&endpoint->fid, ours, &size), "fi_getname");
	bare_swap(ours, size, theirs, sizeof(theirs));
	if (fi_av_insert(addresses, theirs, 1, &peer, 0, NULL) != 1)
		errx(1, "fi_av_insert failed");
}

static void take_completions(void)
{
	struct fi_cq_entry entries[BARE_WINDOW];
	const ssize_t count = fi_cq_read(completions, entries, BARE_WINDOW);

	if (count == -FI_EAGAIN)
		return;
	check(count, "fi_cq_read");
	pending -= count;
}

static void finish(void)
{
	struct fid *queue = &completions->fid;

	while (pending) {
		if (fi_trywait(fabric, &queue, 1) == 0)
			bare_await(wait_fd);
		take_completions();
	}
}

/* It is asked to try again only while the provider connects, before anything is timed. */
void bare_send(const void *data, size_t size, unsigned count)
{
	const bool inject = size <= info->tx_attr->inject_size;

	while (count) {
		const ssize_t result = inject ? fi_inject(endpoint, data, size, peer)
					      : fi_send(endpoint, data, size, NULL, peer, NULL);

		if (result == -FI_EAGAIN) {
			take_completions();
			continue;
		}
		check(result, "send");
		pending += !inject;
		count--;
	}
	finish();
}

void bare_receive(void *data, size_t size, unsigned count)
{
	for (pending = 0; pending < count; pending++)
		check(fi_recv(endpoint, data, size, NULL, FI_ADDR_UNSPEC, NULL), "fi_recv");
	finish();
}

void bare_close(void)
{
	fi_close(&endpoint->fid);
	fi_close(&addresses->fid);
	fi_close(&completions->fid);
	fi_close(&domain->fid);
	fi_close(&fabric->fid);
	fi_freeinfo(info);
}
