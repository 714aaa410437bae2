// Fills out[j * n + i].
//
// A block takes a tile of one dimension's row, and writes it in steps of one store a thread. A word
// is linear in its index, so it is the XOR of three parts: from the index's bits within a store,
// from those that pick the thread, and from those above. A thread keeps the first two, and the
// block shares the third for each step.
//
// Tiles start on a cache line of the output, wherever the row does, so a store's indices need not
// be aligned. With 4 lanes, a store may hold the points 6, 7, 8 and 9. The last two lie in the next
// aligned group of 4, and are its "late" lanes.
#include "fill.h"

constexpr int LOG_LANES = LANES == 2 ? 1 : LANES == 4 ? 2 : LANES == 8 ? 3 : 4;
constexpr int LOG_STRIDE = LOG_THREADS + LOG_LANES;
constexpr u32 STRIDE = 1u << LOG_STRIDE;
static_assert(THREADS >= QUASIRAND_VECTOR_ROW + 64 && THREADS >= (1 << MAX_LOG_STEPS) + 2 + LANES,
              "a thread for each");

// A word's kept bits in every lane of a part.
QUASIRAND_INLINE Word spread(Word word) { return keep(word) * (~(Word)0 / (Kept) ~(Word)0); }

// The XOR of the vectors [first, end) that a Gray code picks.
template <int first, int end> QUASIRAND_INLINE Word pick(const Word* vectors, u32 gray) {
    Word word = 0;
#pragma unroll
    for (int bit = first; bit < end; bit++) word ^= vectors[bit] * (gray >> bit & 1);
    return word;
}

// Left to itself, the compiler spills to fit more blocks than memory needs. Eight blocks of 128
// threads leave each thread 64 of a multiprocessor's 65,536 registers.
extern "C" __global__ void QUASIRAND_LAUNCH_BOUNDS(THREADS, 8) run(const Job job) {
    __shared__ Word column[QUASIRAND_VECTOR_ROW + 64];
    __shared__ Word uppers[(1 << MAX_LOG_STEPS) + 2];
    __shared__ Lanes<1> within, is_late;

    const Place place(job.source, job.dimensions, job.offset);
    if (place.has_no_points(job.out, job.points * job.dimensions, job.first_block)) return;
    const u32 thread = threadIdx.x, row = place.index;
    const Sequence sequence(job.source, place.replicate);
    if (thread < QUASIRAND_VECTOR_ROW + job.source.view.bits) {
        const bool is_key = thread >= QUASIRAND_KEY_ROW && thread < QUASIRAND_VECTOR_ROW;
        // Each row is a memory transaction, so those that no index needs are left out.
        const bool is_needed = thread < QUASIRAND_VECTOR_ROW + job.index_bits && (OWEN || !is_key);
        const Word word = is_needed ? sequence.row(thread, job.first_dimension + row) : 0;
        column[thread] = is_key ? word : spread(word);
    }
    const Lookup lookup = stage<THREADS>(job.map.lookup);
    Own<IS_LIST> owns[1];
    owns[0].read(job, job.first_dimension + row);
    Out* const out = job.out + (place.part * job.dimensions + row) * job.points;
    const i64 start =
        (i64)((job.first_block + blockIdx.x) * job.steps << LOG_STRIDE) - lead(out, 0);
    const u64 index = place.offset + (u64)start;
    const Word* const vectors = column + QUASIRAND_VECTOR_ROW;
    __syncthreads();

    if (thread < job.steps + 2) {
        const u64 gray = gray_code(job.source.view, ((index >> LOG_STRIDE) + thread) << LOG_STRIDE);
        uppers[thread] = seek(Word(), gray, [&](u32 bit) { return vectors[bit]; });
    } else if (thread >= THREADS - LANES) {
        const u32 lane = thread % LANES, unwrapped = (u32)index % LANES + lane,
                  low = unwrapped % LANES;
        within.lanes[lane] =
            (Kept)(column[QUASIRAND_SHIFT_ROW] ^ pick<0, LOG_LANES>(vectors, low ^ low >> 1));
        is_late.lanes[lane] = (Kept)((Word)0 - unwrapped / LANES);
    }
    const u32 unwrapped = ((u32)index & (STRIDE - LANES)) + thread * LANES,
              group = unwrapped % STRIDE;
    const Word early = pick<LOG_LANES - 1, LOG_STRIDE>(vectors, group ^ group >> 1);
    const Word to_late =
        vectors[LOG_LANES - 1] ^ vectors[trailing_zeros((group + LANES) | STRIDE / 2)];
    Owen<Word> owen[1];
    for (int key = 0; key < 4; key++) owen[0].keys[key] = column[QUASIRAND_KEY_ROW + key];
    __syncthreads();

    // One thread's store may straddle two strides, as the points 510 to 513 do for a stride of 512.
    // Its late lanes are ahead: they take the next step's upper part.
    Packed lower = within.packed[0], is_ahead = is_late.packed[0];
#pragma unroll
    for (int part = 0; part < PARTS; part++) {
        lower.parts[part] ^= early ^ (to_late & is_ahead.parts[part]);
        if (group + LANES != STRIDE) is_ahead.parts[part] = 0;
    }
    const Word* const upper = uppers + unwrapped / STRIDE;
    const auto values_at = [&](int step) {
        Packed packed = lower;
#pragma unroll
        for (int part = 0; part < PARTS; part++)
            packed.parts[part] ^=
                (upper[step] & ~is_ahead.parts[part]) | (upper[step + 1] & is_ahead.parts[part]);
        return values(job, lookup, packed, owen, owns);
    };

    // From here on, positions count from the tile's start. A thread makes whole stores in the steps
    // [first, end). Only the step before those and the one after can hold a part of the row: its
    // head and its tail, which are stored a value at a time.
    //
    // Say a row of 1,000 f32 starts 6 values into a cache line, so it has the positions 6 to 1,005.
    // Thread 1 has the positions 4 to 7 in step 0, of which 6 and 7 are the head. Thread 123 has
    // 1,004 to 1,007 in step 1, of which the first two are the tail.
    const i64 rest = (i64)job.points - start;
    const int length = rest < job.steps * STRIDE ? (int)rest : (int)(job.steps * STRIDE);
    const int position = (int)(thread * LANES), head = (start < 0 ? (int)-start : 0) - position;
    const int first = head > 0,
              end = max(first, (length - LANES - position + (int)STRIDE) >> LOG_STRIDE);
    Out* const own = out + start + position;
#pragma unroll 2
    for (int step = first; step < end; step++) ((uint4*)own)[step * THREADS] = values_at(step);

    // The row's head and tail.
#pragma unroll 1
    for (int step = first ? 0 : end; step <= end; step = max(end, step + 1)) {
        const int done = step * (int)STRIDE, first_lane = head - done,
                  end_lane = length - position - done;
        if (first_lane < LANES && end_lane > 0)
            store_lanes(own + done, first_lane, end_lane, values_at(step));
    }
}
