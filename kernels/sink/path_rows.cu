// Stores point-major paths as whole rows, which memory takes far faster than parts of many rows.
//
// A thread has one slot: one rank of one factor. It keeps that dimension's keys and that node's
// weights, and works through tiles of points. For each tile it makes its normals, waits for its
// neighbours' values to appear in shared memory, and adds its own. For 4 steps, the slot of step 3
// goes first, then that of step 1, and then those of steps 0 and 2 together: these are the levels.
// At last each thread takes a column of the output, and stores it from that step's slot.
//
// A running sum has as many levels as steps. There, one thread goes along each path instead.
//
// Short paths would leave a block small, so it holds COPIES of each slot, which take turns at the
// points. src/backend/gpu/row_kernel.rs defines the constants, and explains them.
#include "../combine/staged_nodes.h"
#include "../map/of_normal.h"
#include "../words/sequence.h"

constexpr int LANES = 16 / sizeof(Real), OWN_POINTS = VECTORS * LANES, POINTS = OWN_POINTS * COPIES;
// One slot more holds zeros, for a missing neighbour. Odd strides spread reads over the banks.
constexpr int SLOT_STRIDE = COPIES | 1, ZEROS = THREADS / COPIES,
              CELLS = (ZEROS + 1) * SLOT_STRIDE | 1;

// One read of shared memory: a slot's values for several points.
struct alignas(16) Cell {
    Real lanes[LANES];
};

// These mirror what src/backend/gpu/row_kernel.rs lays out.
struct Slot {
    u32 dimension, level, left, right;
};
struct OutputColumn {
    u32 slot, slot_before;
};
struct Plan {
    const Slot* nodes;
    const OutputColumn* columns;
    const Real* weights;  // [slot][left, right, deviation]
    const Real* mixing;   // [source][factor]
    const Real* rotation; // [input's rank][rank]
    const Real* means;    // never used, as a path has none
    u32 steps, factors, sources, levels;
};

// Mirrors PathJob in src/backend/gpu/arguments.rs.
struct Job {
    SequenceSource source;
    Plan plan;
    MapSource then; // never used here, and neither are the last two
    Real* out;
    u64 offset, points, first_block, tiles_per_block;
    u32 first_dimension, dimensions;
};

// A thread's cells of one slot lie CELLS apart.
QUASIRAND_INLINE void write_cells(Cell* cells, const Cell (&values)[VECTORS]) {
#pragma unroll
    for (int v = 0; v < VECTORS; v++) cells[v * CELLS] = values[v];
}

QUASIRAND_INLINE void clear_cells(Cell* cells) {
#pragma unroll
    for (int v = 0; v < VECTORS; v++) cells[v * CELLS] = {};
}

// Replaces `values` by a weighted sum of `count` slots' values, from 0 and in their order.
QUASIRAND_INLINE void weighted_sum(const Cell* cells, u32 cell_stride, const Real* weights,
                                   u32 weight_stride, u32 count, Cell (&values)[VECTORS]) {
#pragma unroll
    for (int v = 0; v < VECTORS; v++) values[v] = {};
#pragma unroll 5
    for (u32 k = 0; k < count; k++, cells += cell_stride, weights += weight_stride) {
        const Real weight = load(weights);
#pragma unroll
        for (int v = 0; v < VECTORS; v++) {
            const Cell cell = cells[v * CELLS];
#pragma unroll
            for (int lane = 0; lane < LANES; lane++)
                values[v].lanes[lane] = fused(weight, cell.lanes[lane], values[v].lanes[lane]);
        }
    }
}

// Rotates the first ranks' inputs in place. All of a block's threads share that work, a cell each.
QUASIRAND_INLINE void rotate(const Plan& plan, Cell* tile) {
    constexpr u32 slots = ROTATED ? ROTATED_SLOTS : 1, factors = ROTATED ? slots / ROTATED : 1;
    constexpr u32 tasks = VECTORS * COPIES * slots, turns = (tasks + THREADS - 1) / THREADS;
    const auto cell = [&](u32 task, u32 slot) {
        return tile +
               (task / (COPIES * slots) * CELLS + slot * SLOT_STRIDE + task / slots % COPIES);
    };
    Cell sums[turns] = {};
#pragma unroll
    for (u32 turn = 0, task = threadIdx.x; turn < turns; turn++, task += THREADS) {
        if (task >= tasks) break;
        const Cell* const inputs = cell(task, task % factors);
        const Real* const weights = plan.rotation + task % slots / factors;
#pragma unroll 8
        for (int k = 0; k < ROTATED; k++) {
            const Real weight = load(weights + k * ROTATED);
            const Cell input = inputs[k * factors * SLOT_STRIDE];
#pragma unroll
            for (int lane = 0; lane < LANES; lane++)
                sums[turn].lanes[lane] = fused(weight, input.lanes[lane], sums[turn].lanes[lane]);
        }
    }
    __syncthreads();
#pragma unroll
    for (u32 turn = 0, task = threadIdx.x; turn < turns; turn++, task += THREADS)
        if (task < tasks) *cell(task, task % slots) = sums[turn];
    __syncthreads();
}

