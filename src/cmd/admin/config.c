/* dconn config: each setting, its value, and where that came from. */
#include <stdlib.h>
#include <string.h>

#include "cmd/admin/admin.h"
#include "cmd/admin/site.h"
#include "config/env_list.h"
#include "util/text.h"

#define ROW "%-28s  %-24s  %-20s  %s%s"

static const char *or_dash(const char *text)
{
	return text && text[0] ? text : "-";
}

/* False for a value that would stop a step. */
static bool print_row(struct settings *settings, const struct site *site, enum setting_id id)
{
	const struct setting *setting = &setting_table[id];
	const struct setting_choice choice =
		setting_choose(id, setting_variable(id), site->settings[id]);
	const char *const origins[] = { [ORIGIN_PRESET] = "default",
					[ORIGIN_SITE] = site->mpi_conf,
					[ORIGIN_JOB] = "environment" };
	struct dconn_error error, remark = { "" };
	char value[PATH_MAX], before[SETTING_LIST_SIZE];
	bool is_valid;

	text_format(before, sizeof(before), "%s", settings->backends);
	is_valid = setting_apply(settings, id, choice, &error) &&
		   (id != SETTING_TRACE || settings_check_trace(settings, &error));
	if (!is_valid)
		error_set(&remark, " (not valid%s)",
			  id < SETTING_FIRST_STOCK ? "" : ", so ignored");
	else if (!setting->parse)
		error_set(&remark, " (needless)");
	else if (id != SETTING_BACKEND && strcmp(before, settings->backends) != 0)
		error_set(&remark, " (so the backend is %s)",
			  settings->fabric_only ? "ucx on a fabric, else tcp" : settings->backends);
	text_format(value, sizeof(value), "%s", choice.value);
	say_to(stdout, ROW, or_dash(setting->variable), or_dash(setting->key),
	       or_dash(text_trim(value)), origins[choice.origin], remark.text);
	if (!is_valid)
		say("%s", error.text);
	return is_valid || id >= SETTING_FIRST_STOCK;
}

int config_command(void)
{
	struct settings settings = { 0 };
	struct dconn_error misspelt;
	struct site site;
	bool usable = true;

	site_read(&site);
	env_list_export(site.settings[SETTING_ENV]);
	say_to(stdout, ROW, "VARIABLE", "KEY IN MPI.CONF", "VALUE", "FROM", "");
	for (enum setting_id id = 0; id < SETTING_COUNT; id++)
		usable &= print_row(&settings, &site, id);
	if (settings_find_misspelt(&misspelt))
		say("%s", misspelt.text);
	if (site.misspelt[0])
		say("there is no key %s; Slurm ignores it in %s", site.misspelt, site.mpi_conf);
	if (site.unread.text[0])
		say("cannot read %s", site.unread.text);
	usable &= !site.unread.text[0];
	site_free(&site);
	return fflush(stdout) == 0 && usable ? EXIT_SUCCESS : EXIT_FAILURE;
}
