//! What a generator writes: the choice of a map, and of how its values are combined.

use std::{ops::Range, sync::Arc};

use crate::{
    combine::{brownian::Brownian, multivariate_normal::MultivariateNormal, plan::Plan},
    distributions::vendor::VendorDistribution,
    element::Dtype,
    error::Result,
    map::{format::Format, interface::SharedMap},
    marginals::{distribution::Distribution, list::Marginals},
    recipe::width::Width,
};

/// What a [`Generator`](crate::Generator) writes. Wherever one is asked for, pass a
/// [`Distribution`], or a reference to [`Marginals`], a [`Brownian`] or a [`MultivariateNormal`].
#[derive(Clone, Copy, Debug)]
pub struct Draw<'a>(Kind<'a>);

#[derive(Clone, Copy, Debug)]
enum Kind<'a> {
    Values(Distribution),
    Marginals(&'a Marginals),
    Vendor(VendorDistribution),
    Paths(&'a Brownian),
    Correlated(&'a MultivariateNormal),
}

/// A draw that has been checked against a format and a number of dimensions.
pub struct Stages<'a> {
    pub map: SharedMap,
    pub combine: Option<&'a Arc<Plan>>,
}

impl<'a> Draw<'a> {
    #[inline]
    pub(crate) fn stages(self, format: Format, dimensions: usize) -> Result<Stages<'a>> {
        let (map, combine) = match self.0 {
            Kind::Values(distribution) => (distribution.map(format)?, None),
            Kind::Marginals(marginals) => (marginals.map(format, dimensions)?, None),
            Kind::Vendor(distribution) => (distribution.map(format)?, None),
            Kind::Paths(Brownian { plan }) | Kind::Correlated(MultivariateNormal { plan }) => {
                plan.check(format.dtype, dimensions)?;
                (Distribution::STANDARD_NORMAL.map(format)?, Some(plan))
            }
        };
        Ok(Stages { map, combine })
    }

    /// The type that the front ends give when none is asked for.
    #[doc(hidden)]
    pub fn usual_dtype(self, width: Width) -> Dtype {
        match self.0 {
            Kind::Values(Distribution::Raw) if width == Width::Bits64 => Dtype::U64,
            Kind::Values(Distribution::Raw | Distribution::Poisson { .. }) => Dtype::U32,
            Kind::Marginals(marginals) if marginals.is_raw() => {
                Draw::from(Distribution::Raw).usual_dtype(width)
            }
            _ => Dtype::F64,
        }
    }

    /// The dimensions that it needs, if it cannot serve any number.
    #[doc(hidden)]
    pub fn dimensions(self) -> Option<usize> {
        match self.0 {
            Kind::Paths(brownian) => Some(brownian.dimensions()),
            Kind::Correlated(normal) => Some(normal.dimensions()),
            Kind::Marginals(marginals) => marginals.dimensions(),
            _ => None,
        }
    }

    /// Whether it is made of normal quantiles, or the like, of which the origin's are extreme.
    #[doc(hidden)]
    pub fn is_gaussian(self) -> bool {
        use Distribution::{LogNormal, Normal};
        self.combines_dimensions()
            || matches!(self.0, Kind::Values(Normal { .. } | LogNormal { .. }))
            || matches!(self.0, Kind::Marginals(marginals) if marginals.has_outlier_at_origin())
    }

    /// Whether a dimension's values are whole numbers.
    #[doc(hidden)]
    pub fn is_discrete(self, dimension: usize) -> bool {
        match self.0 {
            Kind::Values(distribution) => Marginals::from(distribution).is_discrete(dimension),
            Kind::Marginals(marginals) => marginals.is_discrete(dimension),
            _ => false,
        }
    }

    /// Whether a point's values can only be made all together.
    #[doc(hidden)]
    pub fn combines_dimensions(self) -> bool {
        matches!(self.0, Kind::Paths(_) | Kind::Correlated(_))
    }
}

impl From<Distribution> for Draw<'_> {
    fn from(distribution: Distribution) -> Self {
        Self(Kind::Values(distribution))
    }
}

#[doc(hidden)]
impl From<VendorDistribution> for Draw<'_> {
    fn from(distribution: VendorDistribution) -> Self {
        Self(Kind::Vendor(distribution))
    }
}

impl<'a> From<&'a Marginals> for Draw<'a> {
    fn from(marginals: &'a Marginals) -> Self {
        Self(Kind::Marginals(marginals))
    }
}

impl<'a> From<&'a Brownian> for Draw<'a> {
    fn from(brownian: &'a Brownian) -> Self {
        Self(Kind::Paths(brownian))
    }
}

impl<'a> From<&'a MultivariateNormal> for Draw<'a> {
    fn from(normal: &'a MultivariateNormal) -> Self {
        Self(Kind::Correlated(normal))
    }
}

/// Any draw, for a front end that chooses one at run time and keeps it.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub enum OwnedDraw {
    Values(Distribution),
    Vendor(VendorDistribution),
    Marginals(Marginals),
    Paths(Brownian),
    Correlated(MultivariateNormal),
}

impl From<Draw<'_>> for OwnedDraw {
    fn from(draw: Draw) -> Self {
        match draw.0 {
            Kind::Values(distribution) => Self::Values(distribution),
            Kind::Vendor(distribution) => Self::Vendor(distribution),
            Kind::Marginals(marginals) => Self::Marginals(marginals.clone()),
            Kind::Paths(brownian) => Self::Paths(brownian.clone()),
            Kind::Correlated(normal) => Self::Correlated(normal.clone()),
        }
    }
}

impl OwnedDraw {
    pub fn draw(&self) -> Draw<'_> {
        match self {
            Self::Values(distribution) => (*distribution).into(),
            Self::Vendor(distribution) => (*distribution).into(),
            Self::Marginals(marginals) => marginals.into(),
            Self::Paths(brownian) => brownian.into(),
            Self::Correlated(normal) => normal.into(),
        }
    }

    /// A checked clone for many fills in `dtype`. Its tables are built now, and last while it does.
    pub fn keeping_tables(&self, dtype: Dtype, width: Width, dimensions: usize) -> Result<Self> {
        let format = Format::new(dtype, width);
        match self {
            Self::Marginals(marginals) => {
                marginals.keeping_map(format, dimensions).map(Self::Marginals)
            }
            _ => self.draw().stages(format, dimensions).map(|_| self.clone()),
        }
    }

    /// The draw for a sequence of only these of the dimensions.
    #[must_use]
    pub fn part(&self, dimensions: Range<usize>) -> Self {
        match self {
            Self::Marginals(marginals) => Self::Marginals(marginals.part(dimensions)),
            _ => self.clone(),
        }
    }
}

impl From<Distribution> for OwnedDraw {
    fn from(distribution: Distribution) -> Self {
        Self::Values(distribution)
    }
}

impl From<VendorDistribution> for OwnedDraw {
    fn from(distribution: VendorDistribution) -> Self {
        Self::Vendor(distribution)
    }
}
