/* Host memory. Running out ends the job, so no caller sees NULL. */
#pragma once

#include "base/comm.h"

#include <stddef.h>
#include <stdint.h>

/* Zeroed; release with free(). */
void *memory_allocate(const Comm *comm, int64_t count, size_t item_size);

/* A formatted string; release with free(). */
char *memory_format(const Comm *comm, const char *format, ...) PRINTF_LIKE(2);

/* Grows `array`, which is NULL or came from here, to hold `count` items, and keeps its content.
 * It leaves room to spare and never shrinks. Release with memory_release(). */
void *memory_reserve(const Comm *comm, void *array, int64_t count, size_t item_size);
void memory_release(void *array);

#define ALLOCATE(comm, type, count) ((type *)memory_allocate(comm, count, sizeof(type)))
#define RESERVE(comm, array, count) ((array) = memory_reserve(comm, array, count, sizeof *(array)))

/* Collective. Fails if the ranks of a node together need more than they may have. The kernel would
 * grant that memory, and kill the job without a word once it is used. */
void memory_require(const Comm *comm, double bytes, const char *purpose);
