#include "common/store/backlog.h"

enum {
    QUIET_MS = 3000
};

bool backlog_is_clearing(Backlog *backlog, const Heads *heads, int64_t now_ms) {
    int64_t offsets = 0;
    for (int i = 0; i < (int)heads->each->len; i++) {
        offsets += heads_at(heads, i)->behind ? heads_at(heads, i)->offset : 0;
    }
    if (offsets != backlog->offsets) {
        *backlog = (Backlog){offsets, now_ms};
    }
    return offsets > 0 && now_ms - backlog->moved_ms < QUIET_MS;
}

int64_t backlog_front_ms(const Heads *heads) {
    int64_t front_ms = FOREVER_MS;
    for (int i = 0; i < (int)heads->each->len; i++) {
        const Head *head = heads_at(heads, i);
        front_ms = head->behind ? MIN(front_ms, head->late_from_ms) : front_ms;
    }
    return front_ms;
}
