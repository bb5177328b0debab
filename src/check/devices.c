#include "check/devices.h"

#include "base/memory.h"
#include "check/bandwidth.h"
#include "run/placement.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

static void print_placement(int rank, const Placement *placement) {
    const GpuInfo *gpu = &placement->gpu;
    char uuid[UUID_TEXT_SIZE];
    printf("rank %d on %s, cores %s: ", rank, placement->host, placement->cores.list);
    if (*gpu->name)
        printf("%s, sm_%d, %.1f GiB, %s, driver for CUDA %s\n", gpu->name, gpu->capability,
               gpu->memory_bytes / 0x1p30, gpu_uuid_text(gpu, uuid), gpu->driver);
    else
        printf("no GPU (%s)\n", gpu->reason);
}

static void warn_of_gpu(const Placement *placements, int rank) {
    const Placement *placement = &placements[rank];
    if (placement->gpu.state == GPU_UNUSABLE)
        printf("warning: rank %d on %s cannot use its GPU: %s\n", rank, placement->host,
               placement->gpu.reason);
    for (int lower = 0; lower < rank; lower++)
        if (gpus_are_same(&placements[lower].gpu, &placement->gpu)) {
            printf("warning: ranks %d and %d share a GPU on %s, so they take turns and cannot use "
                   "NCCL; start one rank for each GPU, and check CUDA_VISIBLE_DEVICES\n",
                   lower, rank, placement->host);
            return;
        }
}

/* One line for each host, from its first rank that shares. */
static void warn_of_cores(const Placement *placements, int ranks, int rank) {
    char sharers[MESSAGE_SIZE] = "";
    bool crowded = false;
    for (int other = 0; other < ranks; other++) {
        if (!placements[other].cores.shared ||
            strcmp(placements[other].host, placements[rank].host) != 0)
            continue;
        if (other < rank)
            return;
        message_append(sharers, "%s%d", *sharers ? ", " : "", other);
        crowded |= placements[other].cores.share < 1 - 1e-6;
    }
    printf("warning: ranks %s share cores on %s, %s\n", sharers, placements[rank].host,
           crowded ? "with less than one each, so they wait for each other; ask for more cores, or "
                     "start fewer ranks"
                   : "so timings will vary; bind them, as the job scripts or mpirun --bind-to do");
}

static void print_placements(const Placement *placements, int ranks) {
    for (int rank = 0; rank < ranks; rank++)
        print_placement(rank, &placements[rank]);
    for (int rank = 0; rank < ranks; rank++) {
        warn_of_gpu(placements, rank);
        if (placements[rank].cores.shared)
            warn_of_cores(placements, ranks, rank);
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

static void print_node_link(const RingLink *link, const char *library, const Placement *placements,
                            int rank) {
    if (link->sender != NO_RANK)
        printf("%-4s  %7.2f  %7.1f  %-3s  %s to %s\n", library, link->bandwidth / 1e9,
               link->latency * 1e6, link->uses_tcp ? "yes" : "no", placements[link->sender].host,
               placements[rank].host);
}

static void print_node_links(const Bandwidths *all, const Placement *placements, int ranks) {
    printf("\nby       GB/s       us  TCP  between hosts\n");
    for (int rank = 0; rank < ranks; rank++) {
        print_node_link(&all[rank].nodes_by_mpi, "MPI", placements, rank);
        print_node_link(&all[rank].nodes_by_nccl, "NCCL", placements, rank);
    }
}

/* Collective. Names the first host that has an InfiniBand adapter and does not use it. */
static void warn_of_tcp(const Comm *comm, const RingLink *link, const char *library,
                        const char *remedy) {
    Problem problem = {0};
    glob_t adapters = {0};
    if (link->sender != NO_RANK && link->uses_tcp &&
        glob("/sys/class/infiniband/*", 0, NULL, &adapters) == 0)
        problem_set(
            &problem,
            "%s between hosts looks like TCP (%.2f GB/s, %.1f us), though %s has InfiniBand "
            "(%s); check its port with ibstat, and %s",
            library, link->bandwidth / 1e9, link->latency * 1e6, comm->host,
            strrchr(adapters.gl_pathv[0], '/') + 1, remedy);
    globfree(&adapters);
    if (!comm_agree(comm, &problem) && comm->rank == 0)
        printf("warning: %s\n", problem.message);
}

ExitStatus command_devices(const Comm *comm, const Parameters *options) {
    /* The list comes first, since it explains a failure to connect. */
    GpuInfo gpu = machine_probe_gpu(comm->gpu_index);
    Placement *placements = placements_gather(comm, &gpu);
    if (comm->rank == 0)
        print_placements(placements, comm->ranks);

    Machine machine;
    machine_connect(&machine, comm, options);
    if (comm->rank == 0)
        printf("\ndevice     %s (%s)\ntransport  %s (%s)\n", machine.device_name,
               machine.device_reason, machine.transport_name, machine.transport_reason);
    fflush(stdout);
    Bandwidths mine = bandwidths_measure(&machine, comm);
    Bandwidths *all = ALLOCATE(comm, Bandwidths, comm->ranks);
    comm_gather_to_all(comm, &mine, sizeof mine, all);
    if (comm->rank == 0)
        print_bandwidths(all, comm->ranks, machine.gpu);
    if (comm->rank == 0 && comm->ranks > 1)
        printf("\nMPI reduction over %d ranks: %.1f us\n", comm->ranks,
               mine.reduction_seconds * 1e6);
    if (comm->rank == 0 && comm->nodes > 1)
        print_node_links(all, placements, comm->ranks);
    warn_of_tcp(comm, &mine.nodes_by_mpi, "MPI",
                "that MPI uses UCX or another RDMA library (with Open MPI, --mca pml ucx says why "
                "not)");
    warn_of_tcp(comm, &mine.nodes_by_nccl, "NCCL",
                "NCCL_IB_DISABLE and NCCL_IB_HCA (NCCL_DEBUG=INFO shows its choice)");
    free(all);
    free(placements);
    machine_disconnect(&machine);
    return STATUS_FINISHED;
}
