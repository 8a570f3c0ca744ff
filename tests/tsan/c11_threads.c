/* librdkafka uses C11 threads. glibc's version of those goes round the pthread functions that
 * ThreadSanitizer watches, so these take their place. Its types have the same layout. */
#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <threads.h>

/* The parameters cannot have the reserved names that glibc's header gives them. */
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

static int result_of(int code) {
    return code == 0 ? thrd_success : code == ETIMEDOUT ? thrd_timedout : thrd_error;
}

typedef struct {
    thrd_start_t function;
    void *argument;
    int result;
} Start;

static void *run(void *data) {
    Start *start = data;
    start->result = start->function(start->argument);
    return start;
}

int thrd_create(thrd_t *thread, thrd_start_t function, void *argument) {
    Start *start = malloc(sizeof(Start));
    if (!start) {
        return thrd_nomem;
    }
    *start = (Start){function, argument};
    return result_of(pthread_create(thread, NULL, run, start));
}

int thrd_join(thrd_t thread, int *result) {
    void *start = NULL;
    int code = pthread_join(thread, &start);
    if (start && result) {
        *result = ((Start *)start)->result;
    }
    free(start);
    return result_of(code);
}

void call_once(once_flag *flag, void (*function)(void)) {
    pthread_once((pthread_once_t *)flag, function);
}

int mtx_lock(mtx_t *mutex) {
    return result_of(pthread_mutex_lock((pthread_mutex_t *)mutex));
}

int mtx_unlock(mtx_t *mutex) {
    return result_of(pthread_mutex_unlock((pthread_mutex_t *)mutex));
}

void mtx_destroy(mtx_t *mutex) {
    pthread_mutex_destroy((pthread_mutex_t *)mutex);
}

int cnd_wait(cnd_t *condition, mtx_t *mutex) {
    return result_of(pthread_cond_wait((pthread_cond_t *)condition, (pthread_mutex_t *)mutex));
}

int cnd_timedwait(cnd_t *condition, mtx_t *mutex, const struct timespec *until) {
    return result_of(
        pthread_cond_timedwait((pthread_cond_t *)condition, (pthread_mutex_t *)mutex, until));
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
