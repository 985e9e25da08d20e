/*
 * Finds packets that were lost.
 *
 * When a provider's connection breaks, it makes a new one without telling us, and what the old one
 * still held is lost. Confirming each send would double the system calls on sockets. So each end
 * counts the packets that it gets, and puts that count in every packet. A sender whose packets stay
 * unconfirmed sends a query. If the count in the answer is too low, it reports the link as dropped,
 * and libdconn sends again. Once all is confirmed, no timer runs.
 *
 * On a second dial the provider may still hold the broken connection, and would lose the greeting
 * too. So such a dial first repeats a query until it gets an answer.
 */
#include "link.h"
#include "util/clock.h"

#define FIRST_DELAY_MS 40
#define LONGEST_DELAY_MS 5120

static void set_timer(struct audit *audit, unsigned delay_ms)
{
	audit->delay_ms = delay_ms;
	if (delay_ms)
		timer_start(audit->timer, delay_ms);
}

/* Open offers count as unsettled, because the answer that frees one can be lost too. */
static bool is_settled(const struct link *link)
{
	return !link->audit.reconnecting && link->audit.confirmed == link->audit.next &&
	       !link->outbox.offers;
}

static void on_timer(evutil_socket_t fd, short what, void *argument)
{
	struct link *link = argument;
	struct audit *audit = &link->audit;

	pthread_mutex_lock(&link->transport->lock);
	if (is_settled(link)) {
		set_timer(audit, 0);
	} else {
		set_timer(audit, audit->delay_ms < LONGEST_DELAY_MS ? 2 * audit->delay_ms
								    : LONGEST_DELAY_MS);
		audit->owes_query = true;
		link_set_due(link);
	}
	pthread_mutex_unlock(&link->transport->lock);
}

bool audit_init(struct link *link)
{
	link->audit.timer = evtimer_new(link->transport->host->events, on_timer, link);
	return link->audit.timer != NULL;
}

void audit_on_dial(struct link *link)
{
	struct audit *audit = &link->audit;

	audit->first = (audit->next | UINT32_MAX) + 1;
	audit->next = audit->confirmed = audit->first;
	/* A peer can answer if it has ever dialled us. */
	audit->reconnecting = audit->owes_query = audit->seen != 0;
	if (audit->reconnecting) {
		set_timer(audit, FIRST_DELAY_MS);
		link_set_due(link);
	}
}

bool audit_expects(const struct link *link, int error)
{
	return link->audit.reconnecting && !probe_is_refusal(error);
}

void audit_hang_up(struct link *link)
{
	evtimer_del(link->audit.timer);
	link->audit.delay_ms = 0;
	link->audit.owes_query = link->audit.owes_answer = false;
}

void audit_on_sent(struct link *link)
{
	link->audit.next++;
	if (!link->audit.delay_ms)
		set_timer(&link->audit, FIRST_DELAY_MS);
}

static void count(struct audit *audit, uint64_t number)
{
	const uint64_t first = packet_first_of_dial(number);

	if (first > audit->seen)
		audit->seen = first;
	if (first == packet_first_of_dial(audit->seen))
		audit->seen++;
}

/* A low count proves a loss only if the provider keeps order. Other providers report failures. */
static void take_answer(struct link *link, const struct packet *answer)
{
	if (link->transport->fabric.keeps_order && answer->asked > link->audit.first &&
	    answer->seen < answer->asked)
		link_fail(link, FI_ECONNRESET);
	if (answer->asked >= link->audit.first)
		link->audit.reconnecting = false;
	outbox_on_taken(link, answer->taken);
	if (link->audit.delay_ms > FIRST_DELAY_MS)
		set_timer(&link->audit, FIRST_DELAY_MS);
	link_set_due(link);
}

void audit_on_received(struct link *link, const struct packet *packet)
{
	struct audit *audit = &link->audit;

	link->heard = true;
	if (packet->seen > audit->confirmed && packet->seen <= audit->next)
		audit->confirmed = packet->seen;
	if (packet->kind == PACKET_ANSWER) {
		take_answer(link, packet);
	} else if (packet->kind == PACKET_QUERY) {
		audit->asked = packet->number;
		audit->owes_answer = link->handle != FI_ADDR_NOTAVAIL;
		link_set_due(link);
	} else {
		count(audit, packet->number);
	}
}

static int post_if_owed(struct link *link, bool *owed, struct packet packet)
{
	if (!*owed || !outbox_has_room(link))
		return 0;
	int result = outbox_post(link, &packet);

	if (result != -FI_EAGAIN && audit_expects(link, -result))
		result = 0;
	/* A link that is not in use gets one try; the peer will ask again. */
	*owed = result && link->in_use;
	return result;
}

int audit_pump(struct link *link)
{
	struct audit *audit = &link->audit;
	const struct packet answer = { PACKET_ANSWER, .asked = audit->asked,
				       .taken = audit->taken };
	const int result = post_if_owed(link, &audit->owes_answer, answer);

	return result ? result
		      : post_if_owed(link, &audit->owes_query,
				     (struct packet){ .kind = PACKET_QUERY });
}
