//! One dimension's distribution: the list of families, and their text forms.

use std::{fmt, str::FromStr, sync::Arc};

use super::distribution::{self, Distribution};
use crate::{
    cache::{self, Key, cached},
    distributions::{
        beta, binomial, categorical, exponential, gamma, gumbel, integers, interval,
        listed::{self, Listed},
        log_uniform, student_t, triangular, truncated_normal, weibull,
    },
    error::{Error, Result, excerpt},
    map::{
        format::Format,
        interface::SharedMap,
        law::{Family, MORE, SharedLaw},
        parameters::Number,
    },
    memo::Memo,
};

/// These stand for the parameters 0 and 1 when they are named bare.
const STANDARD_FAMILIES: [&Family; 4] =
    [&interval::HALF_OPEN, &interval::OPEN, &distribution::NORMAL, &distribution::LOG_NORMAL];
const OTHER_FAMILIES: &[&Family] = &[
    &log_uniform::FAMILY,
    &truncated_normal::FAMILY,
    &exponential::FAMILY,
    &gamma::FAMILY,
    &weibull::FAMILY,
    &beta::FAMILY,
    &student_t::FAMILY,
    &gumbel::FAMILY,
    &triangular::FAMILY,
    &listed::CONSTANT,
    &integers::FAMILY,
    &distribution::POISSON,
    &binomial::FAMILY,
    &categorical::FAMILY,
    &distribution::RAW,
];

/// What tells distributions apart.
#[derive(Clone)]
pub enum Form {
    Named {
        name: &'static str,
        numbers: Arc<[Number]>,
    },
    /// A function that its front end has a name for, as for one of SciPy's distributions, or listed values.
    Known(Key),
    /// Any other function is like no other, so it keeps its own maps, and no cache does.
    Custom(Arc<Memo>),
}

#[derive(Clone)]
pub struct Marginal {
    pub form: Form,
    pub law: SharedLaw,
}

impl Marginal {
    pub fn new(family: &Family, numbers: Arc<[Number]>) -> Result<Self> {
        let Family { name, parameters, new } = *family;
        let is_counted_right = match parameters.last() {
            Some(&MORE) => !numbers.is_empty(),
            _ => numbers.len() == parameters.len(),
        };
        if !is_counted_right {
            let (parameters, count) = (parameters.join(", "), numbers.len());
            let noun = if count == 1 { "number" } else { "numbers" };
            return Err(Error::invalid(format!("{name}({parameters}) was given {count} {noun}")));
        }
        let law = new(&numbers).map_err(|error| error.about(name))?;
        Ok(Self { form: Form::Named { name, numbers }, law })
    }

    pub fn custom(law: SharedLaw, name: Option<&str>) -> Self {
        let form =
            name.map_or_else(|| Form::Custom(Arc::default()), |name| Form::Known(cache::key(name)));
        Self { form, law }
    }

    pub fn listed(values: &[f64], weights: &[f64]) -> Result<Self> {
        let form = Form::Known(cache::key([values, weights].map(cache::bits)));
        Ok(Self { form, law: Arc::new(Listed::new(values, weights)?) })
    }

    /// Equal distributions get the same map, and so share a table, while that is in the cache.
    pub fn map(&self, format: Format) -> Result<SharedMap> {
        let make = || match &self.form {
            Form::Named { name, .. } => self.law.map(format).map_err(|error| error.about(name)),
            _ => self.law.map(format),
        };
        match &self.form {
            Form::Custom(maps) => maps.get_or_make(format, make),
            _ if self.law.least_table_bytes(format) == 0 => make(),
            form => {
                cached((form.key(), format), || make().map(|map| (map.clone(), table_bytes(&map))))
            }
        }
    }

    /// The same, but for a uniform, which becomes the open one.
    pub fn opened(&self) -> Result<Self> {
        match &self.form {
            Form::Named { name, numbers } if *name == interval::HALF_OPEN.name => {
                Self::new(&interval::OPEN, numbers.clone())
            }
            _ => Ok(self.clone()),
        }
    }

