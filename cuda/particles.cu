/* Particles into, out of and within the GPU back end's arrays. */
#include "state.cuh"

namespace {

/* Particles cross to and from the host in batches, so that takes little GPU memory. */
constexpr int BATCH = 1 << 15;

/* Leaves only the kind in each site; the first sort makes the rest. */
__global__ void unpack(Owned owned, Arrivals arrivals, int count) {
    int i = item_index();
    if (i >= count)
        return;
    Resident resident = arrivals.settle(owned, i);
    owned.store(arrivals.first + i, resident);
    *reinterpret_cast<uint32_t *>(static_cast<char *>(owned.sites) +
                                  (arrivals.first + i) * owned.site_size) = resident.kind;
}

__global__ void pack_sample(MotionPlanes motions, const int *lengths, int stride, int count,
                            WeightedPoint *points) {
    int k = item_index();
    if (k >= count)
        return;
    motions.load_position(k * stride, points[k].position);
    points[k].weight = lengths[k * stride];
}

__global__ void pack_closed(Owned owned, MotionPlanes closed, int first, int count,
                            Particle *particles) {
    int i = item_index();
    if (i >= count)
        return;
    Particle particle = owned.load(first + i, owned.shelves[first + i]);
    Motion motion = closed.load(first + i);
    particle_take_closed(&particle, &motion);
    particles[i] = particle;
}

} // namespace

Owned reserve_spares(GpuBackend *self, int count) {
    Owned spare = self->owned();
    self->next_motions.reserve(6 * GpuBackend::plane_stride(count));
    spare.motions = GpuBackend::planes_of(self->next_motions);
    if (!(spare.common_mass > 0))
        spare.masses = self->spare_masses.reserve(count);
    spare.shelves = self->lengths.reserve(count); /* the old lists are of no more use */
    spare.labels = self->labels.reserve(std::max(count, self->shelf_count), self->shelf_count);
    spare.sites = self->next_sites.reserve(count * spare.site_size);
    return spare;
}

void adopt_spares(GpuBackend *self, int count) {
    self->accept(self);
    self->masses.swap(self->spare_masses);
    self->shelves.swap(self->lengths);
    self->shelf_count = std::max(count, self->shelf_count);
    self->free_count = self->shelf_count - count;
    self->counts = {count, 0, 0};
    self->forecasts.reserve(count);
    self->next_motions.reserve(6 * GpuBackend::plane_stride(count));
}

void gpu_load(Backend *backend, const Particles *particles, double skin) {
    GpuBackend *self = static_cast<GpuBackend *>(backend);
    self->kernels->prepare(self, skin);
    self->lead = float(longest_lead(skin));
    int count = int(particles->count);
    Owned spare = reserve_spares(self, count);
    for (int first = 0; first < count; first += BATCH) {
        int size = std::min(BATCH, count - first);
        Arrivals batch = {self->leavers.upload(particles->items + first, size),
                          first,
                          self->model->kinds,
                          nullptr,
                          0,
                          first};
        launch_each(self->gpu, size, unpack, spare, batch, size);
    }
    adopt_spares(self, count);
    self->forecasts.zeroed(count);
}

void gpu_sample(Backend *backend, int stride, WeightedPoint *points) {
    GpuBackend *self = static_cast<GpuBackend *>(backend);
    int count = (self->counts.owned + stride - 1) / stride;
    void *packed = self->inbox_bytes.reserve(count * sizeof *points);
    launch_each(self->gpu, count, pack_sample, self->owned().motions, self->lengths.data(), stride,
                count, static_cast<WeightedPoint *>(packed));
    gpu_download(self->gpu, points, packed, count * sizeof *points);
}

void gpu_store(Backend *backend, Particle *particles) {
    GpuBackend *self = static_cast<GpuBackend *>(backend);
    for (int first = 0; first < self->counts.owned; first += BATCH) {
        int size = std::min(BATCH, self->counts.owned - first);
        launch_each(self->gpu, size, pack_closed, self->owned(),
                    GpuBackend::planes_of(self->next_motions), first, size,
                    self->leavers.reserve(size));
        gpu_download(self->gpu, particles + first, self->leavers.data(), size * sizeof(Particle));
    }
}
