#include "head/preflight.h"

#include "job/release.h"
#include "util/text.h"

bool preflight(struct settings *settings, struct lineage lineage, struct dconn_error *error)
{
	struct dconn_error misspelt;

	if (lineage.is_foreign)
		return error_set(error,
				 "this host now has " RELEASE_FORMAT
				 ", and the job that spawns this step has another protocol",
				 RELEASE_WORDS(&own_release));
	if (!settings_load(settings, NULL, error) || !settings_check_trace(settings, error))
		return false;
	if (lineage.step)
		return true;
	if (settings_find_misspelt(&misspelt))
		say("%s", misspelt.text);
	if (settings->job_complaint.text[0])
		say("%s", settings->job_complaint.text);
	return true;
}
