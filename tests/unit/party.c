#include "party.h"

void party_prepare(struct party *party, struct cluster *cluster,
		   enum dconn_barrier_algorithm algorithm, uint32_t nodes)
{
	*party = (struct party){ .cluster = cluster,
				 .rounds = 1,
				 .timeout_ms = PATIENCE_SECONDS * 1000 };
	for (dconn_node node = 0; node < cluster->nodes; node++)
		if (nodes >> node & 1)
			party->members[party->count++] = node;
	for (uint32_t i = 0; i < party->count; i++) {
		struct pending_connection *guest = &party->guests[i];

		guest->party = party;
		guest->seed = nodes * CLUSTER_MAX_NODES + i;
		assert_ok(dconn_barrier_prepare(cluster->dc[party->members[i]], algorithm,
						party->members, party->count, &guest->barrier));
		party->handles[i] = dconn_barrier_handle(guest->barrier);
	}
}

void party_link(struct party *party)
{
	for (uint32_t i = 0; i < party->count; i++)
		assert_ok(
			dconn_barrier_link(party->guests[i].barrier, party->handles, party->count));
}

void party_destroy(struct party *party)
{
	for (uint32_t i = 0; i < party->count; i++)
		dconn_barrier_destroy(party->guests[i].barrier);
}

/* Half of the time there is no delay, so that members also run ahead of each other. */
static void pass_once(struct pending_connection *guest)
{
	const struct party *party = guest->party;
	const bool checked = rand_r(&guest->seed) % 2;
	unsigned round;

	if (party->most_delay_us && rand_r(&guest->seed) % 2)
		hold_for_us((unsigned)rand_r(&guest->seed) % party->most_delay_us);
	round = ++guest->arrivals;
	guest->status = (checked ? dconn_barrier_wait
				 : dconn_barrier_wait_unchecked)(guest->barrier, party->timeout_ms);
	for (uint32_t i = 0; guest->status == DCONN_OK && i < party->count; i++)
		guest->early += party->guests[i].arrivals < round;
	guest->departures++;
}

static void *run_guest(void *argument)
{
	struct pending_connection *guest = argument;

	guest->status = DCONN_OK;
	for (unsigned i = 0; i < guest->party->rounds && guest->status == DCONN_OK; i++)
		pass_once(guest);
	if (guest->party->afterwards)
		guest->party->afterwards(guest);
	return NULL;
}

void guest_start(struct pending_connection *guest)
{
	assert_ok(pthread_create(&guest->thread, NULL, run_guest, guest));
}

dconn_status guest_join(struct pending_connection *guest)
{
	assert_ok(pthread_join(guest->thread, NULL));
	assert_int_equal(guest->early, 0);
	return guest->status;
}

void party_start(struct party *party)
{
	for (uint32_t i = 0; i < party->count; i++)
		guest_start(&party->guests[i]);
}

/* No assertion may end the test while a thread runs. */
void party_join(struct party *party)
{
	for (uint32_t i = 0; i < party->count; i++)
		pthread_join(party->guests[i].thread, NULL);
	for (uint32_t i = 0; i < party->count; i++) {
		assert_ok(party->guests[i].status);
		assert_int_equal(party->guests[i].early, 0);
	}
}
