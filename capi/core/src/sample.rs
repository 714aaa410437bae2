//! `quasirand_generate`: any distribution, from its text form.

use std::ffi::{CStr, c_char, c_void};

use quasirand::{Marginals, bf16, f16};

use crate::{
    failure::{Outcome, Problem},
    sobol::SobolGenerator,
};

/// # Safety
/// `text` is null or a C string.
pub(crate) unsafe fn parse(text: *const c_char) -> Outcome<Marginals> {
    if text.is_null() {
        return Err(Problem::Range.because("the distribution is null"));
    }
    // SAFETY: the caller vouches for the string.
    Ok(unsafe { CStr::from_ptr(text) }.to_string_lossy().parse()?)
}

impl SobolGenerator {
    /// Writes `len` values of the type that quasirand.h numbers `dtype`, and moves on.
    ///
    /// # Safety
    /// `text` is null or a C string, and `out` is as for [`generate`](Self::generate).
    pub unsafe fn sample(
        &mut self,
        out: *mut c_void,
        len: usize,
        dtype: i32,
        text: *const c_char,
    ) -> Outcome {
        // SAFETY: the caller vouches for the string.
        let marginals = unsafe { parse(text)? };
        macro_rules! by_number {
            ($($number:literal => $type:ty),*) => {
                match dtype {
                    // SAFETY: the caller vouches for `out`.
                    $($number => unsafe { self.generate(out.cast::<$type>(), len, marginals) },)*
                    _ => Err(Problem::Range.because(format!("{dtype} is no type"))),
                }
            };
        }
        by_number!(
            0 => u8, 1 => u16, 2 => u32, 3 => u64, 4 => i8, 5 => i16, 6 => i32, 7 => i64,
            8 => f16, 9 => bf16, 10 => f32, 11 => f64
        )
    }
}
