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

/* Takes one value from the front of `rest`; of an array or map, only its header. */
PackValue unpack_next(Text *rest);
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
