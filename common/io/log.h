/* One line an event on standard error, from any thread. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    LOG_INFO,
    LOG_WARNING,
    LOG_ERROR
} LogLevel;

/* Commands speak plainly. A role calls this, and its lines get a time, a level and its name. */
void log_as_role(const char *role, bool json);

void log_write(LogLevel level, const char *format, ...) G_GNUC_PRINTF(2, 3);
#define log_info(...) log_write(LOG_INFO, __VA_ARGS__)
#define log_warning(...) log_write(LOG_WARNING, __VA_ARGS__)
#define log_error(...) log_write(LOG_ERROR, __VA_ARGS__)

/* On a terminal, rewrites one line of progress, a few times a second at most. */
void log_progress(const char *format, ...) G_GNUC_PRINTF(1, 2);
void log_progress_end(void);
