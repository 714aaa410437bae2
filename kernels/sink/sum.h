// Sums that keep the digits of values with a large common part: the twin of src/sink/sum.rs.
#pragma once

#include "quasirand_kernel.h"

struct Sum {
    double high, low, magnitude;

    QUASIRAND_INLINE void add(const Sum& other) {
        const double total = high + other.high, added = total - high;
        low += (high - (total - added)) + (other.high - added) + other.low;
        high = total;
        magnitude += other.magnitude;
    }
};

// One thread's values, summed about the first.
struct Run {
    u32 added = 0;
    double centre = 0.0, deviations = 0.0, magnitude = 0.0;

    QUASIRAND_INLINE void add(double value) {
        if (added++ == 0) centre = value;
        deviations += value - centre;
        magnitude += fabs(value);
    }

    QUASIRAND_INLINE Sum sum() const {
        const double count = added;
        Sum sum = {count * centre, fused(count, centre, -(count * centre)), magnitude};
        sum.add({deviations, 0.0, 0.0});
        return sum;
    }
};
