/* The 64-bit hash behind record contents and page shards. Its values are stored, so it is part
 * of the state format and is the same on every machine. */
#pragma once

#include "common/core/text.h"

static inline uint64_t hash_number(uint64_t state, uint64_t number) {
    unsigned __int128 product = (unsigned __int128)(state ^ 0xb7e151628aed2a6bU) *
                                0x9e3779b97f4a7c15U; /* fractions of e and the golden ratio */
    uint64_t mixed = ((uint64_t)product ^ (uint64_t)(product >> 64)) + number;
    mixed = (mixed ^ (mixed >> 31)) * 0x243f6a8885a308d3U; /* of pi */
    return mixed ^ (mixed >> 29);
}

static inline uint64_t hash_text(uint64_t state, Text text) {
    size_t done = 0;
    for (; done + 8 <= text.length; done += 8) {
        uint64_t word = 0;
        memcpy(&word, text.at + done, 8);
        state = hash_number(state, GUINT64_FROM_LE(word));
    }
    uint64_t tail = text.length & 0xff;
    for (; done < text.length; done++) {
        tail = tail << 8 | (unsigned char)text.at[done];
    }
    return hash_number(state + text.length, tail);
}
