//! Single values that were worked out with no code of ours.

use clap::ValueEnum;
use quasirand::{Device, Distribution, Dtype, Element, Generator, Scramble, Sobol, Width};

use super::{Check, DISTRIBUTIONS, bits};
use crate::{Result, dtype::typed};

/// Lines of: bits, scramble, distribution, type, dimension, index, and the value's bits.
const KNOWN_ANSWERS: &str = include_str!("../../tests/vectors/known-answers.txt");

pub fn checks(device: &Device) -> Result<Vec<Check<'_>>> {
    fn value<T: Element>(
        generator: &Generator,
        index: u64,
        distribution: Distribution,
    ) -> Result<u64> {
        let mut value = [T::zeroed()];
        generator.fill_at(index, distribution, &mut value)?;
        Ok(bits(&value[0]))
    }
    let parse = |line: &'static str| -> Option<Check<'_>> {
        let [width, scramble, distribution, dtype, dimension, index, expected] =
            *line.split(' ').collect::<Vec<_>>()
        else {
            return None;
        };
        let scramble = Scramble::from_str(scramble, false).ok()?;
        let distribution = DISTRIBUTIONS.iter().find(|known| known.0 == distribution)?.1;
        let (dtype, index) = (Dtype::from_str(dtype, false).ok()?, index.parse().ok()?);
        let (width, expected) = (
            if width == "64" { Width::Bits64 } else { Width::Bits32 },
            u64::from_str_radix(expected, 16).ok()?,
        );
        let sobol = Sobol::builder(1)
            .first_dimension(dimension.parse().ok()?)
            .width(width)
            .scramble(scramble, 7, 2);
        let check = move || match typed!(
            dtype,
            value(&Generator::new(&sobol.clone().build()?, device)?, index, distribution)
        )? {
            actual if actual == expected => Ok(()),
            actual => Err(format!("got {actual:x}").into()),
        };
        Some((line.into(), Box::new(check)))
    };
    let lines = KNOWN_ANSWERS.lines().filter(|line| !line.starts_with('#'));
    lines
        .map(|line| parse(line).ok_or_else(|| format!("a known answer is damaged: {line}").into()))
        .collect()
}
