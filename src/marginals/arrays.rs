//! Normals, log-normals or uniforms whose two parameters are arrays, with a value for each dimension.
//!
//! They have the bits of the list that says the same. But an optimiser gives new arrays to each small
//! draw, so on the CPU nothing is made for a dimension: standard values are scaled where they lie.

use std::sync::{Arc, OnceLock};

use bytemuck::cast_slice_mut;

use super::{
    distribution::{self, Distribution},
    each::{Each, in_dimension},
    marginal::Marginal,
};
use crate::{
    distributions::{interval, log_normal::exponentiate},
    element::{Dtype, Real},
    error::{Error, Result},
    map::{
        device_map::DeviceMap,
        format::Format,
        interface::{Columns, Map, SharedMap},
        law::Family,
        list::List,
        parameters::Number,
        support::{Clamp, Support},
        writer::{Words, Writer},
    },
};

/// A short point's parameters are repeated to at least this many, so that loops over them vectorise.
const LEAST_RUN: usize = 256;

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Normal,
    LogNormal,
    Uniform { is_open: bool },
}

#[derive(Clone)]
pub struct Arrays {
    pub shape: Shape,
    /// The means and deviations, or the lower and upper bounds.
    pub parameters: [Arc<[f64]>; 2],
}

impl Shape {
    pub fn named(name: &str) -> Result<Self> {
        let [half_open, open] = [false, true].map(|is_open| Self::Uniform { is_open });
        let mut all = [Self::Normal, Self::LogNormal, half_open, open].into_iter();
        all.find(|shape| shape.family().name == name)
            .ok_or_else(|| Error::invalid(format!("{name} takes no arrays")))
    }

    fn family(self) -> &'static Family {
        match self {
            Self::Normal => &distribution::NORMAL,
            Self::LogNormal => &distribution::LOG_NORMAL,
            Self::Uniform { is_open: false } => &interval::HALF_OPEN,
            Self::Uniform { is_open: true } => &interval::OPEN,
        }
    }

    pub fn with(self, first: f64, second: f64) -> Result<Marginal> {
        Marginal::new(self.family(), [first, second].map(Number::Real).into())
    }
}

impl Arrays {
    /// The two are equally long.
    pub fn new(shape: Shape, parameters: [Arc<[f64]>; 2]) -> Result<Self> {
        let arrays = Self { shape, parameters };
        if !arrays.are_plainly_valid() {
            arrays.each()?;
        }
        Ok(arrays)
    }

    pub fn len(&self) -> usize {
        self.parameters[0].len()
    }

    pub fn entry(&self, dimension: usize) -> Result<Marginal> {
        let entry = self.shape.with(self.parameters[0][dimension], self.parameters[1][dimension]);
        entry.map_err(|error| in_dimension(dimension, error))
    }

    pub fn each(&self) -> Result<Each> {
        (0..self.len()).map(|dimension| self.entry(dimension)).collect::<Result<_>>().map(Each::new)
    }

    /// Whether no parameter is near a limit of f32. Any others are left to the list and its checks.
    fn are_plainly_valid(&self) -> bool {
        let largest = if self.shape == Shape::LogNormal { 80.0 } else { 1e37 };
        let is_uniform = matches!(self.shape, Shape::Uniform { .. });
        let pairs = self.parameters[0].iter().zip(&*self.parameters[1]);
        pairs.fold(true, |so_far, (&first, &second)| {
            let is_ordered = if is_uniform { first < second } else { second >= 0.0 };
            so_far & is_ordered & (first.abs() < largest) & (second.abs() < 1e37)
        })
    }

    pub fn map(&self, format: Format) -> Result<SharedMap> {
        let scaled = match format.dtype {
            Dtype::F32 if self.are_plainly_valid() => self.scaled::<f32>(format).ok(),
            Dtype::F64 if self.are_plainly_valid() => self.scaled::<f64>(format).ok(),
            _ => None,
        };
        scaled.map_or_else(|| Ok(self.each()?.build(format)?.0), Ok)
    }

    fn scaled<T: Real + std::panic::RefUnwindSafe>(&self, format: Format) -> Result<SharedMap> {
        let [first, second] = &self.parameters;
        let pairs = first.iter().copied().zip(second.iter().copied());
        let repeats = LEAST_RUN.div_ceil(self.len());
        let repeated =
            |numbers: Vec<T>| if repeats > 1 { numbers.repeat(repeats) } else { numbers };
        let (standard, scales, clamps) = match self.shape {
            Shape::Uniform { is_open } => {
                let (standard, support): (_, fn(f64, f64) -> Support) = match is_open {
                    true => (Distribution::UniformOpen, Support::open),
                    false => (Distribution::Uniform, Support::half_open),
                };
                let clamps = pairs.clone().map(|(low, high)| support(low, high).clamp(format));
                let widths = pairs.map(|(low, high)| T::rounded(high - low)).collect();
                (standard, widths, clamps.collect::<Result<Vec<_>>>()?.repeat(repeats))
            }
            _ => (
                Distribution::STANDARD_NORMAL,
                second.iter().map(|&x| T::rounded(x)).collect(),
                Vec::new(),
            ),
        };
        Ok(Arc::new(Scaled {
            standard: standard.map(format)?,
            scales: repeated(scales),
            shifts: repeated(first.iter().map(|&x| T::rounded(x)).collect()),
            clamps,
            source: (self.clone(), format),
            list: OnceLock::new(),
        }))
    }
}

struct Scaled<T> {
    standard: SharedMap,
    scales: Vec<T>,
    shifts: Vec<T>,
    /// Only uniforms have these.
    clamps: Vec<Clamp>,
    source: (Arrays, Format),
    /// For a GPU, and for dimension-major order.
    list: OnceLock<List>,
}

impl<T> Scaled<T> {
    fn list(&self) -> &List {
        if let Some(list) = self.list.get() {
            return list;
        }
        let (arrays, format) = &self.source;
        let map = |dimension| arrays.entry(dimension)?.map(*format);
        let maps = (0..arrays.len()).map(map).collect::<Result<_>>();
        // It is built before the lock is taken, which a forked child could find held.
        let list = List::new(maps.expect("the parameters are plainly valid"), format.dtype);
        self.list.get_or_init(|| list)
    }
}

impl<T: Real + std::panic::RefUnwindSafe> Map for Scaled<T> {
    fn output(&self) -> Dtype {
        T::DTYPE
    }

    /// The words are of whole points.
    fn apply(&self, writer: Writer, words: Words, out: &mut [u8]) {
        // The values are read again, so they should stay in the cache.
        self.standard.apply(Writer { is_streaming: false, ..writer }, words, out);
        writer.level.run(
            #[inline(always)]
            || {
                for run in cast_slice_mut::<_, T>(out).chunks_mut(self.scales.len()) {
                    for ((value, &scale), &shift) in
                        run.iter_mut().zip(&self.scales).zip(&self.shifts)
                    {
                        *value = value.fused(scale, shift);
                    }
                    for (value, clamp) in run.iter_mut().zip(&self.clamps) {
                        *value = clamp.apply(*value);
                    }
                }
            },
        );
        if self.source.0.shape == Shape::LogNormal {
            exponentiate(writer, T::DTYPE, out);
        }
    }

    fn suits_whole_points(&self) -> bool {
        true
    }

    fn columns(&self) -> Option<&Columns> {
        self.list().columns()
    }

    fn on_device(&self) -> DeviceMap<'_> {
        self.list().on_device()
    }
}
