/* A borrowed run of bytes. It need not end in NUL, and is empty when zeroed. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const char *at;
    size_t length;
} Text;

/* The arguments of a "%.*s". */
#define TEXT_ARGS(text) (int)(text).length, (text).length ? (text).at : ""

static inline Text text_of(const char *string) {
    return (Text){string, string ? strlen(string) : 0};
}

static inline Text text_of_buffer(const GString *buffer) {
    return (Text){buffer->str, buffer->len};
}

/* Ids are short, and a loop in line compares them sooner than a call to memcmp. */
static inline bool text_equal(Text a, Text b) {
    if (a.length != b.length) {
        return false;
    }
    size_t same = 0;
    while (same < a.length && a.at[same] == b.at[same]) {
        same++;
    }
    return same == a.length;
}

static inline bool text_is(Text text, const char *string) {
    return text_equal(text, text_of(string));
}

static inline void text_append(GString *buffer, Text text) {
    if (text.length > 0) {
        g_string_append_len(buffer, text.at, (gssize)text.length);
    }
}

int text_compare(Text a, Text b);
char *text_copy(Text text);

/* Whether it is UTF-8 without control characters. */
bool text_is_plain(Text text);

/* A copy that is safe on one line of a log or terminal, cut to about `limit` bytes. */
char *text_printable(Text text, size_t limit);

/* Reads a whole decimal integer, with an optional minus sign. */
bool text_to_int(Text text, int64_t *value);

/* The position of `text` in a NULL-terminated list, or -1. */
int text_index(Text text, const char *const *names);

/* Frees a GString, as the free function of a container. */
void buffer_free(void *buffer);
