// A map's table, with its busiest bytes copied to shared memory, which serves scattered reads
// faster than L1 does.
//
// The host defines STAGED_BYTES, the room for them or 0, and IS_WHOLLY_STAGED if all of it fits.
//
// Entries of 64 bytes would all start in two of the eight groups of banks, and their reads would
// queue. If the host defines IS_PADDED, each is followed by 16 spare bytes, and they start in all.
#pragma once

#include "../map/of_normal.h"

static_assert(!(IS_PADDED && IS_WHOLLY_STAGED), "a whole table is read as it lies");

// Where a staged byte lies.
QUASIRAND_INLINE constexpr u32 padded(u32 byte) { return IS_PADDED ? byte + byte / 64 * 16 : byte; }

struct Lookup {
    const char *table, *staged;
    u32 first_staged;

    // The entries are numbered from `first`.
    template <class Entry> QUASIRAND_INLINE Entry at(u32 number, u32 first = 0) const {
        // These have names because NVRTC 11 and 12.1 fail to parse them as temporaries.
        const Table<false> in_shared = {staged};
        const Table<true> in_global = {table};
        if constexpr (IS_WHOLLY_STAGED) return in_shared.at<Entry>(number, first);
        if constexpr (STAGED_BYTES != 0) {
            const u32 offset = (number - first) * (u32)sizeof(Entry) - first_staged;
            if (offset < STAGED_BYTES) return *(const Entry*)(staged + padded(offset));
        }
        return in_global.at<Entry>(number, first);
    }

    // The table that starts so many bytes into this one.
    QUASIRAND_INLINE Lookup from(u32 byte) const {
        return {table + byte, IS_WHOLLY_STAGED ? staged + byte : staged, first_staged - byte};
    }
};

// All of a block's threads call this. The table is ready after their next barrier.
template <int threads> QUASIRAND_INLINE Lookup stage(const LookupSource& source) {
    if constexpr (STAGED_BYTES == 0) return {source.table, nullptr, 0};
    __shared__ uint4 staged[STAGED_BYTES ? padded(STAGED_BYTES) / 16 : 1];
#pragma unroll 4
    for (u32 part = threadIdx.x; 16 * part < source.staged_bytes; part += threads)
        staged[padded(16 * part) / 16] =
            load((const uint4*)(source.table + source.first_staged) + part);
    return {source.table, (const char*)staged, source.first_staged};
}
