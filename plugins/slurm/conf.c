/*
 * Our keys in mpi.conf, and the stock plugin's: each plugin reads the file for itself. Every key is
 * declared as a string and checked by the agent, because a value that Slurm cannot parse would stop
 * slurmd.
 */
#include "plugin.h"

static char *values[SETTING_COUNT]; /* from xmalloc() */

static void describe(s_p_options_t options[SETTING_COUNT + 1])
{
	for (size_t i = 0; i < SETTING_COUNT; i++)
		if (setting_table[i].key)
			*options++ = (s_p_options_t){ .key = (char *)setting_table[i].key,
						      .type = S_P_STRING };
	*options = (s_p_options_t){ 0 };
}

void mpi_p_conf_options(s_p_options_t **options, int *count)
{
	s_p_options_t ours[SETTING_COUNT + 1];

	describe(ours);
	transfer_s_p_options(options, ours, count);
}

void mpi_p_conf_set(s_p_hashtbl_t *table)
{
	for (size_t i = 0; i < SETTING_COUNT; i++) {
		xfree(values[i]);
		if (table && setting_table[i].key)
			s_p_get_string(&values[i], setting_table[i].key, table);
	}
}

/* Quotes a value, which Slurm parses again and would cut at a space. A quote cannot be escaped. */
static char *protect(const char *value)
{
	if (!strchr(value, '"'))
		return xstrdup_printf("\"%s\"", value);
	return xstrdup(value + strspn(value, "\""));
}

s_p_hashtbl_t *mpi_p_conf_get(void)
{
	s_p_options_t ours[SETTING_COUNT + 1];
	s_p_hashtbl_t *table;

	describe(ours);
	table = s_p_hashtbl_create(ours);
	for (size_t i = 0; i < SETTING_COUNT; i++) {
		char *quoted = values[i] ? protect(values[i]) : NULL;

		if (quoted)
			s_p_parse_pair(table, setting_table[i].key, quoted);
		xfree(quoted);
	}
	return table;
}

slurm_list mpi_p_conf_get_printable(void)
{
	slurm_list pairs = list_create(destroy_config_key_pair);

	for (size_t i = 0; i < SETTING_COUNT; i++) {
		config_key_pair_t *pair;

		if (!setting_table[i].key || (i >= SETTING_FIRST_STOCK && !values[i]))
			continue;
		pair = xmalloc(sizeof(*pair));
		pair->name = xstrdup(setting_table[i].key);
		pair->value = xstrdup(values[i] ? values[i] : setting_table[i].preset);
		list_append(pairs, pair);
	}
	return pairs;
}

const char *conf_value(size_t index)
{
	return values[index];
}

struct port_range conf_srun_ports(void)
{
	const uint16_t *ports = slurm_get_srun_port_range();

	return ports ? (struct port_range){ ports[0], ports[1] } : (struct port_range){ 0, 0 };
}
