/* A first pass over a whole file, which decides how each column writes its dates and numbers.
 * Row by row, 03/04 and 13/04 would land in different months. */
#pragma once

#include "producer/import/sales_file.h"

/* Fails as bad input, naming the option, where neither the file nor an option decides. */
bool survey_file(SalesFile *file, GError **error);
