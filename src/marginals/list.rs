//! The public type that holds any distribution, or one for each dimension.

use std::{fmt, ops::Range, str::FromStr, sync::Arc};

use super::{
    arrays::{Arrays, Shape},
    distribution::Distribution,
    each::{ENTRY_BYTES, Each, in_dimension},
    marginal::Marginal,
};
use crate::{
    cache::cached,
    distributions::vendor::VendorDistribution,
    element::Dtype,
    error::{Error, Result},
    map::{format::Format, interface::SharedMap},
    memo::Memo,
};

/// A longer text takes longer to parse than to find in the cache.
const LONG_TEXT: usize = 256;

/// A distribution for all dimensions, or a list with one for each. Clones are cheap.
///
/// Every value is the quantile of one word, so the points keep their low discrepancy. The first
/// draw in each type builds a table, which it then holds, and which equal distributions share. A
/// list's tables may take 256 MiB.
///
/// ```
/// use quasirand::{Device, Generator, Marginals, Scramble, Sobol};
///
/// let design = Marginals::list([
///     Marginals::uniform(10.0, 20.0)?,
///     Marginals::gamma(2.5, 1.0)?,
///     "integers(1, 5)".parse()?,
/// ])?;
/// assert_eq!(design.to_string(), "[uniform(10, 20), gamma(2.5, 1), integers(1, 5)]");
///
/// let sobol = Sobol::new(3)?.scrambled(Scramble::Owen, 7, 0);
/// let mut points = [0f64; 3 * 64];
/// Generator::new(&sobol, &Device::cpu())?.fill(&design, &mut points)?;
/// assert_eq!(points.chunks(3).filter(|point| point[2] == 4.0).count(), 16);
/// # Ok::<(), quasirand::Error>(())
/// ```
#[derive(Clone)]
pub struct Marginals(Kind);

#[derive(Clone)]
enum Kind {
    // These two need no table, and so no memory.
    Plain(Distribution),
    Vendor(VendorDistribution),
    Held(Arc<Held>),
}

struct Held {
    entries: Entries,
    /// By format.
    maps: Memo,
}

#[derive(Clone)]
enum Entries {
    All(Marginal),
    Each(Arc<Each>),
    Arrays(Arrays),
}

impl Marginals {
    fn holding(entries: Entries) -> Self {
        Self(Kind::Held(Arc::new(Held { entries, maps: Memo::default() })))
    }

    pub(super) fn all(marginal: Marginal) -> Self {
        Self::holding(Entries::All(marginal))
    }

    fn each(entries: Vec<Marginal>) -> Self {
        Self::holding(Entries::Each(Arc::new(Each::new(entries))))
    }

    pub(crate) fn vendor(distribution: VendorDistribution) -> Self {
        Self(Kind::Vendor(distribution))
    }

    /// One distribution for each dimension, in order. An item that is a list gives all of its own.
    pub fn list(items: impl IntoIterator<Item = impl Into<Self>>) -> Result<Self> {
        let entries = Vec::from_iter(items.into_iter().flat_map(|item| item.into().marginals()));
        if entries.is_empty() {
            return Err(Error::invalid("a list of distributions must not be empty"));
        }
        if let Some(dimension) = entries.iter().position(Marginal::is_raw) {
            return Err(in_dimension(dimension, Error::invalid("raw words cannot be in a list")));
        }
        Ok(Self::each(entries))
    }

    /// The uniform or normal family `name`, with parameters that are each one number, or one for each
    /// dimension.
    #[doc(hidden)]
    pub fn from_arrays(name: &str, parameters: [&[f64]; 2]) -> Result<Self> {
        let (shape, count) = (Shape::named(name)?, parameters[0].len().max(parameters[1].len()));
        let spread = |numbers: &[f64]| match *numbers {
            [one] => Ok(std::iter::repeat_n(one, count).collect()),
            _ if numbers.len() == count && count > 0 => Ok(numbers.into()),
            _ => Err(Error::invalid("the parameters' arrays differ in length")),
        };
        match parameters {
            [&[first], &[second]] => shape.with(first, second).map(Self::all),
            [first, second] => {
                let arrays = Arrays::new(shape, [spread(first)?, spread(second)?])?;
                Ok(Self::holding(Entries::Arrays(arrays)))
            }
        }
    }

    fn entries(&self) -> Option<&Entries> {
        if let Kind::Held(held) = &self.0 { Some(&held.entries) } else { None }
    }

    /// The length of a list. One distribution for all dimensions has none.
    pub fn dimensions(&self) -> Option<usize> {
        match self.entries()? {
            Entries::All(_) => None,
            Entries::Each(each) => Some(each.entries.len()),
            Entries::Arrays(arrays) => Some(arrays.len()),
        }
    }

    pub(crate) fn entry(&self, dimension: usize) -> Marginal {
        match (&self.0, self.entries()) {
            (_, Some(Entries::All(marginal))) => marginal.clone(),
            (_, Some(Entries::Each(each))) => each.entries[dimension].clone(),
            (_, Some(Entries::Arrays(arrays))) => arrays.entry(dimension).expect("it was checked"),
            (&Kind::Plain(distribution), _) => distribution.into(),
            // No user holds one of the vendors', which are like these.
            _ => Distribution::Uniform.into(),
        }
    }

