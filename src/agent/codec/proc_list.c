#include "agent/codec/proc_list.h"

#include <sodium.h>

#include "util/must.h"

struct proc_list proc_list_copy(const pmix_proc_t procs[], size_t count)
{
	const struct proc_list copy = { must(calloc(count + 1, sizeof(*procs))), count };

	memcpy(copy.items, procs, count * sizeof(*procs));
	return copy;
}

static int compare_procs(const void *a, const void *b)
{
	const pmix_proc_t *first = a, *second = b;
	const int by_name = strcmp(first->nspace, second->nspace);

	return by_name ? by_name : compare_u32(&first->rank, &second->rank);
}

void proc_list_sort(struct proc_list procs)
{
	qsort(procs.items, procs.count, sizeof(*procs.items), compare_procs);
}

bool proc_list_has(struct proc_list procs, const char *nspace, uint32_t rank)
{
	for (size_t i = 0; i < procs.count; i++)
		if ((procs.items[i].rank == rank || procs.items[i].rank == PMIX_RANK_WILDCARD) &&
		    strcmp(procs.items[i].nspace, nspace) == 0)
			return true;
	return false;
}

bool proc_list_ranks(struct proc_list procs, const char *nspace, uint32_t rank_count,
		     struct rank_set *ranks)
{
	uint32_t *numbers = must(calloc(procs.count + 1, sizeof(*numbers)));
	bool is_valid = procs.count > 0, is_all = false;

	for (size_t i = 0; i < procs.count && is_valid; i++) {
		numbers[i] = procs.items[i].rank;
		is_all |= numbers[i] == PMIX_RANK_WILDCARD;
		is_valid = strcmp(procs.items[i].nspace, nspace) == 0 &&
			   (numbers[i] == PMIX_RANK_WILDCARD || numbers[i] < rank_count);
	}
	if (is_valid)
		*ranks = is_all ? rank_set_range(0, rank_count) : rank_set_of(numbers, procs.count);
	free(numbers);
	return is_valid;
}

/* The sum of each namespace's hash, keyed by the rank. */
uint64_t procs_hash(const pmix_proc_t procs[], size_t count)
{
	uint8_t key[crypto_shorthash_KEYBYTES] = { 0 }, hash[crypto_shorthash_BYTES];
	uint64_t sum = 0;

	for (size_t i = 0; i < count; i++) {
		store_u32(key, procs[i].rank);
		crypto_shorthash(hash, (const uint8_t *)procs[i].nspace, strlen(procs[i].nspace),
				 key);
		sum += load_u64(hash);
	}
	return sum;
}
