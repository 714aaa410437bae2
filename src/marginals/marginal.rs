//! One dimension's distribution: the list of families, and their text forms.

use std::{
    fmt,
    str::FromStr,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use super::distribution::{self, Distribution};
use crate::{
    distributions::{
        beta, binomial, categorical, custom::Custom, exponential, gamma, integers, interval,
        log_uniform, student_t, triangular, truncated_normal, weibull,
    },
    error::{Error, Result, excerpt},
    map::{
        format::Format,
        interface::SharedMap,
        law::{Family, MORE, SharedLaw},
        parameters::Number,
    },
    recent::Recent,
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
    &triangular::FAMILY,
    &integers::FAMILY,
    &distribution::POISSON,
    &binomial::FAMILY,
    &categorical::FAMILY,
    &distribution::RAW,
];

/// What tells distributions apart. It holds none of a user's code, so caches can keep it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    Named {
        name: &'static str,
        numbers: Arc<[Number]>,
    },
    /// Each user's function gets the next number.
    Custom(u64),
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

    pub fn custom(custom: Custom) -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Self { form: Form::Custom(COUNT.fetch_add(1, Relaxed)), law: Arc::new(custom) }
    }

    /// Equal distributions get the same map, and so share a table, while it is among the recent.
    pub fn map(&self, format: Format) -> Result<SharedMap> {
        static MAPS: Recent<(Form, Format), SharedMap> = Recent::new();
        let make = || {
            self.law.map(format).map_err(|error| match &self.form {
                Form::Named { name, .. } => error.about(name),
                Form::Custom(_) => error,
            })
        };
        if self.law.least_table_bytes(format) == 0 {
            return make();
        }
        MAPS.get_or_make((self.form.clone(), format), || {
            make().map(|map| (map.clone(), table_bytes(&map)))
        })
    }

    pub fn is_raw(&self) -> bool {
        matches!(self.form, Form::Named { name, .. } if name == distribution::RAW.name)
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
        let numbers = if !inside.trim().is_empty() {
            let numbers = inside.split(',').map(|number| number.trim().parse());
            numbers.collect::<Result<_>>().map_err(|error| error.about(name))?
        } else if STANDARD_FAMILIES.iter().any(|family| family.name == name) {
            [0.0, 1.0].map(Number::Real).into()
        } else {
            Arc::default()
        };
        Self::new(family, numbers)
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Custom(_) => f.write_str("custom"),
            Self::Named { name, numbers } if numbers.is_empty() => f.write_str(name),
            Self::Named { name, numbers } => {
                let numbers = Vec::from_iter(numbers.iter().map(Number::to_string));
                write!(f, "{name}({})", numbers.join(", "))
            }
        }
    }
}
