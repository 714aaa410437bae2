//! Whole numbers as tables spell them: `3`, `3.0`, `3.000000000000000000e+00` or `2^30`.

use crate::error::excerpt;

/// Up to here, a 64-bit float holds every whole number.
const EXACT_IN_A_FLOAT: u128 = 1 << 53;

/// Why a field gives no number.
#[derive(Clone, Copy, PartialEq)]
pub enum Fault {
    NotWhole,
    /// It went through a float, or a short format, that may have dropped digits.
    Rounded,
}

impl Fault {
    pub fn describe(self, field: &str) -> String {
        let field = excerpt(field);
        match self {
            Self::NotWhole => format!("{field} is not a whole number"),
            Self::Rounded => format!("{field} may have lost digits; save the table as integers"),
        }
    }
}

/// The exact value of a field.
pub fn parse(field: &str) -> Result<u128, Fault> {
    if let Ok(integer) = field.parse() {
        return Ok(integer);
    }
    if let Some(exponent) = field.strip_prefix("2^") {
        return exponent.parse().ok().and_then(|k| 1u128.checked_shl(k)).ok_or(Fault::NotWhole);
    }
    let (mantissa, exponent) = field.split_once(['e', 'E']).unwrap_or((field, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let exponent = usize::from(exponent.parse::<u8>().map_err(|_| Fault::NotWhole)?);
    if whole.is_empty() || fraction.trim_end_matches('0').len() > exponent {
        return Err(Fault::NotWhole);
    }
    // Moves the decimal point `exponent` places to the right.
    let digits = format!("{whole}{fraction:0<exponent$.exponent$}");
    let value: u128 = digits.parse().map_err(|_| Fault::NotWhole)?;
    // As in 1.07374e+09.
    let is_abridged = (1..exponent).contains(&fraction.len());
    if is_abridged || value > EXACT_IN_A_FLOAT { Err(Fault::Rounded) } else { Ok(value) }
}
