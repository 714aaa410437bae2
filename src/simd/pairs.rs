//! Loads scattered pairs of f32 from a table straight into AVX-512's registers.
//!
//! Gather instructions are slow on many Intel processors, and inserting lanes queues at the one port that
//! shuffles. A broadcast from memory under a mask needs neither. The compiler would turn it back into
//! an insertion, so it is written in assembly.

use std::arch::{asm, x86_64::*};

use fearless_simd::{Avx512, f32x16, prelude::*};

pub struct Pairs<'a> {
    simd: Avx512,
    table: &'a [[f32; 2]],
    first: u32,
    /// One for each of eight lanes.
    masks: [__mmask8; 8],
}

impl<'a> Pairs<'a> {
    /// The table's pairs are numbered from `first`.
    #[inline(always)]
    pub fn new(simd: Avx512, table: &'a [[f32; 2]], first: u32) -> Self {
        let mut masks = [0; 8];
        // The compiler would load a mask that it knows anew for each use, on that same port.
        // SAFETY: `simd` proves the instructions.
        unsafe {
            let lanes = std::hint::black_box(_mm512_setr_epi64(0, 1, 2, 3, 4, 5, 6, 7));
            for (mask, lane) in masks.iter_mut().zip(0..) {
                *mask = _mm512_cmpeq_epi64_mask(lanes, _mm512_set1_epi64(lane));
            }
        }
        Self { simd, table, first, masks }
    }

    /// The first values of the numbered pairs, and their second ones.
    ///
    /// # Safety
    /// The table has every number.
    #[inline(always)]
    pub unsafe fn load(&self, numbers: &[u32; 16]) -> (f32x16<Avx512>, f32x16<Avx512>) {
        let halves = numbers.as_chunks().0;
        // SAFETY: `simd` proves the instructions, and the caller vouches for the numbers.
        let (low, high) = unsafe { (self.eight(&halves[0]), self.eight(&halves[1])) };
        f32x16::simd_from(self.simd, low).deinterleave(f32x16::simd_from(self.simd, high))
    }

    #[inline]
    #[target_feature(enable = "avx512f")]
    unsafe fn eight(&self, numbers: &[u32; 8]) -> __m512 {
        let origin = self.table.as_ptr().wrapping_sub(self.first as usize);
        // SAFETY: the caller vouches for the number.
        let first = unsafe { *origin.wrapping_add(numbers[0] as usize) };
        let mut pairs = _mm512_set1_pd(bytemuck::cast(first));
        for (lane, &number) in numbers.iter().enumerate().skip(1) {
            // SAFETY: it reads one pair, whose number the caller vouches for.
            unsafe {
                asm!(
                    "vbroadcastsd {pairs} {{{mask}}}, qword ptr [{origin} + 8 * {number}]",
                    pairs = inout(zmm_reg) pairs,
                    mask = in(kreg) self.masks[lane],
                    origin = in(reg) origin,
                    number = in(reg) number as usize,
                    options(pure, readonly, nostack, preserves_flags),
                );
            }
        }
        _mm512_castpd_ps(pairs)
    }
}
