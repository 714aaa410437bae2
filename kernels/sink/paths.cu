// Stores paths, each value once. The grid is runs of points by groups of factors.
//
// It serves dimension-major order, and point-major paths that are too long for path_rows.cu.
//
// In dimension-major order, neighbouring threads have neighbouring points, so they store a value as
// soon as it is finished. In point-major order they would each write a different cache line. So
// the block gathers a SEGMENT of steps in shared memory, and then threads take neighbouring steps.
//
// With segments of 4 and paths of 8 steps, thread 5 builds the path of point 5. After step 3 the
// block waits, and threads 0 to 3 store out[0] to out[3], the start of path 0. Threads 4 to 7 store
// out[8] to out[11], that of path 1, and so on. After step 7 they store the ends likewise.
#include "../combine/paths.h"
#include "../words/sequence.h"

// Mirrors PathJob in src/backend/gpu/arguments.rs.
struct Job {
    SequenceSource source;
    Plan plan;
    Real* out;
    u64 offset, points, first_block, tiles_per_block; // the last is always 1
};

// The block's points that the request has, counted from its first.
struct Wanted {
    int first, end;

    QUASIRAND_INLINE bool has(int point) const { return point >= first && point < end; }
};

extern "C" __global__ void QUASIRAND_LAUNCH_BOUNDS(THREADS, BLOCKS) run(const Job job) {
    const u32 steps = job.plan.steps, factors = job.plan.factors;
    const Place place(job.source, (factors + GROUPS - 1) / GROUPS, job.offset);
    if (place.has_no_points(job.out, job.points * (steps * factors), job.first_block)) return;
    const u32 first_factor = place.index * GROUPS;
    Real* const paths = job.out + place.part * job.points * (steps * factors);
    // Where the block's first point lies in the output: before its start, if the offset is not
    // aligned.
    const i64 start = (i64)(job.first_block + blockIdx.x) * POINTS - (i64)(place.offset % POINTS),
              rest = (i64)job.points - start;
    const Wanted wanted = {start < 0 ? (int)-start : 0, rest < POINTS ? (int)rest : POINTS};
    const int thread = threadIdx.x % POINT_THREADS,
              group = GROUPS == 1 ? 0 : threadIdx.x / POINT_THREADS;
    const Sequence sequence(job.source, place.replicate);

#if IS_POINT_MAJOR
    // The spare column puts a step's points in different banks.
    __shared__ Real gathered[POINTS][GROUPS * SEGMENT + 1];
    constexpr int POINTS_AT_ONCE = POINT_THREADS / SEGMENT;
    const int column = threadIdx.x % (GROUPS * SEGMENT),
              first_point = threadIdx.x / (GROUPS * SEGMENT);
    const u32 factor = first_factor + column / SEGMENT, pitch = steps * factors;
    Real* const own = paths + (start + first_point) * pitch + (factor * steps + column % SEGMENT);
    const auto sink = [&](u32 step, const Values& values) {
#pragma unroll
        for (int lane = 0; lane < LANES; lane++)
            gathered[thread + lane * POINT_THREADS][group * SEGMENT + step % SEGMENT] =
                values.lanes[lane];
        if (step % SEGMENT != SEGMENT - 1 && step != steps - 1) return;
        __syncthreads();
        if (factor < factors && (u32)column % SEGMENT <= step % SEGMENT) {
            Real* const out = own + step / SEGMENT * SEGMENT;
            const auto store = [&](int point) {
                out[(u32)point * pitch] = gathered[first_point + point][column];
            };
            if (wanted.end - wanted.first == POINTS) {
#pragma unroll 8
                for (int point = 0; point < POINTS; point += POINTS_AT_ONCE) store(point);
            } else {
#pragma unroll 1
                for (int point = 0; point < POINTS; point += POINTS_AT_ONCE)
                    if (wanted.has(first_point + point)) store(point);
            }
        }
        __syncthreads();
    };
#else
    const u32 factor = first_factor + group;
    Real* out = paths + (i64)((u64)factor * steps * job.points) + start + thread;
    bool is_wanted[LANES];
#pragma unroll
    for (int lane = 0; lane < LANES; lane++)
        is_wanted[lane] = factor < factors && wanted.has(thread + lane * POINT_THREADS);
    const auto sink = [&](u32, const Values& values) {
#pragma unroll
        for (int lane = 0; lane < LANES; lane++)
            if (is_wanted[lane]) out[lane * POINT_THREADS] = values.lanes[lane];
        out += job.points;
    };
#endif
    walk_paths(job.plan, sequence, job.source.view, place.offset + (u64)start, first_factor, sink);
}
