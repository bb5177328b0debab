/* Sources in shared memory, summed by one target for each thread. */
#pragma once

#include "gravity/kernels.cuh"

extern "C" {
#include "physics/gravity_pair.h"
}

/* Calls `launch` with two constants for a kernel to be compiled for: whether the law is a spline,
 * and whether the loops are general, with the potential and several softenings. General ones give
 * the bits of the others where both apply. */
template <class Launch> void with_law_of(const Workspace *w, bool measure, Launch launch) {
    auto with_spline = [&](auto spline) {
        if (measure || !w->law.one_softening)
            launch(spline, std::true_type());
        else
            launch(spline, std::false_type());
    };
    if constexpr (NBODY_PERIODIC)
        with_spline(std::true_type());
    else
        w->law.spline ? with_spline(std::true_type()) : with_spline(std::false_type());
}

/* These differ between the precisions, so each file gets its own. */
namespace {

struct Target {
    Vector at;
    real softening2;
    int number;
    PartialSum sum;

    Target() = default;

    __device__ Target(const Source &source, const double centre[3], int source_number)
        : at(point_mass_from(source.at, 0, centre).at),
          softening2(softening2_of(source.softening2)), number(source_number), sum() {}
};

template <int Size, bool General> struct SourceBatch {
    PointMass points[Size];
    real softenings2[General ? Size : 1];
    int numbers[General ? Size : 1];

    __device__ Vector put(int at, const Source *sources, int number, const double centre[3]) {
        const PointMass point = point_mass_from(sources[number].at, sources[number].mass, centre);
        points[at] = point;
        if constexpr (General) {
            softenings2[at] = softening2_of(sources[number].softening2);
            numbers[at] = number;
        }
        return point.at;
    }

    template <Softening Kind, int Count>
    __device__ void act_on(Target (&targets)[Count], int count) const {
#pragma unroll(sizeof(real) * Count > 16 ? 2 : Kind == SPLINE ? 4 : 8)
        for (int k = 0; k < count; k++)
            for (Target &target : targets)
                if constexpr (General)
                    add_point(&target.sum, target.at, points[k],
                              real_larger(target.softening2, softenings2[k]),
                              numbers[k] == target.number, {Kind, true});
                else
                    add_point(&target.sum, target.at, points[k], targets[0].softening2, false,
                              {Kind, false});
    }
};

} // namespace
