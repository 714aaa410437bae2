// Fills many small parts, each from its own offset, as a vmap over offsets asks.
//
// The other fills give each part a block, whose set-up would cost more than so few values. Here a
// thread seeks by itself, and then steps through a run of `steps` points in one dimension. Each
// part has `tiles` such runs.
#include "fill.h"

extern "C" __global__ void __launch_bounds__(THREADS) run(const Job job) {
    const u32 task = (u32)(job.first_block + blockIdx.x) * THREADS + threadIdx.x;
    const Place place(job.source, (u32)job.tiles * job.dimensions, job.offset, task);
    if (place.is_spare) return;
    const u32 run = place.index / job.dimensions, row = place.index - run * job.dimensions;
    const u32 dimension = job.first_dimension + row, points = (u32)job.points;
    const Sequence sequence(job.source, place.replicate);
    const auto vector = [&](u32 bit) { return sequence.direction(bit, dimension); };
    const Owen<Word> owen = OWEN ? sequence.owen(dimension) : Owen<Word>();
    const Lookup lookup = stage<THREADS>(job.map.lookup);
    Own<IS_LIST> own;
    own.read(job, dimension);

    const u32 first = run * job.steps, end = min((int)(first + job.steps), (int)points);
    Out* const out = job.out + (u64)place.part * (points * job.dimensions);
    Word word = sequence.word(gray_code(job.source.view, place.offset + first), dimension);
#pragma unroll 4
    for (u32 point = first; point < end; point++) {
        decltype(MAP::map(own.arguments(job), lookup, 0)) lanes[LANES] = {};
        lanes[0] = MAP::map(own.arguments(job), lookup, OWEN ? owen(word) : word);
        const u64 value = pack(lanes, 0) | (OUT_BYTES == 8 ? (u64)pack(lanes, 1) << 32 : 0);
        // Points that do not exist get all bits set, as in every fill.
        out[IS_POINT_MAJOR ? point * job.dimensions + row : row * points + point] =
            (Out)(place.is_valid ? value : ~0ull);
        word ^= leap(job.source.view, place.offset + point + 1, 0, vector);
    }
}
