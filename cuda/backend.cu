/* The GPU back end's table, and the flow of passes between host and GPU. */
#include "state.cuh"

#include <atomic>

namespace {

GpuBackend *self_of(Backend *backend) {
    return static_cast<GpuBackend *>(backend);
}

void *inbox(Backend *backend, size_t bytes) {
    return self_of(backend)->inbox_bytes.reserve(bytes);
}

Exchange pack_halo(Backend *backend, const Route *route, Sweep sweep) {
    GpuBackend *self = self_of(backend);
    size_t site_size = self->kernels->site_size;
    self->kernels->pack_halo(self, sweep, int(route->send_total));
    return {route, self->halo_out.data(), self->sites_for(sweep) + self->counts.owned * site_size,
            site_size};
}

/* Anything else that the interior depends on has been waited for by the host. So one interior
 * follows the other on `background` with no gap, since the boundary tends to finish first. */
void advance_interior(GpuBackend *self, const Pass *pass, Sweep sweep) {
    Gpu *gpu = self->gpu;
    self->passes_started += sweep == SWEEP_FORCE;
    if (self->overlapping)
        CUDA_CHECK(gpu, cudaStreamWaitEvent(gpu->background, self->foreground_done));
    self->kernels->advance(self, pass, sweep, self->chunks.data(),
                           self->built.chunks[PART_INTERIOR],
                           self->overlapping ? gpu->background : gpu->stream);
    if (self->overlapping)
        CUDA_CHECK(gpu, cudaEventRecord(self->background_done, gpu->background));
}

void advance_boundary(GpuBackend *self, const Pass *pass, Sweep sweep) {
    Gpu *gpu = self->gpu;
    int count = self->built.chunks[PART_BOUNDARY];
    self->kernels->advance(self, pass, sweep, self->chunks.data() + self->chunk_room - count, count,
                           gpu->stream);
    if (self->overlapping) {
        CUDA_CHECK(gpu, cudaEventRecord(self->foreground_done, gpu->stream));
        CUDA_CHECK(gpu, cudaStreamWaitEvent(gpu->stream, self->background_done));
    }
    /* With no particles, no block is there to post. */
    if (self->counts.owned == 0 && sweep == SWEEP_FORCE) {
        self->mailbox->slots[self->passes_started % 2].notice =
            Mailbox::notice_for(self->passes_started, false, LISTS_FRESH);
        self->mailbox->totals = {};
    }
}

void advance(Backend *backend, const Pass *pass, Sweep sweep, Part part) {
    Traced traced(part == PART_INTERIOR ? "interior" : "boundary");
    (part == PART_INTERIOR ? advance_interior : advance_boundary)(self_of(backend), pass, sweep);
}

void accept(Backend *backend) {
    GpuBackend *self = self_of(backend);
    self->motions.swap(self->next_motions);
    self->sites.swap(self->next_sites);
}

bool pass_is_done(Backend *backend) {
    GpuBackend *self = self_of(backend);
    uint64_t serial = self->passes_read + 1;
    return self->mailbox->slots[serial % 2].notice / Mailbox::SERIAL_UNIT == serial;
}

Outcome await_outcome(Backend *backend) {
    constexpr unsigned SPINS_PER_POLL = 1 << 16;
    GpuBackend *self = self_of(backend);
    for (unsigned spins = 1; !pass_is_done(backend); spins++) {
        job_idle(self->gpu->job);
        if (spins % SPINS_PER_POLL == 0)
            gpu_poll(self->gpu);
    }
    std::atomic_thread_fence(std::memory_order_acquire);
    const auto &slot = self->mailbox->slots[++self->passes_read % 2];
    Outcome outcome = slot.notice & Mailbox::DETAILED ? slot.outcome : outcome_quiet();
    outcome.lists = int64_t(slot.notice & Mailbox::AGE_MASK);
    return outcome;
}

void read_totals(Backend *backend, Totals *totals) {
    *totals = self_of(backend)->mailbox->totals;
}

/* A rebuild has a fixed latency, so a small system does better with fewer and longer lists. */
double best_skin(const Model *model, int64_t particles) {
    if (model->eam)
        return particles < 100000 ? 0.3 : 0.2;
    return particles < 100000 ? 0.45 : particles < 1000000 ? 0.35 : 0.28;
}

double host_bytes(double) {
    return 0;
}

void close(Backend *backend) {
    GpuBackend *self = self_of(backend);
    Gpu *gpu = self->gpu;
    gpu_wait(gpu);
    CUDA_CHECK(gpu, cudaEventDestroy(self->foreground_done));
    CUDA_CHECK(gpu, cudaEventDestroy(self->background_done));
    CUDA_CHECK(gpu, cudaFreeHost(self->mailbox));
    free(self->rules);
    destroy(self);
}

} // namespace

Backend *gpu_backend_create(Gpu *gpu, const Model *model) {
    GpuBackend *self = create<GpuBackend>(gpu->job, gpu, model);
    self->load = gpu_load;
    self->store = gpu_store;
    self->sample = gpu_sample;
    self->pack_leavers = gpu_pack_leavers;
    self->inbox = inbox;
    self->sort = gpu_sort;
    self->count_ghosts = gpu_count_ghosts;
    self->pack_ghosts = gpu_pack_ghosts;
    self->build_lists = gpu_build_lists;
    self->pack_halo = pack_halo;
    self->advance = advance;
    self->accept = accept;
    self->pass_is_done = pass_is_done;
    self->await_outcome = await_outcome;
    self->read_totals = read_totals;
    self->best_skin = best_skin;
    self->host_bytes = host_bytes;
    self->destroy = close;
    self->kernels = model->precision == PRECISION_MIXED ? &gpu_kernels_mixed : &gpu_kernels_double;
    gpu_prepare_lists(gpu);

    CUDA_CHECK(gpu, cudaEventCreateWithFlags(&self->foreground_done, cudaEventDisableTiming));
    CUDA_CHECK(gpu, cudaEventCreateWithFlags(&self->background_done, cudaEventDisableTiming));
    CUDA_CHECK(gpu, cudaHostAlloc(&self->mailbox, sizeof(Mailbox), cudaHostAllocMapped));
    new (self->mailbox) Mailbox();
    PassTally tally = {outcome_quiet(), 0, {}};
    self->pass_tally.upload(&tally, 1);
    return self;
}
