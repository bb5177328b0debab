/* Finds the particles that are ghosts elsewhere. */
#include "state.cuh"

namespace {

/* Advances next[zone] for each ghost, and records it there if `links` is given. */
__global__ void visit_ghosts(const AnchorPosition *anchors, int count, Box box, HaloPlan plan,
                             unsigned long long *next, Link *links, AnchorPosition *positions) {
    __shared__ Region regions[WARP];
    int i = item_index();
    AnchorPosition position = anchors[min(i, count - 1)];
    double fractions[3];
    anchor_fractions(&box, position, fractions);
    bool near_face = i < count && !region_holds(&plan.core, fractions);
    for (int first = 0; first < plan.zone_count && __syncthreads_or(near_face); first += WARP) {
        int zones = min(WARP, plan.zone_count - first);
        if (int(threadIdx.x) < zones)
            regions[threadIdx.x] = plan.zones[first + threadIdx.x].region;
        __syncthreads();
        unsigned inside = 0;
#pragma unroll 2
        for (int k = 0; near_face && k < zones; k++)
            inside |= unsigned(region_holds(&regions[k], fractions)) << k;
        for (; inside; inside &= inside - 1) {
            int zone = first + __ffs(int(inside)) - 1;
            unsigned peers = __match_any_sync(__activemask(), zone);
            int leader = __ffs(int(peers)) - 1;
            int lane = int(threadIdx.x % WARP);
            if (!links) {
                if (lane == leader)
                    atomicAdd(&next[zone], __popc(peers));
                continue;
            }
            unsigned long long slot = lane == leader ? atomicAdd(&next[zone], __popc(peers)) : 0;
            slot = __shfl_sync(peers, slot, leader) + __popc(peers & ((1U << lane) - 1));
            links[slot] = {i, zone};
            positions[slot] = ghost_position(&plan.zones[zone], position);
        }
    }
}

void visit(GpuBackend *self, const HaloPlan *plan, Link *links, AnchorPosition *positions) {
    HaloPlan on_device = *plan;
    on_device.zones = self->zones.data();
    launch_each(self->gpu, self->counts.owned, visit_ghosts, self->anchor_positions,
                self->counts.owned, self->model->box, on_device, self->cursors.data(), links,
                positions);
}

} // namespace

void gpu_count_ghosts(Backend *backend, const HaloPlan *plan, int64_t *counts) {
    Traced traced("count ghosts");
    GpuBackend *self = static_cast<GpuBackend *>(backend);
    if (self->plan_serial != plan->serial) {
        self->plan_serial = plan->serial;
        self->zones.upload(plan->zones, plan->zone_count);
        self->kernels->set_zones(self, plan);
    }
    self->cursors.zeroed(plan->zone_count);
    visit(self, plan, nullptr, nullptr);
    gpu_download(self->gpu, counts, self->cursors.data(), plan->zone_count * sizeof *counts);
}

const void *gpu_pack_ghosts(Backend *backend, const HaloPlan *plan, const int64_t *starts) {
    Traced traced("pack ghosts");
    GpuBackend *self = static_cast<GpuBackend *>(backend);
    self->link_count = int(starts[plan->zone_count]);
    gpu_upload(self->gpu, self->cursors.data(), starts, plan->zone_count * sizeof *starts);
    visit(self, plan, self->links.reserve(self->link_count),
          self->ghost_positions.reserve(self->link_count));
    return self->ghost_positions.data();
}
