//! `triangular(low, mode, high)`, whose density is two straight lines that peak at `mode`. Up to there,
//! the value is `low + sqrt(u * (high - low) * (mode - low))`.
//!
//! `triangular(0, 1, 4)` has a quarter of its values below 1, and the mean 5/3.

use crate::{
    error::{Error, Result},
    map::{
        continuous::continuous,
        law::{Family, SharedLaw},
        parameters::{Number, finite_width, reals},
        quantile::function::{Split, Tail},
        support::Support,
    },
};

pub const FAMILY: Family = Family { name: "triangular", parameters: &["low", "mode", "high"], new };

fn new(numbers: &[Number]) -> Result<SharedLaw> {
    let [low, mode, high] = reals(numbers);
    finite_width(low, high)?;
    if !(low..=high).contains(&mode) {
        return Err(Error::invalid(format!("mode must be from {low:?} to {high:?}, not {mode:?}")));
    }
    let quantile = move |tail: Tail, t: f64| {
        let (near, far) = if tail == Tail::Lower { (low, high) } else { (high, low) };
        let width = far - near;
        // The mass on this side of the mode, and on the other.
        let (before, after) = ((mode - near) / width, (far - mode) / width);
        let share = if t <= before {
            (t * before).sqrt()
        } else {
            // 1 - sqrt((1 - t) * after), without its cancellation.
            (before + t * after) / (1.0 + ((1.0 - t) * after).sqrt())
        };
        Split { base: near, offset: width * share }
    };
    continuous(Support::closed(low, high), move || Ok(quantile))
}