    pub(crate) fn is_raw(&self) -> bool {
        matches!(self.0, Kind::Plain(Distribution::Raw))
            || matches!(self.entries(), Some(Entries::All(marginal)) if marginal.is_raw())
    }

    /// Those of a list, or the one.
    pub(crate) fn marginals(&self) -> Vec<Marginal> {
        (0..self.dimensions().unwrap_or(1)).map(|dimension| self.entry(dimension)).collect()
    }

    /// Those of some dimensions, which a list has.
    #[must_use]
    pub(crate) fn part(&self, dimensions: Range<usize>) -> Self {
        match self.entries() {
            _ if self.dimensions().is_none_or(|all| dimensions.len() == all) => self.clone(),
            Some(Entries::Arrays(Arrays { shape, parameters })) => {
                let parameters = parameters.each_ref().map(|all| all[dimensions.clone()].into());
                Self::holding(Entries::Arrays(Arrays { shape: *shape, parameters }))
            }
            _ => Self::each(dimensions.map(|dimension| self.entry(dimension)).collect()),
        }
    }

    /// The same, with every uniform open at both ends.
    pub(crate) fn opened(&self) -> Result<Self> {
        let opened = self.marginals().iter().map(Marginal::opened).collect::<Result<Vec<_>>>()?;
        let opened = match self.dimensions() {
            None => Self::all(opened[0].clone()),
            Some(_) => Self::each(opened),
        };
        Ok(if opened == *self { self.clone() } else { opened })
    }

    /// About what a discrete one's values and weights take, before any table is built.
    #[doc(hidden)]
    pub fn listed_bytes(&self) -> usize {
        let law = self.entry(0).law;
        if law.is_discrete() {
            2 * law.least_table_bytes(Format { dtype: Dtype::F64, wide: false })
        } else {
            0
        }
    }

    /// A copy that holds no table yet, so that the cache can keep it at its own small size.
    #[doc(hidden)]
    #[must_use]
    pub fn without_tables(&self) -> Self {
        self.entries().cloned().map_or_else(|| self.clone(), Self::holding)
    }

    #[inline]
    pub(crate) fn map(&self, format: Format, dimensions: usize) -> Result<SharedMap> {
        let held = match &self.0 {
            Kind::Plain(distribution) => return distribution.map(format),
            Kind::Vendor(distribution) => return distribution.map(format),
            Kind::Held(held) => held,
        };
        if let Some(count) = self.dimensions().filter(|&count| count != dimensions) {
            return Err(Error::invalid(format!(
                "a list needs a distribution for each of the {dimensions} dimensions, but has {count}"
            )));
        }
        held.maps.get_or_make(format, || match &held.entries {
            Entries::All(marginal) => marginal.map(format),
            Entries::Each(each) => each.map(format),
            Entries::Arrays(arrays) => arrays.map(format),
        })
    }

    fn parse(text: &str) -> Result<Self> {
        let Some(rest) = text.trim().strip_prefix('[') else {
            return text.parse().map(Self::all);
        };
        let inside = rest.strip_suffix(']');
        let inside = inside.ok_or_else(|| Error::invalid("a list must end with ]"))?;
        let mut is_among_numbers = false;
        let items = inside.split(|character| {
            is_among_numbers = character == '(' || is_among_numbers && character != ')';
            character == ',' && !is_among_numbers
        });
        let parse = |(dimension, item): (usize, &str)| {
            item.parse().map(Self::all).map_err(|error| in_dimension(dimension, error))
        };
        let items = items.filter(|_| !inside.trim().is_empty()).enumerate().map(parse);
        Self::list(items.collect::<Result<Vec<_>>>()?)
    }
}

impl From<Distribution> for Marginals {
    fn from(distribution: Distribution) -> Self {
        match distribution {
            Distribution::Poisson { .. } => Self::all(distribution.into()),
            _ => Self(Kind::Plain(distribution)),
        }
    }
}

/// Reads a form such as `gamma(2.5, 1)`, or a list such as `[normal(0, 2), integers(1, 7)]`.
impl FromStr for Marginals {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.len() < LONG_TEXT {
            return Self::parse(text);
        }
        // A number may take 2 bytes of text, and 20 once it is parsed.
        let bytes =
            |parsed: &Self| 10 * text.len() + ENTRY_BYTES * parsed.dimensions().unwrap_or(1);
        let parse = || Self::parse(text).map(|parsed| (parsed.clone(), bytes(&parsed)));
        cached(text, parse).map(|parsed| parsed.without_tables())
    }
}

/// The text that parses back. A user's own function has none, and shows as `custom`.
impl fmt::Display for Marginals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let forms =
            Vec::from_iter(self.marginals().iter().map(|entry| entry.form.to_string())).join(", ");
        if self.dimensions().is_some() { write!(f, "[{forms}]") } else { f.write_str(&forms) }
    }
}

impl fmt::Debug for Marginals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Marginals({self})")
    }
}

/// Names and parameters are compared. A user's own function equals only its clones.
impl PartialEq for Marginals {
    fn eq(&self, other: &Self) -> bool {
        let keys = |of: &Self| Vec::from_iter(of.marginals().iter().map(|entry| entry.form.key()));
        self.dimensions() == other.dimensions() && keys(self) == keys(other)
    }
}

impl Eq for Marginals {}
