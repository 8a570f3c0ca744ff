/* MessagePack. Writing is msgpack-c's. Reading is a cursor of our own, because that library's C
 * reader has no limits: it allocates whatever a five-byte array header claims. */
#pragma once

#include "common/core/error.h"
#include "common/core/text.h"

#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

enum {
    MAX_NESTING = 16
};

void pack_nil(GString *out);
void pack_int(GString *out, int64_t value);
void pack_text(GString *out, Text text);
void pack_array(GString *out, size_t count);
/* Keys are sorted, so equal documents give equal bytes. */
void pack_document(GString *out, const json_t *document);

typedef enum {
    PACK_INVALID, /* cut short, or longer than what is left could hold */
    PACK_NIL,
    PACK_BOOL,
    PACK_INT,
    PACK_REAL,
    PACK_TEXT,
    PACK_ARRAY,
    PACK_MAP,
    PACK_OTHER, /* binary, an extension, or an integer above 2^63-1 */
} PackKind;

typedef struct {
    PackKind kind;
    int64_t number; /* an integer, a boolean, a real's bits, or the count of an array or map */
    Text text;
} PackValue;

PackValue unpack_any(Text *rest);

/* Takes one value from the front of `rest`; of an array or map, only its header. The forms that
 * uploads are made of are read here, in line, and the rest by unpack_any. */
static inline __attribute__((always_inline)) PackValue unpack_next(Text *rest) {
    if (rest->length == 0) {
        return (PackValue){PACK_INVALID};
    }
    const char *after = rest->at + 1;
    size_t left = rest->length - 1;
    size_t tag = (unsigned char)rest->at[0];
    if (tag < 0x80) {
        *rest = (Text){after, left};
        return (PackValue){PACK_INT, (int64_t)tag};
    }
    if (tag >= 0xcc && tag <= 0xcf && left >= 8) {
        size_t width = (size_t)1 << (tag - 0xcc);
        uint64_t word = 0;
        memcpy(&word, after, 8);
        word = GUINT64_FROM_BE(word) >> (64 - 8 * width);
        *rest = (Text){after + width, left - width};
        return (PackValue){word <= INT64_MAX ? PACK_INT : PACK_OTHER, (int64_t)word};
    }
    if (tag >= 0xa0 && tag < 0xc0 && tag - 0xa0 <= left) {
        size_t length = tag - 0xa0;
        *rest = (Text){after + length, left - length};
        return (PackValue){PACK_TEXT, (int64_t)length, {after, length}};
    }
    if (tag >= 0x90 && tag < 0xa0 && tag - 0x90 <= left) {
        *rest = (Text){after, left};
        return (PackValue){PACK_ARRAY, (int64_t)tag - 0x90};
    }
    return unpack_any(rest);
}

/* Takes the members of a value just read, to any depth. */
bool unpack_skip(Text *rest, PackValue value);
/* Reads all of `bytes` as one document, with text keys and at most MAX_NESTING levels. */
json_t *unpack_document(Text bytes, GError **error);

static inline Text document_text(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return (Text){json_string_value(value), json_string_length(value)};
}

static inline int64_t document_int(const json_t *object, const char *key, int64_t otherwise) {
    const json_t *value = json_object_get(object, key);
    return json_is_integer(value) ? json_integer_value(value) : otherwise;
}

static inline json_t *document_of_text(Text text) {
    return json_stringn(text.length ? text.at : "", text.length);
}
