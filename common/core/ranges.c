#include "common/core/ranges.h"

enum {
    BLOCK_RANGES = 128
};

struct RangeBlock {
    Range *ranges;
    guint count;
    guint number;
    bool changed;
};

static void block_free(RangeBlock *block) {
    g_free(block->ranges);
    g_free(block);
}

void ranges_empty(Ranges *ranges) {
    for (guint i = 0; i < ranges->count; i++) {
        block_free(ranges->blocks[i]);
    }
    ranges->count = 0;
}

void ranges_clear(Ranges *ranges) {
    ranges_empty(ranges);
    g_free((void *)ranges->blocks);
    g_free((void *)ranges->numbered);
    g_clear_pointer(&ranges->changed, g_array_unref);
    *ranges = (Ranges){0};
}

static void mark_changed(Ranges *ranges, RangeBlock *block) {
    if (!block->changed) {
        block->changed = true;
        if (!ranges->changed) {
            ranges->changed = g_array_new(FALSE, FALSE, sizeof(guint));
        }
        g_array_append_val(ranges->changed, block->number);
    }
}

static RangeBlock *insert_block(Ranges *ranges, guint at, const Range *members, guint count) {
    RangeBlock *block = g_new(RangeBlock, 1);
    *block = (RangeBlock){g_memdup2(members, count * sizeof(Range)), count, ranges->count};
    ranges->blocks = g_renew(RangeBlock *, ranges->blocks, ranges->count + 1);
    ranges->numbered = g_renew(RangeBlock *, ranges->numbered, ranges->count + 1);
    for (guint i = ranges->count; i > at; i--) {
        ranges->blocks[i] = ranges->blocks[i - 1];
    }
    ranges->blocks[at] = block;
    ranges->numbered[ranges->count++] = block;
    return block;
}

/* Numbers stay dense: the highest takes the place of the one removed. */
static void remove_block(Ranges *ranges, guint at) {
    RangeBlock *block = ranges->blocks[at];
    RangeBlock *highest = ranges->numbered[--ranges->count];
    for (guint i = at; i < ranges->count; i++) {
        ranges->blocks[i] = ranges->blocks[i + 1];
    }
    if (highest != block) {
        ranges->numbered[block->number] = highest;
        highest->number = block->number;
        highest->changed = false;
        mark_changed(ranges, highest);
    }
    block_free(block);
}