// Turns each path's inputs into their running sum, in place. Its steps are the first `levels`
// ranks.
QUASIRAND_INLINE void add_along_paths(const Plan& plan, Cell* tile, const Real* deviations) {
    // Reading several inputs first keeps the sum from waiting for each.
    constexpr int together = 8;
    const u32 stride = plan.factors * SLOT_STRIDE * LANES;
    for (u32 path = threadIdx.x; path < plan.factors * POINTS; path += THREADS) {
        const u32 lane = path % LANES, copy = path / LANES % COPIES,
                  v = path / (LANES * COPIES) % VECTORS;
        Real* value = (Real*)(tile + (v * CELLS + path / POINTS * SLOT_STRIDE + copy)) + lane;
        Real sum = 0;
        u32 rank = 0;
        for (; rank + together <= plan.levels; rank += together, value += together * stride) {
            Real inputs[together], weights[together];
#pragma unroll
            for (int k = 0; k < together; k++)
                inputs[k] = value[k * stride], weights[k] = deviations[rank + k];
#pragma unroll
            for (int k = 0; k < together; k++)
                value[k * stride] = sum = fused(inputs[k], weights[k], sum);
        }
        for (; rank < plan.levels; rank++, value += stride)
            *value = sum = fused(*value, deviations[rank], sum);
    }
}

