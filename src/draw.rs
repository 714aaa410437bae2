//! A draw: the one value that says what is made of a point's words.

use std::{ops::Range, sync::Arc};

use crate::{
    backend::interface::Stages,
    cache::{self, Key},
    combine::{
        brownian::Brownian, copula::Copula, joint::Joint, multivariate_normal::MultivariateNormal,
        plan::Plan,
    },
    distributions::vendor::VendorDistribution,
    element::Dtype,
    error::{Error, ErrorKind, Result},
    map::{format::Format, interface::SharedMap},
    marginals::{distribution::Distribution, list::Marginals, marginal::Marginal},
    recipe::{directions::MAX_DIMENSIONS, width::Width},
    sobol::Sobol,
};

/// What a [`Generator`](crate::Generator) writes, and what an [`Integrator`](crate::Integrator)
/// gives its integrand: a map from each word to a value, perhaps a combining of those, and a map after that.
///
/// Wherever one is asked for, pass a [`Distribution`], or a reference to [`Marginals`], a
/// [`Brownian`], a [`MultivariateNormal`], a [`Copula`] or a `Draw`. It holds its tables, on each GPU too, and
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
#[derive(Clone, Debug)]
pub struct Draw {
    map: Marginals,
    /// In order. The map is the standard normal in their dimensions.
    joints: Option<Arc<[Joint<Marginals>]>>,
    /// Whether the front ends give it as `u32` when no type is asked for.
    is_count: bool,
}

impl Draw {
    /// Draws side by side, as `f32` or `f64` if any is paths, correlated normals or a copula. Each takes
    /// the next dimensions, and one distribution takes one.
    ///
    /// ```
    /// use quasirand::{Brownian, Construction, Distribution, Draw};
    /// let path = Brownian::new(&[0.5, 1.0], 1, Construction::Bridge)?;
    /// let jumps = Distribution::Poisson { lambda: 3.0 };
    /// assert_eq!(Draw::list([Draw::from(&path), jumps.into()])?.dimensions(), Some(3));
    /// # Ok::<(), quasirand::Error>(())
    /// ```
    pub fn list(items: impl IntoIterator<Item = impl Into<Self>>) -> Result<Self> {
        let (mut maps, mut joints, mut first) = (Vec::new(), Vec::new(), 0);
        for item in items.into_iter().map(Into::into) {
            let count = item.dimensions().unwrap_or(1);
            if first + count > MAX_DIMENSIONS {
                return Err(Error::invalid(format!(
                    "a list may take {MAX_DIMENSIONS} dimensions at most"
                )));
            }
            joints.extend(
                item.joints()
                    .iter()
                    .map(|joint| Joint { first: first + joint.first, ..joint.clone() }),
            );
            let repeats = if item.map.dimensions().is_some() { 1 } else { count };
            maps.extend(std::iter::repeat_n(item.map, repeats));
            first += count;
        }
        let joints = (!joints.is_empty()).then(|| joints.into());
        Ok(Self { joints, ..Marginals::list(maps)?.into() })
    }

    fn joint(plan: Arc<Plan>, then: Option<Marginals>) -> Self {
        Self {
            joints: Some([Joint { first: 0, plan, then }].into()),
            ..Distribution::STANDARD_NORMAL.into()
        }
    }

    fn joints(&self) -> &[Joint<Marginals>] {
        self.joints.as_deref().unwrap_or_default()
    }

    /// The dimensions that it needs, if it cannot serve any number.
    pub fn dimensions(&self) -> Option<usize> {
        self.map.dimensions().or(self.joints().first().map(|joint| joint.plan.values()))
    }

    /// Checks it against a type and a sequence, and builds the tables for those.
    #[inline]
    pub(crate) fn stages(&self, dtype: Dtype, sobol: &Sobol) -> Result<Stages> {
        let (format, dimensions) = (Format::new(dtype, sobol.width()), sobol.dimensions());
        let mut joints = Vec::new();
        for Joint { first, plan, then } in self.joints() {
            let is_alone = self.map.dimensions().is_none();
            plan.check(dtype, if is_alone { dimensions } else { plan.values() })?;
            let then = then.as_ref().map(|then| then.map(format, plan.values())).transpose()?;
            joints.push(Joint { first: *first, plan: plan.clone(), then });
        }
        Ok(Stages { format, map: self.map.map(format, dimensions)?, joints })
    }

