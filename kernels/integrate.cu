// Sums a user's integrand, which precedes this file. Each replicate has `blocks` blocks.
//
// A tile is one point a thread. Each block adds its own in a fixed order and writes one partial
// sum, so no block waits on another.

namespace quasirand {
namespace detail {

struct Partial {
    double sum;
    u64 first_non_finite; // counted from the job's first point, or all ones
};

// Mirrors IntegrateJob in src/gpu/integrate.rs.
struct Job {
    quasirand_view view;
    const Word* lowers;       // [dimension][thread]: the part of a word from the thread's bits
    const Word* shifts;       // [replicate][dimension]
    const Owen<Word>* owens;  // [replicate][dimension]
    const double* parameters;
    Partial* partials;        // [replicate][block]
    u64 first, points, tiles, tiles_per_block;
    u32 blocks, padding;
};

extern "C" __global__ void __launch_bounds__(threads) quasirand_integrate(const Job job) {
    __shared__ Word uppers[dimensions];
    __shared__ Partial partials[threads];

    const u32 thread = threadIdx.x, keys = blockIdx.x / job.blocks * dimensions;
    __shared__ uint2 nodes[shares_nodes ? QUASIRAND_NODES_F32 : 1];
    for (u32 node = thread; shares_nodes && node < QUASIRAND_NODES_F32; node += threads)
        nodes[node] = f32_nodes(job.view.nodes)[node];
    const Point point(uppers, job.lowers + thread, job.owens + keys, shares_nodes ? nodes : job.view.nodes);
    const u64 first_tile = blockIdx.x % job.blocks * job.tiles_per_block;
    Partial own = {0.0, ~0ull};
    for (u64 tile = first_tile; tile < first_tile + job.tiles_per_block && tile < job.tiles; tile++) {
        const u64 index = ((job.first >> log_threads) + tile) << log_threads;
        for (u32 j = thread; j < dimensions; j += threads) {
            if (tile == first_tile)
                uppers[j] = job.shifts[keys + j] ^ combine<Word>(job.view, j, gray_code(job.view, index));
            else
                uppers[j] ^= leap<Word>(job.view, j, index, log_threads);
        }
        __syncthreads();
        const u64 count = index + thread - job.first;
        if (count < job.points) {
            const double value = ::integrand(point, job.parameters);
            own.sum += value;
            if (value - value != 0.0 && count < own.first_non_finite) own.first_non_finite = count;
        }
        __syncthreads();
    }

    partials[thread] = own;
    for (u32 half = threads / 2; half; half /= 2) {
        __syncthreads();
        if (thread < half) {
            const Partial other = partials[thread + half];
            own.sum += other.sum;
            if (other.first_non_finite < own.first_non_finite) own.first_non_finite = other.first_non_finite;
            partials[thread] = own;
        }
    }
    if (thread == 0) job.partials[blockIdx.x] = own;
}

} // namespace detail
} // namespace quasirand
