/* Kafka's record batches, as a direct fetch finds them in an answer. */
#include "common/io/kafka_batches.h"
#include "tests/fuzz/fuzz.h"

static bool lies_within(Text part, const void *start, size_t length) {
    uintptr_t from = (uintptr_t)part.at - (uintptr_t)start;
    return from <= length && part.length <= length - from;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_auto(KafkaBatches) batches = {0};
    kafka_batches_open(&batches, (Text){(const char *)data, size});
    for (KafkaMessage message; kafka_batches_next(&batches, &message);) {
        const GByteArray *inflated = batches.inflated;
        require(!batches.foreign);
        require(message.value.length == 0 || lies_within(message.value, data, size) ||
                (inflated && lies_within(message.value, inflated->data, inflated->len)));
    }
    return 0;
}
