//! `binomial(trials, p)`: the successes among `trials`, each with the probability `p`, so that
//! `P(k) = C(trials, k) * p^k * (1 - p)^(trials - k)`. It is the exact quantile.
//!
//! `binomial(2, 0.5)` gives 0 for the first quarter of the words, 1 for the next half, and then 2.

use std::sync::Arc;

use crate::{
    error::{Error, Result},
    map::{
        format::Format,
        interface::SharedMap,
        law::{Family, Law, SharedLaw},
        parameters::{Number, require},
        steps::{Steps, masses_around},
    },
};

pub const FAMILY: Family = Family { name: "binomial", parameters: &["trials", "p"], new };

struct Binomial {
    trials: u32,
    p: f64,
}

fn new(numbers: &[Number]) -> Result<SharedLaw> {
    let (trials, p) = (numbers[0].whole("trials")?, numbers[1].real());
    let trials = u32::try_from(trials)
        .map_err(|_| Error::invalid(format!("trials must be from 0 to 2^32 - 1, not {trials}")))?;
    Ok(Arc::new(Binomial { trials, p: require("p", p, (0.0..=1.0).contains(&p), "from 0 to 1")? }))
}

impl Law for Binomial {
    fn map(&self, format: Format) -> Result<SharedMap> {
        let Self { trials, p } = *self;
        let mode = (((f64::from(trials) + 1.0) * p) as u32).min(trials);
        // The probability of k + 1 over that of k is the first of these over the second.
        let parts = |k: u32| (f64::from(trials - k) * p, (f64::from(k) + 1.0) * (1.0 - p));
        let downwards = (0..mode).rev().map(parts).map(|(above, below)| below / above);
        let upwards = (mode..trials).map(parts).map(|(above, below)| above / below);
        let (first, masses) = masses_around(mode, downwards, upwards);
        let steps = Steps::new(first, &masses, mode);
        format.check_holds(steps.values())?;
        Ok(Arc::new(steps))
    }

    fn least_table_bytes(&self, _: Format) -> usize {
        size_of::<u64>()
    }

    fn is_discrete(&self) -> bool {
        true
    }
}
