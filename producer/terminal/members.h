/* Prepaid members, each with an allowance that only this till may spend. */
#pragma once

#include "producer/terminal/till.h"

bool members_put(Till *till, const TillmarkMember *members, size_t count, GError **error);

/* Within a transaction: whether `member` is known and has `minor` left. A refund asks for 0. */
bool members_afford(Till *till, const char *member, int64_t minor, GError **error);
