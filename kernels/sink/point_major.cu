// Fills out[i * d + j].
//
// The output is seen as a grid whose rows hold 2^log_stride whole points, so that a column keeps
// its dimension all the way down. A block takes a band of columns and a tile of rows, and each
// thread takes one store's columns of it. Going down a row XORs a word with one of a few steps,
// which the block works out once and keeps in shared memory.
//
// With 3 dimensions and a stride of 4, column 7 is dimension 1 of the points 2, 6, 10, 14 and so
// on. A tile is an aligned power of two of rows, so the step into its row r depends only on the
// trailing zeros of r: that is the step's level.
//
// With more than one row in a tile, the plan makes a row a whole number of cache lines.
#include "fill.h"
#include "regroup.h"

typedef Lanes<THREADS> Band;

// A word for each of a thread's columns.
struct ColumnWords {
    Word of[LANES];

    QUASIRAND_INLINE Word& operator[](int lane) { return of[lane]; }

    QUASIRAND_INLINE void operator^=(const ColumnWords& other) {
#pragma unroll
        for (int lane = 0; lane < LANES; lane++) of[lane] ^= other.of[lane];
    }
};

// Writes the band's first words to bands[0], and its steps of each level after that. Neighbouring
// threads take neighbouring columns here, so that their reads of the table coalesce.
QUASIRAND_INLINE void prepare_band(const Job& job, const Sequence& sequence, int first_column,
                                   u64 first_row, Band* bands) {
    const int last_column = (int)(job.dimensions << job.log_stride) - 1;
    u32 dimensions[LANES], grays[LANES];
    ColumnWords words;
#pragma unroll
    for (int lane = 0; lane < LANES; lane++) {
        const u32 column =
            min(max(first_column + (int)(threadIdx.x + lane * THREADS), 0), last_column);
        const u32 point = column / job.dimensions;
        dimensions[lane] = job.first_dimension + column - point * job.dimensions;
        grays[lane] = point ^ point >> 1;
        words[lane] = sequence.shift(dimensions[lane]);
    }
    const auto vectors = [&](u32 bit) {
        ColumnWords own;
#pragma unroll
        for (int lane = 0; lane < LANES; lane++)
            own[lane] = sequence.direction(bit, dimensions[lane]);
        return own;
    };
    if constexpr (REPLICATED == LMS_SCRAMBLE) {
        // Its vectors are made here, so it asks for none that it does not need.
#pragma unroll 2
        for (u32 bit = 0; bit < job.log_stride; bit++)
#pragma unroll
            for (int lane = 0; lane < LANES; lane++)
                if (grays[lane] >> bit & 1)
                    words[lane] ^= sequence.direction(bit, dimensions[lane]);
    } else {
        // A mask lets all lanes' reads overlap, where a condition makes each wait for the last.
#pragma unroll 1
        for (u32 bit = 0; bit < job.log_stride; bit++) {
            ColumnWords own = vectors(bit);
#pragma unroll
            for (int lane = 0; lane < LANES; lane++)
                words[lane] ^= own[lane] & -(Word)(grays[lane] >> bit & 1);
        }
    }
    words = seek(words, gray_code(job.source.view, first_row << job.log_stride), vectors);

#pragma unroll
    for (int lane = 0; lane < LANES; lane++) {
        bands[0].lanes[threadIdx.x + lane * THREADS] = keep(words[lane]);
        words[lane] = job.log_stride ? sequence.direction(job.log_stride - 1, dimensions[lane]) : 0;
    }
    for (u32 level = 0; 2u << level <= job.steps; level++)
#pragma unroll
        for (int lane = 0; lane < LANES; lane++)
            bands[1 + level].lanes[threadIdx.x + lane * THREADS] =
                keep(words[lane] ^ sequence.direction(job.log_stride + level, dimensions[lane]));
}

#if IS_REGROUPED || KEPT_BYTES == 1 && !OWEN
// Left to itself, the compiler takes so many registers that too few warps hide the tables' reads.
// Four blocks of 256 threads leave each thread 64 of a multiprocessor's 65,536 registers.
#define BOUNDS QUASIRAND_LAUNCH_BOUNDS(THREADS, 4)
#else
#define BOUNDS __launch_bounds__(THREADS)
#endif

