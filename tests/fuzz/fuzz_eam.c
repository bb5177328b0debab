/* A libFuzzer target for the reader of potential files; docs/testing.md has the command. */
#include "io/potential/eam_file.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const Comm comm = {.ranks = 1};
    EamTables tables = {0};
    Problem problem = {0};
    if (eam_parse(&comm, (const char *)data, size, &tables, &problem) == problem.found)
        abort();
    free(tables.values);
    return 0;
}
