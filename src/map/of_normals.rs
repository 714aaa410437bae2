//! A map at the probabilities of normals, in place of words. A copula and a tuned integral need that.
//! On a GPU, that is each map's function `of_normal`.

use bytemuck::cast_slice_mut;

use super::{
    convert::apply_as,
    interface::Map,
    writer::{BATCH, Words, Writer},
};
use crate::{element::Real, math::tail::tail};

/// Replaces each standard normal `z` by the map's quantile at `Phi(z)`.
pub fn of_normals<T: Real>(map: &dyn Map, writer: Writer, values: &mut [T]) {
    if map.apply_to_normals(writer, cast_slice_mut(values)) {
        return;
    }
    let (mut high, low) = ([0; BATCH], &[0; BATCH]);
    for values in values.chunks_mut(BATCH) {
        writer.level.run(
            #[inline(always)]
            || high.iter_mut().zip(&*values).for_each(|(word, &z)| *word = word_at(z)),
        );
        apply_as(map, T::DTYPE, writer, Words { high: &high, low }, cast_slice_mut(values));
    }
}

/// The 32-bit word whose cell holds `Phi(z)`.
#[inline(always)]
fn word_at<T: Real>(z: T) -> u32 {
    let folded = (tail(z).into() * (1u64 << 32) as f64).min(i32::MAX.into());
    // SAFETY: it lies between 0 and `i32::MAX`.
    let folded = unsafe { folded.to_int_unchecked::<i32>() } as u32;
    if z > T::rounded(0.0) { !folded } else { folded }
}

/// Applies `$map`, which is generic over the type, to values of `$dtype` in place.
macro_rules! in_place {
    ($writer:expr, $dtype:expr, $values:expr, |$value:ident: $type:ident| $map:expr) => {
        $writer.level.run(
            #[inline(always)]
            // Numbers that it only borrowed would be read again for each value.
            move || match $dtype {
                $crate::element::Dtype::F64 => in_place!(f64, $values, $value, $type, $map),
                _ => in_place!(f32, $values, $value, $type, $map),
            },
        )
    };
    ($real:ty, $values:expr, $value:ident, $type:ident, $map:expr) => {{
        type $type = $real;
        for slot in bytemuck::cast_slice_mut::<u8, $type>($values) {
            let $value = *slot;
            *slot = $map;
        }
    }};
}
pub(crate) use in_place;
