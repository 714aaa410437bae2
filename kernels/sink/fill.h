// What both layouts' kernels share: the job, and the way from words to a 16-byte store.
//
// A thread makes one store's values at a time. Each is a lane: four for f32, or sixteen for u8.
//
// The host defines, before this file:
//   MAP            the map's struct
//   IS_LIST        whether that is a List, with a map for each dimension
//   KEPT_BYTES     how many leading bytes of a word the map reads
//   OWEN           whether words go through Owen's hash
//   IS_REGROUPED   see regroup.h
//   STAGED_BYTES, IS_WHOLLY_STAGED, IS_PADDED   see staged.h
//   LOG_THREADS, MAX_LOG_STEPS, LINE_BYTES, SHORT_RUN   see src/backend/gpu/tiling.rs
#pragma once

#include "../map/list.h"
#include "../words/sequence.h"
#include "staged.h"

typedef Bits<OUT_BYTES>::type Out;
typedef Bits<KEPT_BYTES>::type Kept;

constexpr int THREADS = 1 << LOG_THREADS;
constexpr int LANES = 16 / OUT_BYTES;
constexpr int PARTS = LANES * KEPT_BYTES / WORD_BYTES;
constexpr int SPARE_BITS = 8 * (WORD_BYTES - KEPT_BYTES);

// Mirrors FillJob in src/backend/gpu/arguments.rs.
struct Job {
    SequenceSource source;
    MapSource map;
    Out* out;
    u64 offset, points;
    u64 first_block; // of this launch, on the grid's first axis
    u64 tiles;
    u32 first_dimension, dimensions;
    u32 log_stride; // point-major: a thread leaps 2^log_stride points a step
    u32 steps;
    u32 index_bits; // every index is below 2^index_bits
};

// Owen's words are reversed, so their leading digits are the low bits.
QUASIRAND_INLINE Kept keep(Word word) { return (Kept)(OWEN ? word : word >> SPARE_BITS); }

// The kept bits of one store's words, side by side, so that one XOR moves several.
struct alignas(PARTS* WORD_BYTES == 8 ? 8 : 16) Packed {
    Word parts[PARTS];

    // The bits that were not kept are arbitrary, and reach no value.
    QUASIRAND_INLINE Word word(int lane) const {
        const Word part = parts[lane * KEPT_BYTES / WORD_BYTES];
        const int position = lane * KEPT_BYTES % WORD_BYTES * 8;
        return OWEN ? part >> position : part << (SPARE_BITS - position);
    }
};

// Shared memory that threads write a lane at a time, and read a store at a time.
template <int stores> union Lanes {
    Kept lanes[stores * LANES];
    Packed packed[stores];
};

// Each `pack` lays the lanes' values side by side, as the store's four 32-bit parts.
QUASIRAND_INLINE u32 pack(const Real* first, int part) {
    constexpr bool is_bfloat = PRECISION == 8;
    if constexpr (OUT_BYTES == 2)
        return is_bfloat ? bfloat_pair(first[0], first[1]) : half_pair(first[0], first[1]);
    else if constexpr (OUT_BYTES == 4) return __float_as_uint(*first);
    else return part % 2 ? __double2hiint(*first) : __double2loint(*first);
}

QUASIRAND_INLINE u32 pack(const u32* first, int) {
    u32 part = 0;
#pragma unroll
    for (int lane = 0; lane < LANES / 4; lane++)
        part |= (u32)(Out)first[lane] << 8 * OUT_BYTES * lane;
    return part;
}

QUASIRAND_INLINE u32 pack(const u64* first, int part) { return (u32)(*first >> part % 2 * 32); }

QUASIRAND_INLINE u32 pack(const TopBits* first, int part) {
    // Each hex digit picks a byte of the result: 0 to 3 from the first argument, and 4 to 7 from
    // the second.
    constexpr u32 top_halves = 0x7632, top_bytes = 0x73, low_halves = 0x5410;
    if constexpr (OUT_BYTES >= 4) return (u32)(first->word >> part % (WORD_BYTES / 4) * 32);
    else if constexpr (OUT_BYTES == 2) return __byte_perm(first[0].word, first[1].word, top_halves);
    else
        return __byte_perm(__byte_perm(first[0].word, first[1].word, top_bytes),
                           __byte_perm(first[2].word, first[3].word, top_bytes), low_halves);
}

template <class Mapped> QUASIRAND_INLINE uint4 vector_of(const Mapped (&lanes)[LANES]) {
    const auto part = [&](int number) { return pack(lanes + number * LANES / 4, number); };
    return make_uint4(part(0), part(1), part(2), part(3));
}

template <class Mapped> struct IsTopBits {
    static constexpr bool value = false;
};
template <> struct IsTopBits<TopBits> {
    static constexpr bool value = true;
};

// What a lane keeps of its dimension's map: a list's column, or else nothing.
template <bool is_list> struct Own {
    QUASIRAND_INLINE void read(const Job&, u32) {}
    QUASIRAND_INLINE const Parameters& arguments(const Job& job) const {
        return job.map.parameters;
    }
};

template <> struct Own<true> {
#if OUT_BYTES == 1
    // Copies for sixteen lanes would not fit in registers.
    const Column* column;

    QUASIRAND_INLINE void read(const Job& job, u32 dimension) {
        column = job.map.columns + dimension;
    }
    QUASIRAND_INLINE const Column& arguments(const Job&) const { return *column; }
#else
    Column column;

    QUASIRAND_INLINE void read(const Job& job, u32 dimension) {
        column = job.map.columns[dimension];
    }
    QUASIRAND_INLINE const Column& arguments(const Job&) const { return column; }
#endif
};

// One store's values. `owens` and `owns` hold one for every lane, or one for all.
template <int count>
QUASIRAND_INLINE uint4 values(const Job& job, const Lookup& lookup, const Packed& packed,
                              const Owen<Word> (&owens)[count], const Own<IS_LIST> (&owns)[count]) {
    typedef decltype(MAP::map(owns[0].arguments(job), lookup, 0)) Mapped;
    // Without a hash, small raw values are the kept bits as they stand.
    if constexpr (IsTopBits<Mapped>::value && !OWEN && OUT_BYTES < 4)
        return make_uint4(packed.parts[0], packed.parts[1 % PARTS], packed.parts[2 % PARTS],
                          packed.parts[3 % PARTS]);

    Mapped lanes[LANES];
#pragma unroll
    for (int lane = 0; lane < LANES; lane++)
        lanes[lane] = MAP::map(owns[lane % count].arguments(job), lookup,
                               OWEN ? owens[lane % count](packed.word(lane)) : packed.word(lane));
    return vector_of(lanes);
}

// How many values lie between the start of its cache line and `position` in `out`.
QUASIRAND_INLINE u32 lead(const Out* out, i64 position) {
    return (u32)(((u64)out / OUT_BYTES + (u64)position) % (LINE_BYTES / OUT_BYTES));
}

// Stores the lanes [first, end) of a vector, one by one.
QUASIRAND_INLINE void store_lanes(Out* out, int first, int end, uint4 vector) {
    const u64 low = (u64)vector.y << 32 | vector.x, high = (u64)vector.w << 32 | vector.z;
#pragma unroll
    for (int lane = 0; lane < LANES; lane++)
        if (lane >= first && lane < end)
            out[lane] = (Out)((lane < LANES / 2 ? low : high) >> lane * OUT_BYTES % 8 * 8);
}
