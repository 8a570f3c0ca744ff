#include "common/io/process.h"

#include "common/io/log.h"

#include <signal.h>

enum {
    FIRST_BACKOFF_MS = 50,
    LONGEST_BACKOFF_MS = 2000,
    SLEEP_SLICE_MS = 50
};

static gint stopping;

int64_t clock_now_ms(void) {
    return g_get_real_time() / 1000;
}

int64_t clock_elapsed_ms(void) {
    return g_get_monotonic_time() / 1000;
}

static void on_signal(int number) {
    (void)number;
    __atomic_store_n(&stopping, true, __ATOMIC_SEQ_CST);
}

void stop_on_signals(void) {
    struct sigaction action = {.sa_handler = on_signal,
                               .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGINT, &action, NULL);
}

void stop_request(void) {
    g_atomic_int_set(&stopping, true);
}

bool stop_requested(void) {
    return g_atomic_int_get(&stopping);
}

void stop_sleep(int64_t duration_ms) {
    for (; duration_ms > 0 && !stop_requested(); duration_ms -= SLEEP_SLICE_MS) {
        g_usleep((gulong)MIN(duration_ms, SLEEP_SLICE_MS) * 1000);
    }
}

bool role_loop(RoleStep *step, void *role, gint *healthy, GError **error) {
    int32_t backoff_ms = 0;
    while (!stop_requested()) {
        g_autoptr(GError) cause = NULL;
        int64_t rest_ms = 0;
        bool done = step(role, &rest_ms, &cause);
        if (healthy) {
            g_atomic_int_set(healthy, done);
        }
        if (done) {
            if (backoff_ms > 0) {
                log_info("working again");
            }
            backoff_ms = 0;
        } else if (error_is(cause, ERROR_UNAVAILABLE)) {
            if (backoff_ms == 0) {
                log_warning("%s; retrying", cause->message);
            }
            backoff_ms = CLAMP(backoff_ms * 2, FIRST_BACKOFF_MS, LONGEST_BACKOFF_MS);
            rest_ms = g_random_int_range(backoff_ms / 2, backoff_ms);
        } else {
            return fail_with(error, &cause);
        }
        if (rest_ms == ROLE_FINISHED) {
            break;
        }
        stop_sleep(rest_ms);
    }
    return true;
}
