// Sums a user's integrand, which follows this file.
//
// A block takes a tile of consecutive points at a time, one a thread. It adds up its tiles in a
// fixed order and writes one partial sum for each output, so no block waits on another.
//
// A thread has too few registers to keep a sum of every output. So the threads exchange values, a
// GROUP of outputs at a time. If that is 8, each eighth of them then sums one of the eight. With
// 256 points in a tile and 16 outputs, threads 32 to 63 sum output 1 and then output 9. Thread 32
// takes the points 0, 32, 64 and so on, and at the end it collects the other 31 threads' sums.
#include "point.h"

constexpr u32 outputs = OUTPUTS;
constexpr u32 group = GROUP, groups = (outputs + group - 1) / group;
// The threads that sum the same output.
constexpr u32 lanes = threads / group;

// Calls the integrand. It is defined after that.
QUASIRAND_INLINE void evaluate(const Point& point, const double* parameters, double* values);

// As Tuned in src/sink/batch.rs does.
QUASIRAND_INLINE double weighted(const Job& job, u32 output, double value, double weight) {
    if (TILTED == 0 || !job.tilt.centres) return value;
    const double centre = load(job.tilt.centres + output);
    return (value - centre) * weight + centre;
}

// Leaves the total of `lanes` neighbours with the first of them.
QUASIRAND_INLINE Partial add_lanes(Partial own, Partial* shared) {
    const u32 thread = threadIdx.x;
    shared[thread] = own;
    for (u32 half = lanes / 2; half; half /= 2) {
        __syncthreads();
        if (thread % lanes < half) {
            const Partial other = shared[thread + half];
            own.sum.add(other.sum);
            if (other.first_non_finite < own.first_non_finite)
                own.first_non_finite = other.first_non_finite;
            shared[thread] = own;
        }
    }
    __syncthreads();
    return own;
}

extern "C" __global__ void QUASIRAND_LAUNCH_BOUNDS(threads, BLOCKS)
    quasirand_integrate(const Job job) {
    __shared__ union {
        double values[group][threads];
        Partial partials[threads];
    } shared;

    const u32 thread = threadIdx.x, member = group == 1 ? 0 : thread / lanes,
              lane = group == 1 ? thread : thread % lanes;
    const u32 block = (u32)job.first_block + blockIdx.x;
    if (job.points == 0) return write_rows(job.source, job.slot_dimensions, job.rows, block);
    const u32 replicate = block / job.blocks;
    Tile tile(job, replicate, Joints<JOINTS>::first_rotation(job));
    Run runs[groups];
    u64 first_non_finite = ~0ull;
    const u32 first_tile = block % job.blocks * job.tiles_per_block;
    for (u32 number = first_tile; number < first_tile + job.tiles_per_block && number < job.tiles;
         number++) {
        const u32 start = number * threads;
        tile.move_to(job.first + start, number == first_tile);
        // A stored point is made before the outputs take their registers.
        const Point point(tile);
        // An output that the integrand does not write is an error.
        double values[groups * group];
#pragma unroll
        for (u32 k = 0; k < groups * group; k++) values[k] = k < outputs ? not_a_number() : 0.0f;
        const bool exists = start + thread < job.points;
        const u32 row = replicate * job.points + start + thread;
        const bool is_shown = exists && row < job.shown_rows;
        if (exists) evaluate(point, job.parameters, values);

#pragma unroll
        for (u32 g = 0; g < groups; g++) {
#pragma unroll
            for (u32 k = g * group; k < (g + 1) * group && k < outputs; k++) {
                if (is_shown) job.shown[(u64)row * outputs + k] = values[k];
                values[k] = weighted(job, k, values[k], tile.weight);
                if (values[k] - values[k] != 0.0 && exists && first_non_finite == ~0ull)
                    first_non_finite = (u64)(start + thread) * outputs + k;
            }
            if constexpr (group > 1) {
#pragma unroll
                for (u32 k = 0; k < group; k++) shared.values[k][thread] = values[g * group + k];
                __syncthreads();
            }
#pragma unroll 4
            for (u32 pass = 0; pass < group; pass++) {
                const u32 other = pass * lanes + lane;
                if (start + other < job.points)
                    runs[g].add(group > 1 ? shared.values[member][other] : values[0]);
            }
            if constexpr (group > 1) __syncthreads();
        }
    }

#pragma unroll
    for (u32 g = 0; g < groups; g++) {
        const Partial total = add_lanes({runs[g].sum(), first_non_finite}, shared.partials);
        const u32 output = g * group + member;
        if (lane == 0 && output < outputs) job.partials[block * outputs + output] = total;
    }
}
