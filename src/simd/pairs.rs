//! Loads scattered pairs of f32 from a table straight into AVX-512's registers.
//!
//! Gather instructions are slow on many Intel processors, and inserting lanes queues at the one port that
//! shuffles. A broadcast from memory under a mask needs neither. The compiler would turn it back into
//! an insertion, so it is written in assembly.

use std::arch::{asm, x86_64::*};

use fearless_simd::{Avx512, f32x16, prelude::*};

/// The first numbers of the indexed pairs, and their second ones.
///
/// # Safety
/// Every index is within the table.
#[inline(always)]
pub unsafe fn load(
    simd: Avx512,
    table: &[[f32; 2]],
    indices: &[u32; 16],
) -> (f32x16<Avx512>, f32x16<Avx512>) {
    let halves = indices.as_chunks().0;
    // SAFETY: `simd` proves the instructions, and the caller vouches for the indices.
    let (low, high) = unsafe { (eight(table, &halves[0]), eight(table, &halves[1])) };
    f32x16::simd_from(simd, low).deinterleave(f32x16::simd_from(simd, high))
}

#[inline]
#[target_feature(enable = "avx512f")]
unsafe fn eight(table: &[[f32; 2]], indices: &[u32; 8]) -> __m512 {
    // SAFETY: the caller vouches for the index.
    let first = unsafe { *table.get_unchecked(indices[0] as usize) };
    let mut pairs = _mm512_set1_pd(bytemuck::cast(first));
    for (lane, &index) in indices.iter().enumerate().skip(1) {
        // SAFETY: it reads one pair, whose index the caller vouches for.
        unsafe {
            asm!(
                "vbroadcastsd {pairs} {{{mask}}}, qword ptr [{table} + 8 * {index}]",
                pairs = inout(zmm_reg) pairs,
                mask = in(kreg) 1u16 << lane,
                table = in(reg) table.as_ptr(),
                index = in(reg) index as usize,
                options(pure, readonly, nostack, preserves_flags),
            );
        }
    }
    _mm512_castpd_ps(pairs)
}