    pub fn is_normal(&self) -> bool {
        let names = [distribution::NORMAL.name, distribution::LOG_NORMAL.name];
        matches!(self.form, Form::Named { name, .. } if names.contains(&name))
    }

    pub fn is_raw(&self) -> bool {
        matches!(self.form, Form::Named { name, .. } if name == distribution::RAW.name)
    }
}

impl Form {
    /// Equal for equal forms, while both live.
    pub fn key(&self) -> Key {
        match self {
            Self::Named { name, numbers } => cache::key((name, numbers)),
            Self::Known(key) => *key,
            Self::Custom(maps) => cache::key(Arc::as_ptr(maps)),
        }
    }
}

fn table_bytes(map: &SharedMap) -> usize {
    map.on_device().lookup.map_or(0, |table| table.bytes())
}

/// Its parameters are checked when values are asked for, as a `Distribution`'s are.
impl From<Distribution> for Marginal {
    fn from(distribution: Distribution) -> Self {
        let (family, reals): (&Family, &[f64]) = match distribution {
            Distribution::Raw => (&distribution::RAW, &[]),
            Distribution::Uniform => (&interval::HALF_OPEN, &[0.0, 1.0]),
            Distribution::UniformOpen => (&interval::OPEN, &[0.0, 1.0]),
            Distribution::Normal { mean, stddev } => (&distribution::NORMAL, &[mean, stddev]),
            Distribution::LogNormal { mean, stddev } => {
                (&distribution::LOG_NORMAL, &[mean, stddev])
            }
            Distribution::Poisson { lambda } => (&distribution::POISSON, &[lambda]),
        };
        let numbers = reals.iter().map(|&real| Number::Real(real)).collect();
        Self { form: Form::Named { name: family.name, numbers }, law: Arc::new(distribution) }
    }
}

impl FromStr for Marginal {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, rest) = text.split_once('(').unwrap_or((text, ")"));
        let name = name.trim();
        let families = || STANDARD_FAMILIES.iter().chain(OTHER_FAMILIES);
        let Some(family) = families().find(|family| family.name == name) else {
            let names = Vec::from_iter(families().map(|family| family.name)).join(", ");
            return Err(Error::invalid(format!(
                "no distribution is called \"{}\"; the names are {names}",
                excerpt(name).trim_matches('`')
            )));
        };
        let Some(inside) = rest.trim_end().strip_suffix(')').filter(|text| !text.contains(')'))
        else {
            return Err(Error::invalid(format!(
                "{} must have the form {name}({})",
                excerpt(text.trim()),
                family.parameters.join(", ")
            )));
        };
        if inside.contains('=') {
            let form = format!("{name}({})", family.parameters.join(", "));
            return Err(Error::invalid(format!("give only the numbers, in the order of {form}")));
        }
        let numbers: Arc<[Number]> = if !inside.trim().is_empty() {
            let numbers = inside.split(',').map(|number| number.trim().parse());
            numbers.collect::<Result<_>>().map_err(|error| error.about(name))?
        } else if STANDARD_FAMILIES.iter().any(|family| family.name == name) {
            [0.0, 1.0].map(Number::Real).into()
        } else {
            Arc::default()
        };
        let has_bounds = name == beta::FAMILY.name && numbers.len() > 2;
        Self::new(if has_bounds { &beta::BOUNDED } else { family }, numbers)
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Known(_) | Self::Custom(_) => f.write_str("custom"),
            Self::Named { name, numbers } if numbers.is_empty() => f.write_str(name),
            Self::Named { name, numbers } => {
                let numbers = Vec::from_iter(numbers.iter().map(Number::to_string));
                write!(f, "{name}({})", numbers.join(", "))
            }
        }
    }
}
