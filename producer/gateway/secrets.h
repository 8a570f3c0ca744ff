/* The secrets that sign tokens, from the settings. */
#pragma once

#include "common/io/settings.h"

extern const Setting SECRET_SETTINGS[];          /* secret, secret_file */
extern const Setting PREVIOUS_SECRET_SETTINGS[]; /* the same, during a rotation */

/* From the setting `name`, or the file that `name`_file gives. `*secret` is NULL without either. */
bool secret_read(const Settings *settings, const char *name, char **secret, GError **error);
