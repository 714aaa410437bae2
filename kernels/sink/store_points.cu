// Stores a fused kernel's points with their weights, for an integrand that takes a GPU's arrays.
#include "point.h"

extern "C" __global__ void __launch_bounds__(threads) quasirand_integrate(const Job job) {
    const u32 block = (u32)job.first_block + blockIdx.x, replicate = block / job.blocks;
    if (job.points == 0) return write_rows(job.source, job.slot_dimensions, job.rows, block);
    Tile tile(job, replicate, Joints<JOINTS>::first_rotation(job));
    Real* const out = job.out + (u64)replicate * job.points * DIMENSIONS;
    const u32 first_tile = block % job.blocks * job.tiles_per_block;
    for (u32 number = first_tile; number < first_tile + job.tiles_per_block && number < job.tiles;
         number++) {
        tile.move_to(job.first + number * threads, number == first_tile);
        const u64 point = number * threads + threadIdx.x;
        if (point >= job.points) continue;
        job.shown[replicate * job.points + point] = tile.weight;
        Joints<JOINTS>::for_each_value(tile, [&](u64 j, Real value) {
            out[job.is_point_major ? point * DIMENSIONS + j : j * job.points + point] = value;
        });
    }
}
