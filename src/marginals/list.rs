//! The public type that holds any distribution, or one for each dimension.

use std::{
    collections::{HashMap, HashSet},
    fmt,
    ops::Range,
    str::FromStr,
    sync::Arc,
};

use super::{
    distribution::Distribution,
    marginal::{Form, Marginal},
};
use crate::{
    error::{Error, Result},
    interrupt,
    map::{format::Format, interface::SharedMap, list::List},
    recent::Recent,
};

/// The most that the tables of one list may take.
const MAX_TABLE_BYTES: usize = 256 << 20;

/// A distribution for all dimensions, or a list with one for each. Clones are cheap.
///
/// Every value is the quantile of one word, so the points keep their low discrepancy. The first
/// draw in each type builds a table, which equal distributions share. A list's tables may take
/// 256 MiB.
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
pub struct Marginals {
    entries: Arc<[Marginal]>,
    /// The entries' forms, which key the cache of lists.
    forms: Arc<[Form]>,
    is_list: bool,
    /// A map that no cache can take away.
    kept: Option<(Format, SharedMap)>,
}

impl Marginals {
    pub(super) fn all(marginal: Marginal) -> Self {
        Self { is_list: false, ..Self::each(vec![marginal]) }
    }

    fn each(entries: Vec<Marginal>) -> Self {
        let forms = entries.iter().map(|entry| entry.form.clone()).collect();
        Self { entries: entries.into(), forms, is_list: true, kept: None }
    }

    /// One distribution for each dimension, in order. An item that is a list gives all of its own.
    pub fn list(items: impl IntoIterator<Item = impl Into<Self>>) -> Result<Self> {
        let mut entries = Vec::new();
        for item in items {
            entries.extend_from_slice(&item.into().entries);
        }
        if entries.is_empty() {
            return Err(Error::invalid("a list of distributions must not be empty"));
        }
        if let Some(dimension) = entries.iter().position(Marginal::is_raw) {
            return Err(in_dimension(dimension, Error::invalid("raw words cannot be in a list")));
        }
        Ok(Self::each(entries))
    }

    /// The length of a list. One distribution for all dimensions has none.
    pub fn dimensions(&self) -> Option<usize> {
        self.is_list.then_some(self.entries.len())
    }

    /// Those of some dimensions, which a list has.
    #[doc(hidden)]
    #[must_use]
    pub fn part(&self, dimensions: Range<usize>) -> Self {
        match self.dimensions() {
            Some(all) if dimensions.len() < all => Self::each(self.entries[dimensions].to_vec()),
            _ => self.clone(),
        }
    }

    /// Whether a dimension's values are whole numbers.
    pub(crate) fn is_discrete(&self, dimension: usize) -> bool {
        self.entries[if self.is_list { dimension } else { 0 }].law.is_discrete()
    }

    pub(crate) fn is_raw(&self) -> bool {
        self.entries[0].is_raw()
    }

    pub(crate) fn has_outlier_at_origin(&self) -> bool {
        self.entries.iter().any(|entry| entry.law.has_outlier_at_origin())
    }

    /// A clone that holds its tables in `format`, and so never asks a user's function again.
    pub(crate) fn keeping_map(&self, format: Format, dimensions: usize) -> Result<Self> {
        Ok(Self { kept: Some((format, self.map(format, dimensions)?)), ..self.clone() })
    }

    pub(crate) fn map(&self, format: Format, dimensions: usize) -> Result<SharedMap> {
        static LISTS: Recent<(Arc<[Form]>, Format), SharedMap> = Recent::new();
        if self.is_list && self.entries.len() != dimensions {
            return Err(Error::invalid(format!(
                "a list needs a distribution for each of the {dimensions} dimensions, but has {}",
                self.entries.len()
            )));
        }
        match &self.kept {
            Some((kept, map)) if *kept == format => Ok(map.clone()),
            _ if !self.is_list => self.entries[0].map(format),
            _ => LISTS.get_or_make((self.forms.clone(), format), || self.list_map(format)),
        }
    }

    /// The map, and the bytes of its tables.
    fn list_map(&self, format: Format) -> Result<(SharedMap, usize)> {
        // Most lists that are too large are refused here, before any table is built.
        let (mut seen, mut least_bytes) = (HashSet::new(), 0);
        for (dimension, entry) in self.entries.iter().enumerate() {
            if seen.insert(&entry.form) {
                least_bytes += entry.law.least_table_bytes(format);
                check_room(dimension, least_bytes)?;
            }
        }

        let mut distinct: HashMap<&Form, SharedMap> = HashMap::new();
        let (mut tables, mut bytes) = (HashSet::new(), 0);
        for (dimension, entry) in self.entries.iter().enumerate() {
            if distinct.contains_key(&entry.form) {
                continue;
            }
            interrupt::check()?;
            let map = entry.map(format).map_err(|error| in_dimension(dimension, error))?;
            if let Some(table) = map.on_device().lookup
                && tables.insert(Arc::as_ptr(&table.words))
            {
                bytes += table.bytes();
                check_room(dimension, bytes)?;
            }
            distinct.insert(&entry.form, map);
        }
        if distinct.len() == 1 {
            return Ok((distinct[&self.forms[0]].clone(), bytes));
        }
        let maps = self.forms.iter().map(|form| distinct[form].clone()).collect();
        Ok((Arc::new(List::new(maps, format.dtype)), bytes))
    }
}

fn check_room(dimension: usize, bytes: usize) -> Result<()> {
    if bytes <= MAX_TABLE_BYTES {
        return Ok(());
    }
    let cause = format!(
        "the tables of the distributions so far pass the limit of {} MiB; use fewer different \
         ones, or draw the dimensions in parts",
        MAX_TABLE_BYTES >> 20
    );
    Err(in_dimension(dimension, Error::invalid(cause)))
}

fn in_dimension(dimension: usize, error: Error) -> Error {
    error.about(format_args!("dimension {dimension}"))
}

impl From<Distribution> for Marginals {
    fn from(distribution: Distribution) -> Self {
        Self::all(distribution.into())
    }
}

/// Reads a form such as `gamma(2.5, 1)`, or a list such as `[normal(0, 2), integers(1, 7)]`.
impl FromStr for Marginals {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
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

/// The text that parses back. A user's own function has none, and shows as `custom`.
impl fmt::Display for Marginals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let forms = Vec::from_iter(self.forms.iter().map(Form::to_string)).join(", ");
        if self.is_list { write!(f, "[{forms}]") } else { f.write_str(&forms) }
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
        self.is_list == other.is_list && self.forms == other.forms
    }
}

impl Eq for Marginals {}
