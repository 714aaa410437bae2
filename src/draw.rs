//! A draw: the one value that says what is made of a point's words.

use std::{fmt, ops::Range, sync::Arc};

use crate::{
    backend::interface::Stages,
    cache::{self, Key},
    combine::{brownian::Brownian, multivariate_normal::MultivariateNormal, plan::Plan},
    distributions::vendor::VendorDistribution,
    element::Dtype,
    error::Result,
    map::format::Format,
    marginals::{distribution::Distribution, list::Marginals},
    recipe::width::Width,
    sobol::Sobol,
};

/// What a [`Generator`](crate::Generator) writes, and what an [`Integrator`](crate::Integrator)
/// gives its integrand: a map from each word to a value, and perhaps a combining of those.
///
/// Wherever one is asked for, pass a [`Distribution`], or a reference to [`Marginals`], a
/// [`Brownian`], a [`MultivariateNormal`] or a `Draw`. It holds its tables, on each GPU too, and
/// its clones share them.
///
/// ```
/// use quasirand::{Brownian, Construction, Device, Distribution, Draw, Generator, Sobol};
/// let paths = Brownian::new(&[0.5, 1.0], 1, Construction::Bridge)?;
/// let mut generator = Generator::new(&Sobol::new(2)?, &Device::cpu())?;
/// for draw in [Draw::from(Distribution::Uniform), Draw::from(&paths)] {
///     generator.fill(&draw, &mut [0f64; 8])?;
/// }
/// # Ok::<(), quasirand::Error>(())
/// ```
#[derive(Clone)]
pub struct Draw {
    map: Marginals,
    combine: Option<Arc<Plan>>,
    /// Whether the front ends give it as `u32` when no type is asked for.
    is_count: bool,
}

impl Draw {
    /// The dimensions that it needs, if it cannot serve any number.
    pub fn dimensions(&self) -> Option<usize> {
        self.combine.as_ref().map(|plan| plan.values()).or(self.map.dimensions())
    }

    /// Checks it against a type and a sequence, and builds the tables for those.
    #[inline]
    pub(crate) fn stages(&self, dtype: Dtype, sobol: &Sobol) -> Result<Stages<'_>> {
        let (format, combine) = (Format::new(dtype, sobol.width()), self.combine.as_deref());
        if let Some(plan) = combine {
            plan.check(dtype, sobol.dimensions())?;
        }
        Ok(Stages { format, map: self.map.map(format, sobol.dimensions())?, combine })
    }

    /// As an integrand's coordinates, of which a uniform one never reaches its ends.
    pub(crate) fn opened(&self) -> Result<Self> {
        Ok(Self { map: self.map.opened()?, ..self.clone() })
    }
}

#[doc(hidden)]
impl Draw {
    /// Checks it against a type and a sequence, and builds the tables for those.
    pub fn check(&self, dtype: Dtype, sobol: &Sobol) -> Result<()> {
        self.stages(dtype, sobol).map(drop)
    }

    /// The type that the front ends give when none is asked for.
    pub fn usual_dtype(&self, width: Width) -> Dtype {
        match (self.is_count, self.map.is_raw(), width) {
            (_, true, Width::Bits64) => Dtype::U64,
            (false, false, _) => Dtype::F64,
            _ => Dtype::U32,
        }
    }

    /// Whether the word 0, which starts a plain sequence, gives a value far from all others.
    pub fn has_outlier_at_origin(&self) -> bool {
        self.map.marginals().iter().any(|entry| entry.law.has_outlier_at_origin())
    }

    /// Whether a dimension's values are whole numbers.
    pub fn is_discrete(&self, dimension: usize) -> bool {
        self.map.entry(dimension).law.is_discrete()
    }

    /// The distribution of each dimension, unless a point's values can only be made all together.
    pub fn marginals(&self) -> Option<&Marginals> {
        self.combine.is_none().then_some(&self.map)
    }

    /// The draw for a sequence of only these of the dimensions. One with no marginals needs them all.
    #[must_use]
    pub fn part(&self, dimensions: Range<usize>) -> Self {
        Self { map: self.map.part(dimensions), ..self.clone() }
    }

    /// A hash of what it makes of this sequence's words in this type, and the bytes that it holds for that.
    pub fn fingerprint(&self, dtype: Dtype, sobol: &Sobol) -> Result<(Key, usize)> {
        let Stages { format, map, combine } = self.stages(dtype, sobol)?;
        let (on_device, list) = (map.on_device(), map.columns());
        let tables = [on_device.lookup, list.map(|list| &list.records)];
        let functions = (on_device.function, list.map(|list| list.kinds), on_device.parameters);
        let bytes = tables.iter().flatten().map(|table| table.bytes()).sum::<usize>()
            + combine.map_or(0, Plan::bytes);
        let tables = tables.map(|table| table.map(|table| &table.words));
        Ok((cache::key((format, functions, tables, combine.map(|plan| plan.key))), bytes))
    }
}

impl From<Marginals> for Draw {
    fn from(map: Marginals) -> Self {
        Self { map, combine: None, is_count: false }
    }
}

impl From<Distribution> for Draw {
    fn from(distribution: Distribution) -> Self {
        let is_count = matches!(distribution, Distribution::Poisson { .. });
        Self { is_count, ..Marginals::from(distribution).into() }
    }
}

#[doc(hidden)]
impl From<VendorDistribution> for Draw {
    fn from(distribution: VendorDistribution) -> Self {
        Marginals::vendor(distribution).into()
    }
}

impl From<Brownian> for Draw {
    fn from(Brownian { plan }: Brownian) -> Self {
        Self { combine: Some(plan), ..Distribution::STANDARD_NORMAL.into() }
    }
}

impl From<MultivariateNormal> for Draw {
    fn from(MultivariateNormal { plan }: MultivariateNormal) -> Self {
        Brownian { plan }.into()
    }
}

impl<T: Clone + Into<Draw>> From<&T> for Draw {
    fn from(draw: &T) -> Self {
        draw.clone().into()
    }
}

impl fmt::Debug for Draw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.combine {
            None => write!(f, "Draw({})", self.map),
            Some(plan) => write!(f, "Draw({} factors, {} steps)", plan.factors, plan.steps()),
        }
    }
}
