#include "rpc/docket.h"

#include <stdlib.h>

struct open_loss {
	TAILQ_ENTRY(open_loss) by_age;
	struct loss loss;
};

uint32_t council_size(uint32_t node_count)
{
	if (node_count < 3)
		return 0;
	return node_count < MAX_COUNCIL ? node_count : MAX_COUNCIL;
}

void docket_init(struct docket *docket)
{
	docket->view = 0;
	TAILQ_INIT(&docket->open);
}

void docket_clear(struct docket *docket)
{
	for (struct open_loss *open = TAILQ_FIRST(&docket->open), *next; open; open = next) {
		next = TAILQ_NEXT(open, by_age);
		free(open);
	}
	docket_init(docket);
}

bool docket_add(struct docket *docket, struct loss loss)
{
	struct open_loss *open = malloc(sizeof(*open));

	if (!open)
		return false;
	open->loss = loss;
	TAILQ_INSERT_TAIL(&docket->open, open, by_age);
	return true;
}

bool docket_draft(const struct docket *docket, struct decision *decision)
{
	const struct open_loss *open = TAILQ_FIRST(&docket->open);

	decision->view = docket->view + 1;
	for (decision->count = 0; open && decision->count < LOSSES_PER_DECISION;
	     open = TAILQ_NEXT(open, by_age))
		decision->losses[decision->count++] = open->loss;
	return decision->count > 0;
}

static bool names(const struct decision *decision, struct loss loss)
{
	for (uint32_t i = 0; i < decision->count; i++)
		if (decision->losses[i].is_node == loss.is_node &&
		    decision->losses[i].id == loss.id)
			return true;
	return false;
}

void docket_strike(struct docket *docket, const struct decision *decision)
{
	uint32_t left = decision->count;

	for (struct open_loss *open = TAILQ_FIRST(&docket->open), *next; open && left;
	     open = next) {
		next = TAILQ_NEXT(open, by_age);
		if (names(decision, open->loss)) {
			TAILQ_REMOVE(&docket->open, open, by_age);
			free(open);
			left--;
		}
	}
}

bool docket_apply(struct docket *docket, const struct decision *decision)
{
	if (decision->view != docket->view + 1)
		return false;
	docket->view = decision->view;
	docket_strike(docket, decision);
	return true;
}

bool decision_ends_step(const struct decision *decision)
{
	for (uint32_t i = 0; i < decision->count; i++)
		if (decision->losses[i].is_fatal)
			return true;
	return false;
}

void loss_write(struct loss loss, struct writer *writer)
{
	write_u8(writer, loss.is_node);
	write_u8(writer, loss.is_fatal);
	write_u32(writer, loss.id);
}

struct loss loss_read(struct reader *reader, const struct layout *layout)
{
	struct loss loss;

	loss.is_node = read_u8(reader) != 0;
	loss.is_fatal = read_u8(reader) != 0;
	loss.id = read_below(reader, loss.is_node ? layout->node_count : layout->rank_count);
	return loss;
}

void decision_write(const struct decision *decision, struct writer *writer)
{
	write_u32(writer, decision->view);
	write_u32(writer, decision->count);
	for (uint32_t i = 0; i < decision->count; i++)
		loss_write(decision->losses[i], writer);
}

void decision_read(struct decision *decision, struct reader *reader, const struct layout *layout)
{
	decision->view = read_u32(reader);
	decision->count = read_below(reader, LOSSES_PER_DECISION + 1);
	for (uint32_t i = 0; i < decision->count; i++)
		decision->losses[i] = loss_read(reader, layout);
}
