#include "common/core/text.h"

int text_compare(Text a, Text b) {
    size_t shared = MIN(a.length, b.length);
    int order = shared ? memcmp(a.at, b.at, shared) : 0;
    return order ? order : (a.length > b.length) - (a.length < b.length);
}

char *text_copy(Text text) {
    return g_strndup(text.length ? text.at : "", text.length);
}

bool text_is_plain(Text text) {
    size_t ascii = 0;
    while (ascii < text.length && (unsigned char)(text.at[ascii] - ' ') < 0x5f) {
        ascii++;
    }
    if (ascii == text.length) {
        return true;
    }
    if (!g_utf8_validate_len(text.at, text.length, NULL)) {
        return false;
    }
    for (const char *at = text.at; at < text.at + text.length; at = g_utf8_next_char(at)) {
        if (g_unichar_iscntrl(g_utf8_get_char(at))) {
            return false;
        }
    }
    return true;
}

char *text_printable(Text text, size_t limit) {
    g_autofree char *valid =
        g_utf8_make_valid(text.length ? text.at : "", (gssize)MIN(text.length, limit));
    GString *shown = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at);
        if (g_unichar_iscntrl(letter)) {
            g_string_append_printf(shown, "\\x%02x", letter);
        } else {
            g_string_append_unichar(shown, letter);
        }
    }
    g_string_append(shown, text.length > limit ? "..." : "");
    return g_string_free(shown, FALSE);
}

bool text_to_int(Text text, int64_t *value) {
    bool negative = text.length > 0 && text.at[0] == '-';
    int64_t sum = 0;
    for (size_t i = negative; i < text.length; i++) {
        int digit = text.at[i] - '0';
        if (digit < 0 || digit > 9 || __builtin_mul_overflow(sum, 10, &sum) ||
            __builtin_add_overflow(sum, negative ? -digit : digit, &sum)) {
            return false;
        }
    }
    *value = sum;
    return text.length > (size_t)negative;
}

int text_index(Text text, const char *const *names) {
    for (int i = 0; names[i]; i++) {
        if (text_is(text, names[i])) {
            return i;
        }
    }
    return -1;
}

void buffer_free(void *buffer) {
    g_string_free(buffer, TRUE);
}
