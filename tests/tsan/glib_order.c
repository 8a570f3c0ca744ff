/* GLib's locks are bare futexes, which ThreadSanitizer cannot see. The linker sends our calls
 * through these, which tell it the order that each call guarantees. */
#include <glib.h>
#include <sanitizer/tsan_interface.h>

#define WRAP(name)                                                                                 \
    __typeof__(name) real_##name __asm__("__real_" #name);                                         \
    __typeof__(name) wrap_##name __asm__("__wrap_" #name)

WRAP(g_mutex_lock);
WRAP(g_mutex_unlock);
WRAP(g_async_queue_push);
WRAP(g_async_queue_push_front);
WRAP(g_async_queue_pop);
WRAP(g_thread_pool_new);
WRAP(g_thread_pool_push);
WRAP(g_thread_pool_free);
WRAP(g_atomic_rc_box_release_full);

void wrap_g_mutex_lock(GMutex *mutex) {
    real_g_mutex_lock(mutex);
    __tsan_acquire(mutex);
}

void wrap_g_mutex_unlock(GMutex *mutex) {
    __tsan_release(mutex);
    real_g_mutex_unlock(mutex);
}

void wrap_g_async_queue_push(GAsyncQueue *queue, void *item) {
    __tsan_release(queue);
    real_g_async_queue_push(queue, item);
}

void wrap_g_async_queue_push_front(GAsyncQueue *queue, void *item) {
    __tsan_release(queue);
    real_g_async_queue_push_front(queue, item);
}

void *wrap_g_async_queue_pop(GAsyncQueue *queue) {
    void *item = real_g_async_queue_pop(queue);
    __tsan_acquire(queue);
    return item;
}

typedef struct {
    GFunc function;
    void *context;
    char pushed; /* these two are only addresses to order by */
    char finished;
} Pool;

static void work(void *item, void *data) {
    Pool *pool = data;
    __tsan_acquire(&pool->pushed);
    pool->function(item, pool->context);
    __tsan_release(&pool->finished);
}

GThreadPool *wrap_g_thread_pool_new(GFunc function, void *context, gint threads, gboolean exclusive,
                                    GError **error) {
    Pool *pool = g_new(Pool, 1);
    *pool = (Pool){function, context};
    return real_g_thread_pool_new(work, pool, threads, exclusive, error);
}

/* GLib's last worker frees `threads`, in an order that is not seen. */
__attribute__((no_sanitize("thread"))) static Pool *pool_of(const GThreadPool *threads) {
    return threads->user_data;
}

gboolean wrap_g_thread_pool_push(GThreadPool *threads, void *item, GError **error) {
    __tsan_release(&pool_of(threads)->pushed);
    return real_g_thread_pool_push(threads, item, error);
}

void wrap_g_thread_pool_free(GThreadPool *threads, gboolean immediate, gboolean wait) {
    Pool *pool = pool_of(threads);
    real_g_thread_pool_free(threads, immediate, wait);
    if (wait) {
        __tsan_acquire(&pool->finished);
        g_free(pool);
    }
}

static _Thread_local GDestroyNotify box_clear;

static void clear_last(void *box) {
    __tsan_acquire(box);
    box_clear(box);
}

void wrap_g_atomic_rc_box_release_full(void *box, GDestroyNotify clear) {
    __tsan_release(box);
    box_clear = clear;
    real_g_atomic_rc_box_release_full(box, clear_last);
}
