//! The numbers of a text form, and the checks that several distributions share.

use std::{
    fmt,
    hash::{Hash, Hasher},
    ops::RangeInclusive,
    str::FromStr,
};

use crate::error::{Error, Result, excerpt};

/// Every whole number below this is an f64.
const EXACT_LIMIT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
/// Shapes and degrees of freedom. Past the top, f64 cannot place a distribution to the bound.
const SHAPES: RangeInclusive<f64> = 0.01..=1e8;

/// A parameter. Two are equal if their bits are.
#[derive(Clone, Copy, Debug)]
pub enum Number {
    Real(f64),
    /// A whole number that an f64 might round.
    Large(i64),
}

impl Number {
    pub fn real(self) -> f64 {
        match self {
            Self::Real(real) => real,
            Self::Large(whole) => whole as f64,
        }
    }

    /// Errors call it `name`.
    pub fn whole(self, name: &str) -> Result<i64> {
        match self {
            Self::Large(whole) => Ok(whole),
            Self::Real(real) if real.fract() == 0.0 && real.abs() < i64::MAX as f64 => {
                Ok(real as i64)
            }
            _ => Err(Error::invalid(format!("{name} must be a whole number in i64, not {self}"))),
        }
    }

    fn key(self) -> (bool, u64) {
        match self {
            Self::Real(real) => (false, real.to_bits()),
            Self::Large(whole) => (true, whole as u64),
        }
    }
}

impl From<i64> for Number {
    fn from(whole: i64) -> Self {
        if (whole as f64).abs() < EXACT_LIMIT {
            Self::Real(whole as f64)
        } else {
            Self::Large(whole)
        }
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Number {}

impl Hash for Number {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

impl FromStr for Number {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let real: f64 = text
            .parse()
            .map_err(|_| Error::invalid(format!("{} is not a number", excerpt(text))))?;
        let large = text.parse().ok().filter(|_| real.abs() >= EXACT_LIMIT);
        Ok(large.map_or(Self::Real(real), Self::Large))
    }
}

/// The shortest text that reads back as the same number.
impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Large(whole) => write!(f, "{whole}"),
            Self::Real(real) if real == 0.0 || (1e-4..EXACT_LIMIT).contains(&real.abs()) => {
                write!(f, "{real}")
            }
            Self::Real(real) => write!(f, "{real:e}"),
        }
    }
}

/// The parameters of a family that takes `N`, whose count was checked.
pub fn reals<const N: usize>(numbers: &[Number]) -> [f64; N] {
    std::array::from_fn(|index| numbers[index].real())
}

/// Returns `value` if it `is_valid`, and otherwise says what it must be.
pub fn require(name: &str, value: f64, is_valid: bool, rule: &str) -> Result<f64> {
    let refusal = || Error::invalid(format!("{name} must be {rule}, not {}", Number::Real(value)));
    is_valid.then_some(value).ok_or_else(refusal)
}

pub fn finite(name: &str, value: f64) -> Result<f64> {
    require(name, value, value.is_finite(), "finite")
}

pub fn positive(name: &str, value: f64) -> Result<f64> {
    require(name, value, value > 0.0 && value.is_finite(), "finite and above 0")
}

pub fn shape(name: &str, value: f64) -> Result<f64> {
    require(name, value, SHAPES.contains(&value), "from 0.01 to 1e8")
}

pub fn ordered(low: f64, high: f64) -> Result<()> {
    if low < high {
        return Ok(());
    }
    let [low, high] = [low, high].map(Number::Real);
    Err(Error::invalid(format!("low must be below high, but they are {low} and {high}")))
}

/// Ordered bounds, whose difference is finite too.
pub fn finite_width(low: f64, high: f64) -> Result<f64> {
    ordered(finite("low", low)?, finite("high", high)?)?;
    finite("high - low", high - low)
}