extern "C" __global__ void BOUNDS run(const Job job) {
    __shared__ Band bands[1 + MAX_LOG_STEPS];

    const Place place(job.source, (u32)job.tiles, job.offset);
    const u64 tile = place.index;
    const i64 count = job.points * job.dimensions;
    Out* const out = job.out + place.part * count;
    if (place.has_no_points(job.out, count, job.first_block)) return;
    const int columns = (int)(job.dimensions << job.log_stride);
    const u64 first_row =
        (place.offset >> job.log_stride & ~(u64)(job.steps - 1)) + tile * job.steps;
    const i64 start = (i64)((first_row << job.log_stride) - place.offset) * job.dimensions;
    const int first_column =
        (int)((job.first_block + blockIdx.x) * THREADS * LANES) - (int)lead(out, start);
    if (first_column >= columns || start + first_column >= count) return;

    const Lookup lookup = stage<THREADS>(job.map.lookup);
    const Sequence sequence(job.source, place.replicate);
    prepare_band(job, sequence, first_column, first_row, bands);
    const int column = first_column + (int)threadIdx.x * LANES;
    const u32 made = IS_REGROUPED ? store_to_make(job.dimensions) : threadIdx.x;
    Owen<Word> owen[LANES];
    Own<IS_LIST> owns[LANES];
#pragma unroll
    for (int lane = 0; lane < LANES; lane++) {
        const u32 dimension = job.first_dimension +
                              (u32)max(first_column + (int)made * LANES + lane, 0) % job.dimensions;
        if (OWEN) owen[lane] = sequence.owen(dimension);
        owns[lane].read(job, dimension);
    }
    __syncthreads();

    // Regrouped threads work for each other, so they all take every step.
    const bool has_store = column > -LANES && column < columns;
    if (!has_store && !IS_REGROUPED) return;
    Packed state = bands[0].packed[made];
    const auto advance = [&](u32 level) {
        const Packed change = bands[1 + level].packed[made];
#pragma unroll
        for (int part = 0; part < PARTS; part++) state.parts[part] ^= change.parts[part];
    };

    const i64 position = start + column;
    const bool is_whole = column >= 0 && column + LANES <= columns && position >= 0 &&
                          position + (i64)(job.steps - 1) * columns + LANES <= count;
    // Stores the lanes of a step that the request has, if there are any.
    const auto store_wanted = [&](u32 step, auto make) {
        const i64 at = position + (i64)step * columns;
        if (at <= -LANES || at >= count) return;
        const uint4 vector = make();
        const int first = max(-column, at < 0 ? (int)-at : 0);
        const int end = min(columns - column, count - at < LANES ? (int)(count - at) : LANES);
        if (first == 0 && end == LANES) *(uint4*)(out + at) = vector;
        else store_lanes(out + at, first, end, vector);
    };
    uint4* store = (uint4*)(out + position);
    const u32 pitch = columns / LANES;
#if IS_REGROUPED
#pragma unroll 1
    for (u32 step = 0; step < job.steps; step += ROWS, store += ROWS * pitch) {
        Packed rows[ROWS];
        uint4 vectors[ROWS];
#pragma unroll
        for (int row = 0; row < ROWS; row++) {
            if (row ? row < job.steps : step) advance(trailing_zeros(row ? row : step));
            rows[row] = state;
        }
        make_and_hand_over(job, lookup, rows, owen, owns, made, vectors);
#pragma unroll
        for (int row = 0; row < ROWS; row++)
            if (is_whole && job.steps >= ROWS) store[row * pitch] = vectors[row];
            else if (has_store && row < job.steps)
                store_wanted(step + row, [&] { return vectors[row]; });
    }
#else
    if (is_whole && job.steps > 1) {
#pragma unroll 1
        for (u32 step = 0; step < job.steps; step += 2, store += 2 * pitch) {
            if (step) advance(trailing_zeros(step));
            store[0] = values(job, lookup, state, owen, owns);
            advance(0);
            store[pitch] = values(job, lookup, state, owen, owns);
        }
    } else {
#pragma unroll 1
        for (u32 step = 0; step < job.steps; step++) {
            if (step) advance(trailing_zeros(step));
            store_wanted(step, [&] { return values(job, lookup, state, owen, owns); });
        }
    }
#endif
}