/* The first block that reaches `seq`, or `count`. */
static guint find_block(const Ranges *ranges, int64_t seq) {
    guint low = 0;
    for (guint high = ranges->count; low < high;) {
        guint middle = low + (high - low) / 2;
        const RangeBlock *block = ranges->blocks[middle];
        if (block->ranges[block->count - 1].last < seq) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* The first range that reaches `seq`, or `count`. */
static guint find_range(const RangeBlock *block, int64_t seq) {
    guint low = 0;
    for (guint high = block->count; low < high;) {
        guint middle = low + (high - low) / 2;
        if (block->ranges[middle].last < seq) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* The highest range, which nearly every new seq extends; or NULL. */
static inline Range *top(const Ranges *ranges) {
    const RangeBlock *block = ranges->count ? ranges->blocks[ranges->count - 1] : NULL;
    return block ? &block->ranges[block->count - 1] : NULL;
}

bool ranges_extend(Ranges *ranges, int64_t seq) {
    Range *highest = top(ranges);
    if (!highest || highest->last != seq - 1) {
        return false;
    }
    highest->last = seq;
    mark_changed(ranges, ranges->blocks[ranges->count - 1]);
    return true;
}

bool ranges_hold(const Ranges *ranges, int64_t seq) {
    guint at = find_block(ranges, seq);
    if (at == ranges->count) {
        return false;
    }
    const RangeBlock *block = ranges->blocks[at];
    return block->ranges[find_range(block, seq)].first <= seq;
}

/* Removes from the block, from `from` on, the ranges that `*last` touches, and stretches it. */
static guint absorb(RangeBlock *block, guint from, int64_t *last) {
    guint to = from;
    for (; to < block->count && block->ranges[to].first - 1 <= *last; to++) {
        *last = MAX(*last, block->ranges[to].last);
    }
    if (to > from) {
        memmove(block->ranges + from, block->ranges + to, (block->count - to) * sizeof(Range));
        block->count -= to - from;
    }
    return to - from;
}

static void absorb_later_blocks(Ranges *ranges, guint at, int64_t *last) {
    while (at < ranges->count && absorb(ranges->blocks[at], 0, last) > 0) {
        if (ranges->blocks[at]->count > 0) {
            mark_changed(ranges, ranges->blocks[at]);
        } else {
            remove_block(ranges, at);
        }
    }
}

void ranges_add(Ranges *ranges, Range range) {
    if (ranges->count == 0) {
        mark_changed(ranges, insert_block(ranges, 0, &range, 1));
        return;
    }
    guint at = find_block(ranges, range.first - 1);
    at -= at == ranges->count;
    RangeBlock *block = ranges->blocks[at];
    mark_changed(ranges, block);
    guint index = find_range(block, range.first - 1);
    if (index == block->count || block->ranges[index].first - 1 > range.last) {
        block->ranges = g_renew(Range, block->ranges, block->count + 1);
        memmove(block->ranges + index + 1, block->ranges + index,
                (block->count++ - index) * sizeof(Range));
        block->ranges[index] = range;
    } else {
        Range *joined = &block->ranges[index];
        *joined = (Range){MIN(joined->first, range.first), MAX(joined->last, range.last)};
        absorb(block, index + 1, &joined->last);
        absorb_later_blocks(ranges, at + 1, &joined->last);
    }
    if (block->count > BLOCK_RANGES) {
        guint kept = block->count / 2;
        mark_changed(ranges,
                     insert_block(ranges, at + 1, block->ranges + kept, block->count - kept));
        block->count = kept;
    }
}

void ranges_add_all(Ranges *ranges, const Ranges *others) {
    for (guint i = 0; i < others->count; i++) {
        for (guint j = 0; j < others->blocks[i]->count; j++) {
            ranges_add(ranges, others->blocks[i]->ranges[j]);
        }
    }
}

int64_t ranges_last(const Ranges *ranges) {
    const Range *highest = top(ranges);
    return highest ? highest->last : 0;
}

int64_t ranges_holes(const Ranges *ranges, GArray *holes, guint limit) {
    int64_t missing = 0;
    int64_t reached = 0;
    for (guint i = 0; i < ranges->count; i++) {
        for (guint j = 0; j < ranges->blocks[i]->count; j++) {
            Range range = ranges->blocks[i]->ranges[j];
            Range hole = {reached + 1, range.first - 1};
            missing += hole.last - reached;
            if (hole.last > reached && holes && holes->len < limit) {
                g_array_append_val(holes, hole);
            }
            reached = range.last;
        }
    }
    return missing;
}

void ranges_save(Ranges *ranges, GString *scratch, RangeSaver *save, void *context) {
    for (guint i = 0; ranges->changed && i < ranges->changed->len; i++) {
        guint number = g_array_index(ranges->changed, guint, i);
        RangeBlock *block = number < ranges->count ? ranges->numbered[number] : NULL;
        if (!block || !block->changed) {
            continue;
        }
        block->changed = false;
        g_string_truncate(scratch, 0);
        int64_t reached = 0;
        for (guint j = 0; j < block->count; j++) {
            bytes_put(scratch, (uint64_t)(block->ranges[j].first - reached));
            bytes_put(scratch, (uint64_t)(block->ranges[j].last - block->ranges[j].first));
            reached = block->ranges[j].last;
        }
        save(context, number, text_of_buffer(scratch));
    }
    for (guint number = ranges->count; number < ranges->stored_count; number++) {
        save(context, number, (Text){0});
    }
    ranges->stored_count = ranges->count;
    if (ranges->changed) {
        g_array_set_size(ranges->changed, 0);
    }
}

bool ranges_load(Ranges *ranges, Text bytes) {
    Range members[BLOCK_RANGES];
    guint count = 0;
    Bytes in = {bytes};
    for (uint64_t reached = 0; bytes_remain(&in) && count < BLOCK_RANGES; count++) {
        uint64_t first = reached + bytes_get(&in);
        reached = first + bytes_get(&in);
        members[count] = (Range){(int64_t)first, (int64_t)reached};
    }
    if (in.failed || in.rest.length > 0 || count == 0) {
        return false;
    }
    insert_block(ranges, find_block(ranges, members[0].first), members, count);
    ranges->stored_count = ranges->count;
    return true;
}
