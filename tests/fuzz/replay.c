/* Runs a fuzz target on each file of a folder. The sanitizers and the target's own checks judge it. */
#include "tests/fuzz/fuzz.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void replay(const char *path) {
    static uint8_t bytes[1 << 16];
    FILE *file = fopen(path, "rb");
    if (file == NULL)
        abort();
    size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    /* Each beginning of the file too, in memory of just its size, so that a read past the end is caught. */
    for (size_t part = 1; part <= size; part++) {
        uint8_t *copy = memcpy(malloc(part), bytes, part);
        LLVMFuzzerTestOneInput(copy, part);
        free(copy);
    }
}

int main(int argc, char **argv) {
    char pattern[4096];
    glob_t found;
    snprintf(pattern, sizeof pattern, "%s/*", argc > 1 ? argv[1] : ".");
    if (glob(pattern, 0, NULL, &found) != 0)
        return 1;
    for (size_t i = 0; i < found.gl_pathc; i++)
        replay(found.gl_pathv[i]);
    printf("replayed %zu files\n", found.gl_pathc);
    globfree(&found);
    return 0;
}
