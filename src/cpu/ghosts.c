/* Finds the particles that are ghosts elsewhere. */
#include "base/memory.h"
#include "cpu/state.h"

#include <stdlib.h>

/* Advances next[zone] for each ghost, and with `link` also records it there. */
static void visit_ghosts(Cpu *cpu, const HaloPlan *plan, int64_t *next, bool link) {
    for (int i = 0; i < cpu->counts.owned; i++) {
        AnchorPosition position = cpu->anchor_positions[i];
        double fractions[3];
        anchor_fractions(&cpu->model->box, position, fractions);
        if (region_holds(&plan->core, fractions))
            continue;
        for (int zone = 0; zone < plan->zone_count; zone++) {
            if (!region_holds(&plan->zones[zone].region, fractions))
                continue;
            int64_t slot = next[zone]++;
            if (link) {
                cpu->links[slot] = (Link){i, zone};
                cpu->ghost_positions[slot] = ghost_position(&plan->zones[zone], position);
            }
        }
    }
}

void cpu_count_ghosts(Backend *backend, const HaloPlan *plan, int64_t *counts) {
    visit_ghosts((Cpu *)backend, plan, counts, false);
}

const void *cpu_pack_ghosts(Backend *backend, const HaloPlan *plan, const int64_t *starts) {
    Cpu *cpu = (Cpu *)backend;
    cpu->zones = plan->zones;
    cpu->link_count = (int)starts[plan->zone_count];
    RESERVE(cpu->job, cpu->links, cpu->link_count);
    RESERVE(cpu->job, cpu->ghost_positions, cpu->link_count);
    int64_t *next = ALLOCATE(cpu->job, int64_t, plan->zone_count);
    memcpy(next, starts, sizeof *next * (size_t)plan->zone_count);
    visit_ghosts(cpu, plan, next, true);
    free(next);
    return cpu->ghost_positions;
}
