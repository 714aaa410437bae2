//! Whole numbers as people type them.

/// Reads `1048576`, `2^20`, `2**20`, `1e6`, `2.5e6` or `1_000_000`, exactly.
pub fn parse<T: TryFrom<u128>>(text: &str) -> Result<T, String> {
    let too_large = || "it is too large".to_string();
    let digits = |text: &str| -> Result<u128, String> {
        if text.is_empty() || !text.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err(
                "write a whole number, 0 or more, such as 1048576, 2^20, 1e6 or 1_000_000".into()
            );
        }
        text.parse().map_err(|_| too_large())
    };
    let power = |base: u128, exponent: u128| base.checked_pow(exponent.try_into().ok()?);

    let text = text.replace('_', "").replace("**", "^").to_lowercase();
    let value = if let Some((base, exponent)) = text.split_once('^') {
        power(digits(base)?, digits(exponent)?)
    } else if let Some((mantissa, exponent)) = text.split_once('e') {
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let fraction = fraction.trim_end_matches('0');
        let exponent = digits(exponent.strip_prefix('+').unwrap_or(exponent))?;
        let exponent =
            exponent.checked_sub(fraction.len() as u128).ok_or("it is not a whole number")?;
        let mantissa = digits(&[whole, fraction].concat())?;
        power(10, exponent).and_then(|scale| scale.checked_mul(mantissa))
    } else {
        Some(digits(&text)?)
    };
    value.and_then(|value| T::try_from(value).ok()).ok_or_else(too_large)
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn reads_each_form_exactly() {
        for (text, value) in [
            ("0", 0),
            ("1048576", 1 << 20),
            ("2^20", 1 << 20),
            ("2**20", 1 << 20),
            ("1e6", 1_000_000),
            ("1E+06", 1_000_000),
            ("2.50e1", 25),
            ("1_000_000", 1_000_000),
            ("1.8446744073709551615e19", u64::MAX),
        ] {
            assert_eq!(parse::<u64>(text), Ok(value), "{text}");
        }
    }

    #[test]
    fn refuses_the_rest() {
        for text in [
            "",
            "-1",
            "1.5",
            "1.25e1",
            "1e-3",
            "1,000",
            "2^",
            "e5",
            "2^64",
            "1e99",
            "9^9999999999",
            "0x10",
        ] {
            assert!(parse::<u64>(text).is_err(), "{text}");
        }
    }
}
