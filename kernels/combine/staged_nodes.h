// The normal quantile's nodes, for a kernel that makes paths.
#pragma once

#include "../map/map.h"

// The host defines STAGES_NODES. Only the f32 nodes are small enough for shared memory.
typedef Table<!STAGES_NODES> QuantileNodes;

// All of a block's threads call this. The nodes are ready after their next barrier.
template <int threads> QUASIRAND_INLINE QuantileNodes stage_nodes(const quasirand_view& view) {
    const void* const nodes = sizeof(Real) == 8 ? view.nodes : f32_nodes(view.nodes);
    if constexpr (!STAGES_NODES) return {nodes};
    constexpr int pairs = STAGES_NODES ? (QUASIRAND_NODES_F32 + 1) / 2 : 1;
    __shared__ uint4 staged[pairs];
    for (int pair = threadIdx.x; pair < pairs; pair += threads)
        staged[pair] = load((const uint4*)nodes + pair);
    return {staged};
}
