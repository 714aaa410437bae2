// Fills many small parts, each from its own offset, as a vmap over offsets asks.
//
// The other fills give each part a block, whose set-up would cost more than so few values. Here a
// thread seeks by itself, and then makes a run of points in one dimension. Each part has `tiles`
// such runs.
#include "../words/toggles.h"
#include "fill.h"

constexpr int RUN = SHORT_RUN;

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

    // The run covers the end of one aligned group of points, and the start of the next. A run of 4
    // from point 6 has the points 8 and 9 in the group's places 0 and 1, and 6 and 7 in 2 and 3.
    const u64 index = place.offset + run * RUN, group = index / RUN * RUN;
    const u32 skipped = (u32)index % RUN;
    const Word to_next = leap(job.source.view, group + RUN, Log2<RUN>::value, vector);
    const u32 stride = IS_POINT_MAJOR ? job.dimensions : 1, count = points - run * RUN;
    Out* const out = job.out + (u64)place.part * (points * job.dimensions) +
                     (run * RUN * stride + row * (IS_POINT_MAJOR ? 1 : points));
    const Word first = sequence.word(gray_code(job.source.view, group), dimension);
    const auto store = [&](int k, Word word) {
        word ^= k < (int)skipped ? to_next : 0;
        decltype(MAP::map(own.arguments(job), lookup, 0)) lanes[LANES] = {};
        lanes[0] = MAP::map(own.arguments(job), lookup, OWEN ? owen(word) : word);
        const u64 value = pack(lanes, 0) | (OUT_BYTES == 8 ? (u64)pack(lanes, 1) << 32 : 0);
        const u32 point = (k - skipped) % RUN;
        // Points that do not exist get all bits set, as in every fill.
        if (point < count) out[point * stride] = (Out)(place.is_valid ? value : ~0ull);
    };
    spread<RUN>(first, vector, [](int bit) { return bit; }, store);
}
