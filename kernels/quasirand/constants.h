// The constants that define values. build.rs turns each line into a Rust constant too, so a
// line is "#define QUASIRAND_<NAME> <list>", with numbers that both languages read alike.
#pragma once

// Rows in one 32-bit plane of a sequence table: a digital shift, four Owen keys, the vectors.
#define QUASIRAND_SHIFT_ROW 0
#define QUASIRAND_KEY_ROW 1
#define QUASIRAND_VECTOR_ROW 5

// The Owen hash's two fixed multipliers, and the two that carry a high half into a low half.
#define QUASIRAND_OWEN_FIRST 0x9e3779b6
#define QUASIRAND_OWEN_SECOND 0x85ebca6a
#define QUASIRAND_CARRY_FIRST 0x85ebca6b
#define QUASIRAND_CARRY_SECOND 0xc2b2ae35

// The inverse normal has 2^NODE_BITS nodes an octave. The f64 nodes come first, from 2^-33 words
// up; the f32 nodes follow, from 2^-1.
#define QUASIRAND_NODE_BITS 5
#define QUASIRAND_NODES_F64 2049
#define QUASIRAND_NODES_F32 1025

// Taylor series of the quantile about a node z, for a linear step h, with s = z h:
//   z + h (H0(s) + h^2 H2(s) + h^4 H4(s) + h^6 H6)
// The nth derivative is P_n(z) slope^n, where P_1 = 1 and P_(n+1) = P_n' + n z P_n.
#define QUASIRAND_NORMAL_H0 1.0, 1.0 / 2.0, 1.0 / 3.0, 1.0 / 4.0, 1.0 / 5.0, 1.0 / 6.0, 1.0 / 7.0
#define QUASIRAND_NORMAL_H2 1.0 / 6.0, 7.0 / 24.0, 46.0 / 120.0, 326.0 / 720.0, 2556.0 / 5040.0
#define QUASIRAND_NORMAL_H4 7.0 / 120.0, 127.0 / 720.0, 1740.0 / 5040.0
#define QUASIRAND_NORMAL_H6 127.0 / 5040.0

// exp(x) = 2^k exp(r), with r = x - k ln 2 and the Taylor series of exp(r).
#define QUASIRAND_EXP_SERIES                                                                       \
    1.0, 1.0, 1.0 / 2.0, 1.0 / 6.0, 1.0 / 24.0, 1.0 / 120.0, 1.0 / 720.0, 1.0 / 5040.0,            \
        1.0 / 40320.0, 1.0 / 362880.0, 1.0 / 3628800.0, 1.0 / 39916800.0, 1.0 / 479001600.0,       \
        1.0 / 6227020800.0
#define QUASIRAND_EXP_TERMS_F32 8
#define QUASIRAND_EXP_TERMS_F64 14
#define QUASIRAND_LOG2_E 1.4426950408889634
// ln 2 as the nearest float, and what is left.
#define QUASIRAND_LN2_F32 0.6931471824645996, -1.904654299957768e-9
#define QUASIRAND_LN2_F64 0.6931471805599453, 2.3190468138462996e-17
// Beyond these arguments every result is 0 or infinity.
#define QUASIRAND_EXP_LIMIT_F32 105.0
#define QUASIRAND_EXP_LIMIT_F64 750.0

// The normal's tail beyond a is exp(-a^2 / 2) times this series in (PIVOT - a) / (PIVOT + a). It
// stops at the LIMIT, which no word's quantile passes. tools/normal_tail.py makes it.
#define QUASIRAND_TAIL_PIVOT 3.0
#define QUASIRAND_TAIL_LIMIT 9.2
#define QUASIRAND_TAIL_F32                                                                         \
    0.12151394584041565, 0.20640240530345214, 0.12322523353232423, 0.046218759975608585,           \
        0.006126105952061597, -0.0029389731427082433, -0.0009330395390475583,                      \
        0.00039029555693611444, -4.7208243221315354e-06
#define QUASIRAND_TAIL_F64                                                                         \
    0.12151394835556213, 0.20640261200847673, 0.1232249503153614, 0.046213457519631476,            \
        0.006133359685765272, -0.002905914711261278, -0.000990838141622196,                        \
        0.00034557013802273865, 0.00013154193741600427, -6.849462153804609e-05,                    \
        -1.2595228236296462e-05, 1.5339410707174036e-05, -1.2450252287832215e-06,                  \
        -2.843812229154214e-06, 1.1887324392642554e-06, 1.9214816881999564e-07,                    \
        -3.294171858412602e-07, 1.1205233046320211e-07, -9.715377525936702e-09,                    \
        -1.6312023804813206e-09
