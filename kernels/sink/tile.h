// The words of a fused kernel's points, and the single values that are made of those.
//
// A tile has a point for each thread. A word is linear in its index, so the word of point 1,027 is
// the XOR of an upper part for 1,024, which the block shares, and a lower part for 3, from a table.
// Between two tiles no thread waits for another, so an integrand may ask for what it likes.
#pragma once

#include "../combine/plan.h"
#include "../combine/staged_nodes.h"
#include "../combine/tilt.h"
#include "rows.h"
#include "staged.h"
#include "sum.h"

// Mirrors Partial in src/backend/gpu/arguments.rs.
struct Partial {
    Sum sum;
    u64 first_non_finite; // point * outputs + output, from the job's first point; or all ones
};

// Mirrors IntegrateJob in src/backend/gpu/arguments.rs. Each replicate has `blocks` blocks.
struct Job {
    SequenceSource source;
    const u32* slot_dimensions;
    Word* rows;
    MapSource map;
    const JointSource* joints;
    TiltSource tilt;
    char* scratch; // SCRATCH_BYTES for each block
    const double* parameters;
    Partial* partials; // [replicate][block][output]
    double* shown;     // the first rows' values or, with no integrand, all the weights
    Real* out;         // with no integrand, the coordinates
    u64 first, first_block;
    u32 first_replicate, points, tiles, tiles_per_block, blocks, shown_rows, is_point_major;
};

QUASIRAND_INLINE float not_a_number() { return __uint_as_float(0x7fc00000u); }

// `count` numbers of the block's: in shared memory if `offset` is negative, and else so far into
// its scratch.
template <class T, int count, int offset, int name>
QUASIRAND_INLINE T* block_memory(const Job& job) {
    __shared__ T shared[offset < 0 && count > 0 ? count : 1];
    return offset < 0 ? shared : (T*)(job.scratch + (u64)blockIdx.x * SCRATCH_BYTES + offset);
}

// A thread's view of one slot. The next ones lie at constant distances, which cost no instruction.
struct Slot {
    const Word *upper, *lower;
    const Owen<Word>* owen;
    const SlotTurn* turn;

    QUASIRAND_INLINE Slot after(int count) const {
        return {upper + count, lower + (i64)count * threads, owen + count, turn + count};
    }

    QUASIRAND_INLINE Word word() const {
        const Word plain = *upper ^ load(lower);
        return OWEN ? load_whole(owen)(plain) : plain;
    }
};

// All of a block's threads construct it, and move it.
class Tile {
  public:
    const Job& job;
    // The thread's own numbers for walks, which lie `threads` apart.
    Real* const work;
    // That of the first joint.
    const Real* const rotation;
    double weight = 1;

    QUASIRAND_INLINE Tile(const Job& job, u32 replicate, const Real* rotation)
        : job(job),
          work(block_memory<Real, WORK_CELLS * threads, WORK_OFFSET, 0>(job) + threadIdx.x),
          rotation(rotation),
          rows(job.rows, job.source.replicates, job.first_replicate + replicate),
          uppers(block_memory<Word, slots, UPPERS_OFFSET, 1>(job)),
          lookup(stage<threads>(job.map.lookup)), nodes(stage_nodes<threads>(job.source.view)) {}

    // Moves to the tile at `index`, which follows the last one unless `is_first`.
    QUASIRAND_INLINE void move_to(u64 index, bool is_first) {
        const quasirand_view& view = job.source.view;
        __syncthreads();
#pragma unroll 1
        for (u32 slot = threadIdx.x; slot < slots; slot += threads) {
            const auto vector = [&](u32 bit) { return rows.direction(bit, slot); };
            if (is_first)
                uppers[slot] = seek(load(rows.shifts + slot), gray_code(view, index), vector);
            else uppers[slot] ^= leap(view, index, LOG_THREADS, vector);
        }
        __syncthreads();
        if constexpr (TILTED != 0) weight = job.tilt.weigh(*this, along);
    }

    QUASIRAND_INLINE Slot slot(int number) const {
        return Slot{uppers, rows.lowers + threadIdx.x, rows.owens, job.tilt.slot_turns}.after(
            number);
    }

    QUASIRAND_INLINE Real untilted(const Slot& slot) const {
        return normal_quantile<Real>(nodes, slot.word());
    }

    QUASIRAND_INLINE Real normal(const Slot& slot) const {
        const Real z = untilted(slot);
        if constexpr (TILTED != 0) return load_whole(slot.turn)(z, along);
        else return z;
    }

    // A warp asks for one dimension, so a list's branch does not diverge.
    QUASIRAND_INLINE Real single(int dimension) const {
        if constexpr (TILTED != 0)
            if (dimension < TILTED && dimension < (int)job.tilt.dimensions)
                return of_normal<FAR_MAP, IS_FAR_MAP_A_LIST>(job.tilt.map, dimension,
                                                             normal(slot(dimension)));
        return (Real)MAP::map(arguments<IS_LIST>(job.map, dimension), lookup,
                              slot(dimension).word());
    }

  private:
    const Rows rows;
    Word* const uppers;
    const Lookup lookup;
    const QuantileNodes nodes;
    Real along = 0;
};
