#include "check/devices.h"

#include "base/memory.h"
#include "check/bandwidth.h"
#include "check/seat.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

static void print_seat(int rank, const Seat *seat) {
    const GpuInfo *gpu = &seat->gpu;
    char uuid[UUID_TEXT_SIZE];
    printf("rank %d on %s, cores %s: ", rank, seat->host, seat->cores.list);
    if (*gpu->name)
        printf("%s, sm_%d, %.1f GiB, %s, driver for CUDA %s\n", gpu->name, gpu->capability,
               gpu->memory_bytes / 0x1p30, gpu_uuid_text(gpu, uuid), gpu->driver);
    else
        printf("no GPU (%s)\n", gpu->reason);
}

static void warn_of_gpu(const Seat *seats, int rank) {
    const Seat *seat = &seats[rank];
    if (seat->gpu.state == GPU_UNUSABLE)
        printf("warning: rank %d on %s cannot use its GPU: %s\n", rank, seat->host,
               seat->gpu.reason);
    for (int lower = 0; lower < rank; lower++)
        if (gpus_are_same(&seats[lower].gpu, &seat->gpu)) {
            printf("warning: ranks %d and %d share a GPU on %s, so they take turns and cannot use "
                   "NCCL; start one rank for each GPU, and check CUDA_VISIBLE_DEVICES\n",
                   lower, rank, seat->host);
            return;
        }
}

/* One line for each host, from its first rank that shares. */
static void warn_of_cores(const Seat *seats, int ranks, int rank) {
    char sharers[MESSAGE_SIZE] = "";
    bool crowded = false;
    for (int other = 0; other < ranks; other++) {
        if (!seats[other].cores.shared || strcmp(seats[other].host, seats[rank].host) != 0)
            continue;
        if (other < rank)
            return;
        message_append(sharers, "%s%d", *sharers ? ", " : "", other);
        crowded |= seats[other].cores.share < 1 - 1e-6;
    }
    printf("warning: ranks %s share cores on %s, %s\n", sharers, seats[rank].host,
           crowded ? "with less than one each, so they wait for each other; ask for more cores, or "
                     "start fewer ranks"
                   : "so timings will vary; bind them, as the job scripts or mpirun --bind-to do");
}

static void print_seats(const Seat *seats, int ranks) {
    for (int rank = 0; rank < ranks; rank++)
        print_seat(rank, &seats[rank]);
    for (int rank = 0; rank < ranks; rank++) {
        warn_of_gpu(seats, rank);
        if (seats[rank].cores.shared)
            warn_of_cores(seats, ranks, rank);
    }
    fflush(stdout);
}

static void print_bandwidths(const Bandwidths *all, int ranks, bool on_gpu) {
    printf("\nrank  copy GB/s%s%s\n", on_gpu ? "  to GPU GB/s  from GPU GB/s" : "",
           ranks > 1 ? "  exchange GB/s  exchange us" : "");
    for (int rank = 0; rank < ranks; rank++) {
        printf("%4d  %9.2f", rank, all[rank].copy / 1e9);
        if (on_gpu)
            printf("  %11.2f  %13.2f", all[rank].upload / 1e9, all[rank].download / 1e9);
        if (ranks > 1)
            printf("  %13.2f  %11.1f", all[rank].ranks.bandwidth / 1e9,
                   all[rank].ranks.latency * 1e6);
        putchar('\n');
    }
}

static void print_node_link(const RingLink *link, const char *library, const Seat *seats,
                            int rank) {
    if (link->sender != NO_RANK)
        printf("%-4s  %7.2f  %7.1f  %-3s  %s to %s\n", library, link->bandwidth / 1e9,
               link->latency * 1e6, link->uses_tcp ? "yes" : "no", seats[link->sender].host,
               seats[rank].host);
}

static void print_node_links(const Bandwidths *all, const Seat *seats, int ranks) {
    printf("\nby       GB/s       us  TCP  between hosts\n");
    for (int rank = 0; rank < ranks; rank++) {
        print_node_link(&all[rank].nodes_by_mpi, "MPI", seats, rank);
        print_node_link(&all[rank].nodes_by_nccl, "NCCL", seats, rank);
    }
}

/* Collective. Names the first host that has an InfiniBand adapter and does not use it. */
static void warn_of_tcp(const Job *job, const RingLink *link, const char *library,
                        const char *remedy) {
    Problem problem = {0};
    glob_t adapters = {0};
    if (link->sender != NO_RANK && link->uses_tcp &&
        glob("/sys/class/infiniband/*", 0, NULL, &adapters) == 0)
        problem_set(
            &problem,
            "%s between hosts looks like TCP (%.2f GB/s, %.1f us), though %s has InfiniBand "
            "(%s); check its port with ibstat, and %s",
            library, link->bandwidth / 1e9, link->latency * 1e6, job->host,
            strrchr(adapters.gl_pathv[0], '/') + 1, remedy);
    globfree(&adapters);
    if (!job_agree(job, &problem) && job->rank == 0)
        printf("warning: %s\n", problem.message);
}

ExitStatus command_devices(const Job *job, const Parameters *options) {
    /* The list comes first, since it explains a failure to connect. */
    GpuInfo gpu = machine_probe_gpu(job->gpu_index);
    Seat *seats = seats_gather(job, &gpu);
    if (job->rank == 0)
        print_seats(seats, job->ranks);

    Machine machine;
    machine_connect(&machine, job, options);
    if (job->rank == 0)
        printf("\ndevice     %s (%s)\ntransport  %s (%s)\n", machine.device, machine.device_reason,
               machine.transport_name, machine.transport_reason);
    fflush(stdout);
    Bandwidths mine = bandwidths_measure(&machine, job);
    Bandwidths *all = ALLOCATE(job, Bandwidths, job->ranks);
    job_gather_to_all(job, &mine, sizeof mine, all);
    if (job->rank == 0)
        print_bandwidths(all, job->ranks, machine.gpu != NULL);
    if (job->rank == 0 && job->ranks > 1)
        printf("\nMPI reduction over %d ranks: %.1f us\n", job->ranks,
               mine.reduction_seconds * 1e6);
    if (job->rank == 0 && job->nodes > 1)
        print_node_links(all, seats, job->ranks);
    warn_of_tcp(job, &mine.nodes_by_mpi, "MPI",
                "that MPI uses UCX or another RDMA library (with Open MPI, --mca pml ucx says why "
                "not)");
    warn_of_tcp(job, &mine.nodes_by_nccl, "NCCL",
                "NCCL_IB_DISABLE and NCCL_IB_HCA (NCCL_DEBUG=INFO shows its choice)");
    free(all);
    free(seats);
    machine_disconnect(&machine);
    return STATUS_FINISHED;
}
