/* Faults to plant in the real code, to show that the simulation can fail. */
#pragma once

#include <stdbool.h>

/* The name of the fault with that number, or NULL past the last. */
const char *planted_name(int number);
void planted_choose(int number);
