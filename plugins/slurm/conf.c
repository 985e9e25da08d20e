/*
 * Our keys in mpi.conf, and the stock plugin's: each plugin reads the file for itself. Every key is
 * declared as a string and checked by the agent, because a value that Slurm cannot parse would stop
 * slurmd.
 */
#include "config/conf_file.h"
#include "plugin.h"

/* No site sets it. slurmd passes the misspelt keys to slurmstepd as its value. */
#define MISSPELT_KEY "DconnMisspeltKeys"
/* With that one, and an empty one at the end. */
#define OPTION_COUNT (SETTING_COUNT + 2)

static char *values[SETTING_COUNT]; /* from xmalloc() */
static char *misspelt;              /* likewise; NULL if there are none */

static void describe(s_p_options_t options[OPTION_COUNT])
{
	for (size_t i = 0; i < SETTING_COUNT; i++)
		if (setting_table[i].key)
			*options++ = (s_p_options_t){ .key = (char *)setting_table[i].key,
						      .type = S_P_STRING };
	*options++ = (s_p_options_t){ .key = (char *)MISSPELT_KEY, .type = S_P_STRING };
	*options = (s_p_options_t){ 0 };
}

void mpi_p_conf_options(s_p_options_t **options, int *count)
{
	s_p_options_t ours[OPTION_COUNT];

	describe(ours);
	transfer_s_p_options(options, ours, count);
}

static void take_key(const struct conf_reader *reader, const char *key, const char *value)
{
	settings_note_if_misspelt(key, reader->context);
}

/* Slurm drops a key that no plugin has, without a word. It reports a file that it cannot read. */
static void find_misspelt(void)
{
	char *path = get_extra_conf_path("mpi.conf"), list[SETTING_LIST_SIZE] = "";
	struct dconn_error unread = { "" };

	if (path)
		conf_read(&(struct conf_reader){ path, &slurm_conf.cluster_name, take_key, list,
						 &unread },
			  path);
	xfree(path);
	if (!list[0])
		return;
	error("dconn: " MISSPELT_KEYS_FORMAT, list);
	misspelt = xstrdup(list);
}

void mpi_p_conf_set(s_p_hashtbl_t *table)
{
	for (size_t i = 0; i < SETTING_COUNT; i++) {
		xfree(values[i]);
		if (table && setting_table[i].key)
			s_p_get_string(&values[i], setting_table[i].key, table);
	}
	xfree(misspelt);
	if (table && running_in_slurmstepd())
		s_p_get_string(&misspelt, MISSPELT_KEY, table);
	else if (table)
		find_misspelt();
}

/* Quotes a value, which Slurm parses again and would cut at a space. A quote cannot be escaped. */
static char *protect(const char *value)
{
	if (!strchr(value, '"'))
		return xstrdup_printf("\"%s\"", value);
	return xstrdup(value + strspn(value, "\""));
}

static void add_pair(s_p_hashtbl_t *table, const char *key, const char *value)
{
	char *quoted = value ? protect(value) : NULL;

	if (quoted)
		s_p_parse_pair(table, key, quoted);
	xfree(quoted);
}

s_p_hashtbl_t *mpi_p_conf_get(void)
{
	s_p_options_t ours[OPTION_COUNT];
	s_p_hashtbl_t *table;

	describe(ours);
	table = s_p_hashtbl_create(ours);
	for (size_t i = 0; i < SETTING_COUNT; i++)
		add_pair(table, setting_table[i].key, values[i]);
	add_pair(table, MISSPELT_KEY, misspelt);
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

const char *conf_misspelt_keys(void)
{
	return misspelt;
}

struct port_range conf_srun_ports(void)
{
	const uint16_t *ports = slurm_get_srun_port_range();

	return ports ? (struct port_range){ ports[0], ports[1] } : (struct port_range){ 0, 0 };
}
