/* Lets a command wait until the consumers have read what it wrote. */
#pragma once

#include "common/store/pipeline.h"

/* Waits a few seconds at most for every partition to store all that the log holds now, and says
 * in `*reached` whether they did. */
bool catch_up(Pipeline *pipeline, bool *reached, GError **error);
