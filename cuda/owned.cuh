/* The owned particles as kernels see them. */
#pragma once

#include "device.cuh"

/* The shelf of a particle that has been sent away. */
constexpr int NO_SHELF = -1;

/* Motions as six planes, so that a warp reads whole lines. */
struct MotionPlanes {
    double *values;
    size_t stride;

    __device__ void load_position(int index, double position[3]) const {
        for (int k = 0; k < 3; k++)
            position[k] = values[k * stride + index];
    }

    __device__ Motion load(int index) const {
        Motion motion;
        load_position(index, motion.position);
        for (int k = 0; k < 3; k++)
            motion.velocity[k] = values[(3 + k) * stride + index];
        return motion;
    }

    __device__ void store(int index, const Motion &motion) const {
        for (int k = 0; k < 3; k++) {
            values[k * stride + index] = motion.position[k];
            values[(3 + k) * stride + index] = motion.velocity[k];
        }
    }
};

/* What a sort moves of a particle. Its label stays on one shelf for as long as the rank owns it. */
struct Resident {
    Motion motion;
    double mass;
    int shelf;
    uint32_t kind;
    Forecast forecast;
};

/* One copy of the owned particles. */
struct Owned {
    MotionPlanes motions;
    double *masses; /* unused if all have `common_mass` */
    double common_mass;
    int *shelves;
    Label *labels;
    void *sites;
    size_t site_size;
    Forecast *forecasts; /* both copies share these, since a hint may be a step off */
    float lead;

    __device__ double mass(int index) const {
        return common_mass > 0 ? common_mass : masses[index];
    }

    __device__ Label *label(int index) const {
        return &labels[shelves[index]];
    }

    __device__ uint32_t tag(int index) const {
        return tag_of_site(sites, site_size, index);
    }

    __device__ Particle load(int index, int shelf) const {
        Particle particle = {
            motions.load(index), {}, mass(index), label_with_wraps(labels[shelf], tag(index))};
        particle.forecast = forecasts[index];
        return particle;
    }

    /* Moves the particle's wraps into its label, so its next site must start with none. */
    __device__ Resident settle(int index) const {
        Resident resident = {motions.load(index), mass(index), shelves[index], tag(index),
                             forecasts[index]};
        if (tag_has_wraps(resident.kind))
            labels[resident.shelf] = label_with_wraps(labels[resident.shelf], resident.kind);
        resident.kind &= 0xff;
        return resident;
    }

    __device__ void store(int index, const Resident &resident) const {
        motions.store(index, resident.motion);
        shelves[index] = resident.shelf;
        if (!(common_mass > 0))
            masses[index] = resident.mass;
    }
};

/* Particles new to this rank. They take the shelves that leavers freed, and then fresh ones. */
struct Arrivals {
    const Particle *particles;
    int first; /* the number of the first, after the owned ones */
    Kinds kinds;
    const int *free_shelves;
    int free_count, shelf_count;

    __device__ Resident settle(const Owned &to, int arrival) const {
        const Particle &particle = particles[arrival];
        int shelf = arrival < free_count ? free_shelves[free_count - 1 - arrival]
                                         : shelf_count + arrival - free_count;
        to.labels[shelf] = particle.label;
        return {particle.motion, particle.mass, shelf,
                uint32_t(kind_of(&kinds, particle.label.species)), particle.forecast};
    }
};
