/* The gateway's copy of the stored rules, which outlasts Redis. Requests read it without waiting.
 */
#pragma once

#include "common/store/pipeline.h"

typedef struct Rulebook Rulebook;

Rulebook *rulebook_new(const Site *site, GError **error);
void rulebook_free(Rulebook *book);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rulebook, rulebook_free)

/* For one thread. Reads the rules from Redis. If that fails it keeps those that it has or, having
 * none, looks for them in the uploads topic; the error is Redis's either way. */
bool rulebook_refresh(Rulebook *book, GError **error);

/* For any thread: whether the refreshes have had neither an answer nor a refusal for a while. */
bool rulebook_redis_hangs(Rulebook *book);

/* Rules that stay as they are for as long as they are held. */
typedef struct {
    Rules *rules;
    int64_t generation;
} Edition;

/* For any thread. NULL until rules have been found. */
Edition *rulebook_edition(Rulebook *book);
void edition_release(Edition *edition);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Edition, edition_release)
