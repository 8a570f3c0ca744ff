/* A seeded few hours of a small chain's uploads and decisions, with every kind of trouble that the
 * rules know, and the plain list of what should count in the end. */
#pragma once

#include "tests/scenarios/model.h"
#include "tests/scenarios/world.h"

typedef struct Traffic Traffic;

/* Begins the world. */
Traffic *traffic_new(World *world, GRand *random);
void traffic_free(Traffic *traffic);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Traffic, traffic_free)

/* Moves the clock on and writes the next message. False when there is none. */
bool traffic_send(Traffic *traffic);

const GArray *traffic_counted(const Traffic *traffic); /* of Counted */
int64_t traffic_records(const Traffic *traffic);
int64_t traffic_stock_moves(const Traffic *traffic); /* all of the store S1 */
