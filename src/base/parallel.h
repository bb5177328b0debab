/* Threads for the host's loops over particles, which set up a run and write its files. */
#pragma once

/* With fewer items, waking the threads takes longer than the loop. */
enum { LEAST_PARALLEL_ITEMS = 1 << 16 };

#define PRAGMA(...) _Pragma(#__VA_ARGS__)

/* Stands before a loop over `count` items. The second takes OpenMP's clauses. */
#define PARALLEL_FOR(count) PARALLEL_FOR_WITH(count, )
#define PARALLEL_FOR_WITH(count, ...)                                                              \
    PRAGMA(omp parallel for if ((count) >= LEAST_PARALLEL_ITEMS) __VA_ARGS__)
