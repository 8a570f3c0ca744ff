/* Stands in for libFuzzer: runs a target on each file given, whole and cut short. */
#include "tests/fuzz/fuzz.h"

enum {
    CUTS = 40
};

int main(int argc, char **argv) {
    require(argc > 1);
    for (int i = 1; i < argc; i++) {
        g_autofree char *content = NULL;
        size_t size = 0;
        (void)printf("%s\n", argv[i]);
        require(g_file_get_contents(argv[i], &content, &size, NULL));
        for (size_t cut = 0; cut < size; cut += size / CUTS + 1) {
            /* A block of its own, so that ASan sees a read past the end. */
            g_autofree uint8_t *input = g_memdup2(content, size - cut);
            LLVMFuzzerTestOneInput(input, size - cut);
        }
    }
    return 0;
}
