// What the fused kernel and its coordinates share. src/backend/gpu/integrate_kernel.rs defines the
// constants.
#pragma once

#include "../map/map.h"

constexpr u32 dimensions = DIMENSIONS, outputs = OUTPUTS, threads = BLOCK_THREADS;
constexpr u32 log_tile = LOG_TILE, tile_points = 1u << LOG_TILE;

QUASIRAND_INLINE float not_a_number() { return __uint_as_float(0x7fc00000u); }
