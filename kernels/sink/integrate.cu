// Sums a user's integrand, which follows this file.
//
// A block takes a tile of consecutive points at a time, one a thread. It adds up its tiles in a
// fixed order and writes one partial sum for each output, so no block waits on another.
//
// A thread has too few registers to keep a sum of every output. So the threads exchange values, a
// group of eight outputs at a time: each eighth of them then sums one of the eight. With 256
// points in a tile and 16 outputs, threads 32 to 63 sum output 1 and then output 9. Thread 32 takes
// the points 0, 32, 64 and so on, and at the end it collects the other 31 threads' sums.
#include "point.h"

constexpr u32 outputs = OUTPUTS;
constexpr u32 group = outputs <= 2   ? outputs
                      : outputs <= 4 ? 4
                                     : 8,
              groups = (outputs + group - 1) / group;
// The threads that sum the same output.
constexpr u32 lanes = threads / group;

// Calls the integrand. It is defined after that.
QUASIRAND_INLINE void evaluate(const Point& point, const double* parameters, double* values);

// Gives the host a row's values if it wants them, and weighs them as Tuned in src/sink/batch.rs
// does.
QUASIRAND_INLINE void show_and_weigh(const Job& job, u32 row, double weight, double* values) {
    if (row < job.shown_rows) {
#pragma unroll
        for (u32 k = 0; k < outputs; k++) job.shown[row * outputs + k] = values[k];
    }
    if (TILTED == 0 || !job.tilt.centres) return;
#pragma unroll
    for (u32 k = 0; k < outputs; k++) {
        const double centre = load(job.tilt.centres + k);
        values[k] = (values[k] - centre) * weight + centre;
    }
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
        // An output that the integrand does not write is an error.
        double values[groups * group];
#pragma unroll
        for (u32 k = 0; k < groups * group; k++) values[k] = k < outputs ? not_a_number() : 0.0f;
        if (start + thread < job.points) {
            evaluate(Point(tile), job.parameters, values);
            show_and_weigh(job, replicate * job.points + start + thread, tile.weight, values);
            u32 output = outputs;
#pragma unroll
            for (u32 k = outputs; k-- > 0;) output = values[k] - values[k] != 0.0 ? k : output;
            if (output < outputs && first_non_finite == ~0ull)
                first_non_finite = (u64)(start + thread) * outputs + output;
        }

#pragma unroll
        for (u32 g = 0; g < groups; g++) {
            if constexpr (group > 1) {
#pragma unroll
                for (u32 k = 0; k < group; k++) shared.values[k][thread] = values[g * group + k];
                __syncthreads();
            }
#pragma unroll
            for (u32 pass = 0; pass < group; pass++) {
                const u32 point = pass * lanes + lane;
                if (start + point < job.points)
                    runs[g].add(group > 1 ? shared.values[member][point] : values[0]);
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
