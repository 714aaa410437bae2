//! Fills, against the portable CPU code.

use quasirand::{
    Construction::*,
    Device, Distribution, Draw,
    Dtype::{self, *},
    Element, Generator, Layout, Scramble, Sobol, Width,
};

use super::{Check, DISTRIBUTIONS, draws, same_bits};
use crate::{Result, dtype::typed};

const GUARD_VALUES: usize = 256;
const LAYOUTS: [Layout; 2] = [Layout::PointMajor, Layout::DimensionMajor];

#[derive(Clone)]
struct Case<'a> {
    device: &'a Device,
    portable: &'a Device,
    draw: Draw,
    width: Width,
    scramble: Scramble,
    replicates: Option<usize>,
    /// The bytes of each dimension, in the largest shape.
    large: usize,
}

impl<'a> Case<'a> {
    fn new(device: &'a Device, portable: &'a Device, draw: Draw) -> Self {
        Self {
            device,
            portable,
            draw,
            width: Width::Bits32,
            scramble: Scramble::Owen,
            replicates: None,
            large: 500,
        }
    }

    fn in_each_layout(self, name: &str, dtype: Dtype) -> [Check<'a>; 2] {
        LAYOUTS.map(|layout| -> Check {
            let case = self.clone();
            let name = format!("{name} {dtype:?} {:?} {:?} {layout:?}", case.width, case.scramble);
            (name, Box::new(move || typed!(dtype, compare(&case, layout))))
        })
    }
}

pub fn plain<'a>(device: &'a Device, portable: &'a Device) -> Vec<Check<'a>> {
    let mut checks = Vec::new();
    for (name, distribution) in DISTRIBUTIONS {
        let dtypes: &[Dtype] = match name {
            "raw" => &[U8, U16, U32, U64],
            "poisson" => &[U32],
            _ => &[F16, F32, F64],
        };
        // This is enough for a card's threads to take several steps.
        let large = if device.is_gpu() && distribution == Distribution::Raw { 40_000 } else { 500 };
        for width in [Width::Bits32, Width::Bits64] {
            for scramble in [Scramble::Lms, Scramble::Owen] {
                for &dtype in dtypes.iter().filter(|&&dtype| dtype != U64 || width == Width::Bits64)
                {
                    let case = Case {
                        width,
                        scramble,
                        large,
                        ..Case::new(device, portable, distribution.into())
                    };
                    checks.extend(case.in_each_layout(name, dtype));
                }
            }
        }
    }
    checks
}

pub fn others<'a>(device: &'a Device, portable: &'a Device) -> Result<Vec<Check<'a>>> {
    let mut checks = Vec::new();
    for (name, draw) in [
        ("table", draws::form("gamma(2.5, 1)")?),
        ("list", draws::list()?),
        ("bridge", draws::path(77, Bridge)?),
        ("pca", draws::path(77, Pca)?),
        ("steps, as increments of 3 factors", draws::independent_increments()?),
        ("pca of 3 assets", draws::assets(12, 3, Pca)?),
        ("bridge of 40 assets", draws::assets(5, 40, Bridge)?),
        ("pca of 20 assets", draws::assets(21, 20, Pca)?),
        ("bridge of 601 steps", draws::path(601, Bridge)?),
        ("sum of 72 steps", draws::path(72, Steps)?),
        ("covariance of 5", draws::normals(5)?),
        ("covariance of 70", draws::normals(70)?),
        ("copula", draws::copula()?),
        ("list with a path", draws::mixed_list()?),
    ] {
        let case = Case::new(device, portable, draw);
        checks.extend(case.clone().in_each_layout(name, F32));
        checks.extend(
            Case { width: Width::Bits64, scramble: Scramble::Lms, ..case }
                .in_each_layout(name, F64),
        );
    }
    for (name, dtype) in [("integers(-4, 3)", I16), ("categorical(1, 0, 2, 5)", U8)] {
        checks.extend(Case::new(device, portable, draws::form(name)?).in_each_layout(name, dtype));
    }
    for (name, draw, scramble) in [
        ("replicates", draws::form("normal")?, Scramble::Shift),
        ("replicates", draws::form("normal")?, Scramble::Lms),
        ("replicates", draws::form("normal")?, Scramble::Owen),
        ("replicates of paths", draws::path(12, Bridge)?, Scramble::Owen),
    ] {
        let case = Case { scramble, replicates: Some(3), ..Case::new(device, portable, draw) };
        checks.extend(case.in_each_layout(name, F32));
    }
    Ok(checks)
}

fn compare<T: Element>(case: &Case, layout: Layout) -> Result {
    // Dimensions, points, offset and misalignment.
    let shapes = [
        (3, 2048, 0, 0),
        (3, 5, 1, 1),
        (37, 333, (1 << 32) - 333, 3),
        (401, case.large / size_of::<T>(), 999_999, 2),
    ];
    for (dimensions, points, offset, misalignment) in shapes {
        let (dimensions, points) =
            case.draw.dimensions().map_or((dimensions, points), |own| (own, points.min(512)));
        let sobol =
            Sobol::builder(dimensions).width(case.width).scramble(case.scramble, 1, 0).build()?;
        let on = |device| {
            let generator = Generator::new(&sobol, device)?.with_layout(layout);
            case.replicates.map_or(Ok(generator.clone()), |count| generator.with_replicates(count))
        };
        let (len, start) =
            (dimensions * points * case.replicates.unwrap_or(1), GUARD_VALUES + misalignment);
        let draw = &case.draw;

        // The values around the output must keep what they held.
        let mut expected = vec![T::zeroed(); start + len + GUARD_VALUES];
        bytemuck::cast_slice_mut(&mut expected).fill(0xa5u8);
        let mut actual = expected.clone();
        if case.device.is_gpu() {
            let buffer = case.device.alloc::<T>(expected.len())?;
            expected = buffer.to_vec()?;
            // SAFETY: the buffer has room, and is read only after a wait.
            unsafe {
                on(case.device)?.fill_pointer_at(
                    offset,
                    draw,
                    buffer.as_ptr().wrapping_add(start),
                    len,
                )?
            };
            actual = buffer.to_vec()?;
        } else {
            on(case.device)?.fill_at(offset, draw, &mut actual[start..][..len])?;
        }
        on(case.portable)?.fill_at(offset, draw, &mut expected[start..][..len])?;
        same_bits(&actual, &expected, start).map_err(|cause| {
            format!("{dimensions} x {points} from {offset}, misaligned by {misalignment}: {cause}")
        })?;
    }
    Ok(())
}
