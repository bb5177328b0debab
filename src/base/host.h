/* What Linux tells of this process and the host's other users. */
#pragma once

/* The clock, less all time that the calling thread has been kept waiting for a core. What it
 * measures is slow because of the rank itself, and not because the host is busy. */
double host_own_seconds(void);

/* How long that many OpenMP threads have been kept waiting, added up. */
double host_queued_seconds(int threads);

/* The memory that is installed, or the limit that a scheduler or container has set if that is less.
 */
double host_memory_bytes(void);

/* The same, or what is free if that is less. */
double host_available_bytes(void);

/* The most memory that this process has held. */
double host_peak_bytes(void);
