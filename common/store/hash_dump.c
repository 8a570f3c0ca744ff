#include "common/store/hash_dump.h"

enum {
    TYPE_HASH_LISTPACK = 16,
    DUMP_VERSION = 10,
    LIST_AT = 3,     /* after the type and a two-byte length */
    LIST_HEADER = 6, /* its size and its count */
};

static void put_little(HashDump *dump, uint64_t value, size_t width) {
    uint64_t little = GUINT64_TO_LE(value);
    memcpy(dump->bytes + dump->length, &little, width);
    dump->length += width;
}

void hash_dump_begin(HashDump *dump) {
    dump->length = LIST_AT + LIST_HEADER;
    dump->entries = 0;
}

/* An entry is a tag, its contents, and the length of those two. */
static void put_text(HashDump *dump, Text text) {
    put_little(dump, 0x80 | text.length, 1);
    memcpy(dump->bytes + dump->length, text.at, text.length);
    dump->length += text.length;
    put_little(dump, 1 + text.length, 1);
    dump->entries++;
}

void hash_dump_text(HashDump *dump, const char *name, const char *value) {
    put_text(dump, text_of(name));
    put_text(dump, text_of(value));
}

void hash_dump_number(HashDump *dump, const char *name, Wide value) {
    static const size_t WIDTHS[] = {2, 3, 4, 8}; /* under the tags 0xf1 to 0xf4 */
    put_text(dump, text_of(name));
    if (value < INT64_MIN || value > INT64_MAX) {
        char digits[MONEY_TEXT_SIZE];
        put_text(dump, money_format(value, 0, digits));
        return;
    }
    size_t before = dump->length;
    if (value >= 0 && value < 0x80) {
        put_little(dump, (uint64_t)value, 1);
    } else {
        size_t kind = 0;
        while ((value < 0 ? ~value : value) >> (8 * WIDTHS[kind] - 1) != 0) {
            kind++;
        }
        put_little(dump, 0xf1 + kind, 1);
        put_little(dump, (uint64_t)value, WIDTHS[kind]);
    }
    put_little(dump, dump->length - before, 1);
    dump->entries++;
}

/* CRC-64 with the Jones polynomial, reflected, eight bytes at a step. */
static uint64_t crc_tables[8][256];

static void *fill_crc_tables(void *unused) {
    for (unsigned byte = 0; byte < 256; byte++) {
        uint64_t crc = byte;
        for (int bit = 1; bit <= 64; bit++) {
            crc = crc >> 1 ^ (crc & 1 ? 0x95ac9329ac4bc9b5U : 0);
            crc_tables[(bit - 1) / 8][byte] = crc;
        }
    }
    return unused;
}

static uint64_t crc64(const unsigned char *bytes, size_t length) {
    static GOnce once = G_ONCE_INIT;
    g_once(&once, fill_crc_tables, NULL);
    uint64_t crc = 0;
    for (; length >= 8; bytes += 8, length -= 8) {
        uint64_t word = 0;
        memcpy(&word, bytes, 8);
        word = GUINT64_FROM_LE(word) ^ crc;
        crc = 0;
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++) {
            crc ^= crc_tables[7 - i][word >> 8 * i & 0xff];
        }
    }
    for (; length > 0; bytes++, length--) {
        crc = crc >> 8 ^ crc_tables[0][(crc ^ *bytes) & 0xff];
    }
    return crc;
}

Text hash_dump_end(HashDump *dump) {
    put_little(dump, 0xff, 1);
    size_t end = dump->length;
    size_t list_bytes = end - LIST_AT;
    dump->length = 0;
    put_little(dump, TYPE_HASH_LISTPACK, 1);
    put_little(dump, 0x40 | list_bytes >> 8, 1);
    put_little(dump, list_bytes, 1);
    put_little(dump, list_bytes, 4);
    put_little(dump, dump->entries, 2);
    dump->length = end;
    put_little(dump, DUMP_VERSION, 2);
    put_little(dump, crc64(dump->bytes, dump->length), 8);
    return (Text){(const char *)dump->bytes, dump->length};
}
