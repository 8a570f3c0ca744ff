/* Traffic that makes one kind of state large. Each load checks the outcomes that it causes. */
#pragma once

#include "tests/limits/rig.h"

typedef struct {
    const char *name;
    void (*send)(Rig *rig, int64_t size);
} Load;

/* NULL if there is none of that name. */
const Load *load_find(const char *name);

/* Twenty ordinary tills, none of which a load uses, sell for `batches` commits. The loads' own
 * till sells beside them, so that its state is saved with every one. */
void load_neighbours(Rig *rig, int64_t batches);

/* A day of shops that sell round the clock, with amendments, retries and a till that is late. */
void load_day(Rig *rig, int64_t day, int64_t shops);
