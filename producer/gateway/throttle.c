#include "producer/gateway/throttle.h"

#define BURST_US ((int64_t)THROTTLE_BURST_S * G_USEC_PER_SEC)

/* Each request pushes its terminal's "paid until" time on by one interval. A terminal whose time
 * has passed is like one never seen, so the table holds only the recently busy. */
struct Throttle {
    GMutex lock;
    int64_t interval_us;
    int64_t swept_us;
    GHashTable *paid_until_us;
};

Throttle *throttle_new(int64_t per_second) {
    Throttle *throttle = g_new0(Throttle, 1);
    throttle->interval_us = G_USEC_PER_SEC / per_second;
    throttle->paid_until_us = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return throttle;
}

void throttle_free(Throttle *throttle) {
    g_hash_table_unref(throttle->paid_until_us);
    g_free(throttle);
}

static gboolean has_passed(void *key, void *until_us, void *now_us) {
    (void)key;
    return *(int64_t *)until_us <= *(int64_t *)now_us;
}

bool throttle_admit(Throttle *throttle, const LedgerId *id, int64_t now_us) {
    char key[2 * MAX_ID_BYTES + 2];
    g_snprintf(key, sizeof key, "%.*s\n%.*s", TEXT_ARGS(id->store_id), TEXT_ARGS(id->terminal_id));
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&throttle->lock);
    if (now_us - throttle->swept_us > G_USEC_PER_SEC) {
        g_hash_table_foreach_remove(throttle->paid_until_us, has_passed, &now_us);
        throttle->swept_us = now_us;
    }
    int64_t *until_us = g_hash_table_lookup(throttle->paid_until_us, key);
    if (!until_us) {
        if (g_hash_table_size(throttle->paid_until_us) >= MAX_THROTTLED) {
            return true; /* its first request, which is always within the rate */
        }
        until_us = g_new0(int64_t, 1);
        g_hash_table_insert(throttle->paid_until_us, g_strdup(key), until_us);
    }
    int64_t next_us = MAX(*until_us, now_us) + throttle->interval_us;
    if (next_us > now_us + BURST_US) {
        return false;
    }
    *until_us = next_us;
    return true;
}
