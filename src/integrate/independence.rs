//! Refuses an integrand whose rows depend on each other.
//!
//! Such a function has no one value at a point. Its mean depends on the size of the batches, and its
//! replicates agree on that biased mean, so that the interval would be narrow and wrong.

use super::{
    integral::name_output,
    probe::{Evaluate, Probe},
    vectors::{centred, length},
};
use crate::{error::Error, sink::batch::Batch};

/// The share of its spread by which an output may move. A solver that chooses one step size for all its
/// rows moves less.
const ALLOWED: f64 = 5e-3;

const RETRIES: usize = 8;

/// Evaluates `rows` points, and then the odd ones among other neighbours.
pub fn check<E: From<Error>>(probe: &mut Probe, rows: u64, evaluate: Evaluate<E>) -> Result<(), E> {
    let plain = probe.cut(0..1, 0..rows, None).batch(0);
    let (rows, spliced) = (plain.rows(), Batch { is_spliced: true, ..plain.clone() });
    let Some(values) = probe.values(vec![plain.clone(), spliced], evaluate)? else { return Ok(()) };
    let ((first, among_others), outputs) =
        (values.split_at(values.len() / 2), values.len() / 2 / rows);
    let odd_rows = |values: &[f64], output: usize| {
        Vec::from_iter(values[outputs + output..].iter().step_by(2 * outputs).copied())
    };
    let change = |other: &[f64], output| {
        let (first, other) = (odd_rows(first, output), odd_rows(other, output));
        length(&Vec::from_iter(first.iter().zip(other).map(|(a, b)| a - b)))
    };
    let moves = |&output: &usize| {
        let own = odd_rows(first, output);
        let rounding = 64.0 * f64::from(f32::EPSILON) * length(&own);
        change(among_others, output) > (ALLOWED * length(&centred(&own))).max(rounding)
    };
    let moved = Vec::from_iter((0..outputs).filter(moves));
    if moved.is_empty() {
        return Ok(());
    }
    // An integrand with noise of its own moves as much when nothing has changed. Rare noise may need
    // several tries to show.
    for _ in 0..RETRIES {
        let Some(again) = probe.values(vec![plain.clone()], evaluate)? else { return Ok(()) };
        if moved.iter().any(|&output| 10.0 * change(&again, output) > change(among_others, output))
        {
            return Ok(());
        }
    }
    Err(Error::invalid(format!(
        "the rows of {} depend on each other: a point's value changed when only other points of its \
         batch did. The estimate would depend on the batches, and its interval would be wrong. Make a \
         regression, a mean or a normalisation once, on separate points, and use that fixed result inside",
        name_output(moved[0], outputs)
    ))
    .into())
}
