#include "base/memory.h"

#include "base/failure.h"
#include "base/host.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#define REMEDY "use more nodes, ask the scheduler for more memory, or run fewer particles"

/* Stands before each array of memory_reserve(). */
typedef union ArrayHeader {
    size_t bytes;
    max_align_t alignment;
} ArrayHeader;

NORETURN static void fail_to_allocate(const Comm *comm, double bytes) {
    fail(comm, STATUS_FAILED, "out of host memory: could not get %.1f MB more; " REMEDY,
         bytes / 1e6);
}

/* Faulting in small pages would take longer than filling them. The advice may be ignored. */
static void prefer_huge_pages(char *memory, size_t bytes) {
    const size_t huge = (size_t)1 << 21;
    size_t skipped = -(uintptr_t)memory % huge;
    if (bytes > 2 * huge)
        madvise(memory + skipped, (bytes - skipped) / huge * huge, MADV_HUGEPAGE);
}

void *memory_allocate(const Comm *comm, int64_t count, size_t item_size) {
    void *memory = calloc(count > 0 ? (size_t)count : 1, item_size);
    if (!memory)
        fail_to_allocate(comm, (double)count * (double)item_size);
    prefer_huge_pages(memory, (size_t)count * item_size);
    return memory;
}

char *memory_format(const Comm *comm, const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        fail_to_allocate(comm, MESSAGE_SIZE);
    return text;
}

void *memory_reserve(const Comm *comm, void *array, int64_t count, size_t item_size) {
    ArrayHeader *header = array ? (ArrayHeader *)array - 1 : NULL;
    double wanted = (double)count * (double)item_size;
    if (header && (double)header->bytes >= wanted)
        return array;
    if (wanted > 0x1p60)
        fail_to_allocate(comm, wanted);
    size_t bytes = (size_t)(count + count / 16 + 16) * item_size;
    ArrayHeader *grown = realloc(header, sizeof *grown + bytes);
    if (!grown)
        fail_to_allocate(comm, wanted);
    grown->bytes = bytes;
    return grown + 1;
}

void memory_release(void *array) {
    if (array)
        free((ArrayHeader *)array - 1);
}

void memory_require(const Comm *comm, double bytes, const char *purpose) {
    double limit = host_memory_bytes();
    comm_reduce_on_node(comm, &bytes, 1);
    fail_if_any(
        comm, bytes > limit, STATUS_FAILED,
        "too little host memory: %s needs %.1f GB on %s, which has %.1f GB for this job; " REMEDY,
        purpose, bytes / 1e9, comm->host, limit / 1e9);
}