    /// The map of its first `dimensions`, for normals that a tilt sends far out. Its tables are those of
    /// 64-bit words, where a distribution has such.
    pub(crate) fn far_reaching_map(&self, format: Format, dimensions: usize) -> Result<SharedMap> {
        let first = self.map.part(0..dimensions);
        match first.map(Format::new(format.dtype, Width::Bits64), dimensions) {
            Err(error) if error.kind() == ErrorKind::InvalidInput => first.map(format, dimensions),
            map => map,
        }
    }

    /// Whether its first `dimensions` are all linear in their normals, so that turning those is smooth.
    pub(crate) fn is_normal(&self, dimensions: usize) -> bool {
        self.map.part(0..dimensions).marginals().iter().all(Marginal::is_normal)
    }

    /// As an integrand's coordinates, of which a uniform one never reaches its ends.
    pub(crate) fn opened(&self) -> Result<Self> {
        let opened = |joint: &Joint<Marginals>| {
            Ok(Joint {
                then: joint.then.as_ref().map(Marginals::opened).transpose()?,
                ..joint.clone()
            })
        };
        let joints =
            self.joints.as_ref().map(|joints| joints.iter().map(opened).collect::<Result<_>>());
        Ok(Self { map: self.map.opened()?, joints: joints.transpose()?, ..*self })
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
        let joint = self.joints().iter().find(|joint| joint.dimensions().contains(&dimension));
        let own = joint.and_then(|joint| Some(joint.then.as_ref()?.entry(dimension - joint.first)));
        own.unwrap_or_else(|| self.map.entry(dimension)).law.is_discrete()
    }

    /// The distribution of each dimension, unless a point's values can only be made all together.
    pub fn marginals(&self) -> Option<&Marginals> {
        self.joints.is_none().then_some(&self.map)
    }

    /// The draw for a sequence of only these of the dimensions. One with no marginals needs them all.
    #[must_use]
    pub fn part(&self, dimensions: Range<usize>) -> Self {
        Self { map: self.map.part(dimensions), ..self.clone() }
    }

    /// A hash of what it makes of this sequence's words in this type, and the bytes that it holds for that.
    pub fn fingerprint(&self, dtype: Dtype, sobol: &Sobol) -> Result<(Key, usize)> {
        let Stages { format, map, joints } = self.stages(dtype, sobol)?;
        let mut bytes = joints.iter().map(|joint| joint.plan.bytes()).sum();
        let mut key_of = |map: &SharedMap| {
            let (on_device, list) = (map.on_device(), map.columns());
            let tables = [on_device.lookup, list.map(|list| &list.records)];
            bytes += tables.iter().flatten().map(|table| table.bytes()).sum::<usize>();
            let functions = (on_device.function, list.map(|list| list.kinds), on_device.parameters);
            cache::key((functions, tables.map(|table| table.map(|table| &table.words))))
        };
        let of_joint =
            |joint: &Joint| (joint.first, joint.plan.key, joint.then.as_ref().map(&mut key_of));
        let joints = Vec::from_iter(joints.iter().map(of_joint));
        Ok((cache::key((format, key_of(&map), joints)), bytes))
    }
}

impl From<Marginals> for Draw {
    fn from(map: Marginals) -> Self {
        Self { map, joints: None, is_count: false }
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
        Self::joint(plan, None)
    }
}

impl From<MultivariateNormal> for Draw {
    fn from(MultivariateNormal { plan }: MultivariateNormal) -> Self {
        Self::joint(plan, None)
    }
}

impl From<Copula> for Draw {
    fn from(Copula { normal, marginals }: Copula) -> Self {
        Self::joint(normal.plan, Some(marginals))
    }
}

impl<T: Clone + Into<Draw>> From<&T> for Draw {
    fn from(draw: &T) -> Self {
        draw.clone().into()
    }
}
