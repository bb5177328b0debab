/* Sources in shared memory, summed by one target for each thread. */
#pragma once

#include "gravity/kernels.cuh"

extern "C" {
#include "physics/gravity_pair.h"
}

/* What a kernel is compiled for. Each gives the bits of the one before it where both apply. */
enum class Pairs { plain, plummer, spline };

template <class Launch> void with_pairs_of(const Workspace *w, bool measure, Launch launch) {
    if (w->law.spline)
        launch(std::integral_constant<Pairs, Pairs::spline>());
    else if (measure || !w->law.one_softening)
        launch(std::integral_constant<Pairs, Pairs::plummer>());
    else
        launch(std::integral_constant<Pairs, Pairs::plain>());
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

    __device__ Gravitation gravitation(bool measure) const {
        return {{sum.x, sum.y, sum.z}, measure ? sum.potential : 0};
    }
};

template <int Size, Pairs Kind> struct SourceBatch {
    PointMass points[Size];
    real softenings2[Kind == Pairs::plain ? 1 : Size];
    int numbers[Kind == Pairs::plain ? 1 : Size];

    __device__ void put(int at, const Source *sources, int number, const double centre[3]) {
        points[at] = point_mass_from(sources[number].at, sources[number].mass, centre);
        if constexpr (Kind != Pairs::plain) {
            softenings2[at] = softening2_of(sources[number].softening2);
            numbers[at] = number;
        }
    }

    template <int Count> __device__ void act_on(Target (&targets)[Count], int count) const {
#pragma unroll(sizeof(real) * Count > 16 ? 2 : 8)
        for (int k = 0; k < count; k++)
            for (Target &target : targets)
                if constexpr (Kind == Pairs::plain)
                    add_point(&target.sum, target.at, points[k], target.softening2, false,
                              {false, false});
                else
                    add_point(&target.sum, target.at, points[k],
                              real_larger(target.softening2, softenings2[k]),
                              numbers[k] == target.number, {Kind == Pairs::spline, true});
    }
};

} // namespace