extern "C" __global__ void QUASIRAND_LAUNCH_BOUNDS(THREADS, BLOCKS) run(const Job job) {
    __shared__ Cell tile[VECTORS * CELLS];
    __shared__ Cell deviations[IS_SERIAL ? ZEROS / LANES + 1 : 1];
    const Place place(job.source, 1, job.offset);
    const quasirand_view& view = job.source.view;
    const Plan& plan = job.plan;
    const u32 columns = plan.steps * plan.factors;
    if (place.has_no_points(job.out, job.points * columns, job.first_block)) return;
    const QuantileNodes nodes = stage_nodes<THREADS>(view);

    // The thread as a slot.
    const u32 number = threadIdx.x / COPIES, copy = threadIdx.x % COPIES;
    const u32 rank = number / plan.factors, factor = number % plan.factors;
    const Slot slot = plan.nodes[number];
    const Real left_weight = plan.weights[3 * number], right_weight = plan.weights[3 * number + 1],
               deviation = plan.weights[3 * number + 2];
    const auto cells_of = [&](u32 slot) { return tile + (slot * SLOT_STRIDE + copy); };
    if (number == 0) clear_cells(cells_of(ZEROS));
    if (IS_SERIAL && factor == 0 && copy == 0) ((Real*)deviations)[rank] = deviation;

    // Its points are `copy`, `copy + COPIES` and so on, in each tile. It seeks to the first, and
    // reaches the others by flipping one bit of the index at a time. That flips the same bit of the
    // Gray code and the one below, so the word changes by the XOR of two vectors, which is that
    // bit's toggle.
    //
    // With 2 copies, copy 1 has the points 1, 3, 5 and 7. From 1, the toggle of bit 1 gives 3, that
    // of bit 2 gives 7, and that of bit 1 again gives 5.
    const Sequence sequence(job.source, place.replicate);
    const auto toggle = [&](u32 bit) {
        return sequence.direction(bit, slot.dimension) ^
               (bit ? sequence.direction(bit - 1, slot.dimension) : 0);
    };
    u64 index =
        (place.offset / POINTS + (job.first_block + blockIdx.x) * job.tiles_per_block) * POINTS;
    Word word = seek(sequence.shift(slot.dimension), gray_code(view, index + copy),
                     [&](u32 bit) { return sequence.direction(bit, slot.dimension); });
    Word toggles[Log2<OWN_POINTS>::value];
#pragma unroll
    for (int bit = 0; bit < Log2<OWN_POINTS>::value; bit++)
        toggles[bit] = toggle(Log2<COPIES>::value + bit);
    const Word below_tile = sequence.direction(Log2<POINTS>::value - 1, slot.dimension);
    const Owen<Word> owen = OWEN ? sequence.owen(slot.dimension) : Owen<Word>();

    // The thread as a column.
    const u32 column_copy = threadIdx.x / columns;
    const OutputColumn column = plan.columns[threadIdx.x % columns];
    __syncthreads();

    i64 start = (i64)(index - place.offset);
#pragma unroll 1
    for (u32 done = 0; done < job.tiles_per_block && start < (i64)job.points;
         done++, start += POINTS) {
        index += POINTS;
        const Word next =
            word ^ below_tile ^
            sequence.direction(trailing_zeros(index | 1ull << (view.bits - 1)), slot.dimension);
        Cell values[VECTORS];
#pragma unroll
        for (int k = 0; k < OWN_POINTS; k++) {
            // In the order of a Gray code, each word is one toggle from the last.
            const int point = k ^ k >> 1;
#pragma unroll
            for (int bit = 0; bit < Log2<OWN_POINTS>::value; bit++)
                word ^= k % (2 << bit) == 1 << bit ? toggles[bit] : 0;
            values[point / LANES].lanes[point % LANES] =
                normal_quantile<Real>(nodes, OWEN ? owen(word) : word);
        }
        word = next;
        __syncthreads();

        if constexpr (IS_MIXED) {
            write_cells(cells_of(number), values);
            __syncthreads();
            if (number < columns)
                weighted_sum(cells_of(number - factor), SLOT_STRIDE, plan.mixing + factor,
                             plan.factors, plan.sources, values);
            __syncthreads();
        }
        if constexpr (ROTATED != 0) {
            if ((int)rank < ROTATED) write_cells(cells_of(number), values);
            __syncthreads();
            rotate(plan, tile);
#pragma unroll
            for (int v = 0; v < VECTORS; v++)
                if ((int)rank < ROTATED) values[v] = cells_of(number)[v * CELLS];
        }
        if constexpr (IS_SERIAL) {
            // The one rank that may follow the sum's is that of time 0.
            if (rank < plan.levels) write_cells(cells_of(number), values);
            else clear_cells(cells_of(number));
            __syncthreads();
            add_along_paths(plan, tile, (const Real*)deviations);
            __syncthreads();
        } else {
#pragma unroll 1
            for (u32 level = 0; level < plan.levels; level++) {
                if (level == slot.level) {
#pragma unroll
                    for (int v = 0; v < VECTORS; v++) {
                        const Cell left = cells_of(slot.left)[v * CELLS],
                                   right = cells_of(slot.right)[v * CELLS];
                        Cell value;
#pragma unroll
                        for (int lane = 0; lane < LANES; lane++)
                            value.lanes[lane] = fused(values[v].lanes[lane], deviation,
                                                      fused(left.lanes[lane], left_weight,
                                                            right.lanes[lane] * right_weight));
                        cells_of(number)[v * CELLS] = value;
                    }
                }
                __syncthreads();
            }
        }

        if (column_copy >= COPIES) continue;
        Real* const out =
            job.out + (start + (i64)(place.part * job.points)) * columns + threadIdx.x;
        const auto store = [&](bool is_whole) {
#pragma unroll
            for (int v = 0; v < VECTORS; v++) {
                const Cell* const cells = tile + (v * CELLS + column_copy);
                const Cell cell = cells[column.slot * SLOT_STRIDE],
                           before = INCREMENTS ? cells[column.slot_before * SLOT_STRIDE] : cell;
#pragma unroll
                for (int lane = 0; lane < LANES; lane++) {
                    const u32 point = (v * LANES + lane) * COPIES;
                    const Real value = cell.lanes[lane];
                    if (is_whole || (u64)(start + point + column_copy) < job.points)
                        out[point * columns] = INCREMENTS ? value - before.lanes[lane] : value;
                }
            }
        };
        // Two calls, so that a whole tile gets its own code, with no checks.
        if (start >= 0 && start + POINTS <= (i64)job.points) store(true);
        else store(false);
    }
}
