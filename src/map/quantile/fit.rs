//! Fits a table of pieces to a quantile function, and checks each piece against the error bound.
//!
//! It goes a level of links at a time, so that a function in Python is called a few times only.

use bytemuck::{Zeroable, cast_slice_mut};

use super::{
    function::{Quantile, Split, Tail},
    pieces::{Coefficient, LINK_BITS, root_count},
    polynomial::{chebyshev_points, evaluate, interpolate},
    probes::Probes,
};
use crate::{
    error::{Error, Result},
    interrupt,
};

/// A kink or a jump takes about 80 in f64. A link's index is exact in f32 up to 2^24.
const MAX_PIECES: usize = 1 << 21;
/// The links of one level of a tail. Each kink has one at most, where noise has ever more.
const MAX_KINKS: usize = 10_500;
/// The share of the bound that a piece may use where it is checked. The rest is for the points
/// in between, for the function's own error, and for the rounding of the position.
const CHECKED_SHARE: f64 = 0.25;

/// The tail probabilities that one piece serves.
#[derive(Clone, Copy)]
struct Span {
    index: usize,
    start: f64,
    width: f64,
}

impl Span {
    fn children(self, first_index: usize) -> impl Iterator<Item = Self> {
        let width = self.width / f64::from(1 << LINK_BITS);
        (0..1 << LINK_BITS).map(move |child| Self {
            index: first_index + child,
            start: self.start + child as f64 * width,
            width,
        })
    }
}

/// The spans of one tail's root pieces, from the centre outwards.
fn roots<T: Coefficient>(tail: Tail, word_bits: u32) -> Vec<Span> {
    let per_octave = 1 << T::OCTAVE_BITS;
    let span = |number: usize| {
        let index = 2 * number + usize::from(tail == Tail::Upper);
        let Some(passed) = number.checked_sub(1) else {
            return Span { index, start: 0.5, width: 0.0 };
        };
        let width = T::SPAN / (4u128 << (passed / per_octave)) as f64;
        Span { index, start: (2 * per_octave - 1 - passed % per_octave) as f64 * width, width }
    };
    (0..root_count::<T>(word_bits) / 2).map(span).collect()
}

/// The table for words of `word_bits`. That for 64 bits gives 32-bit positions the same values.
pub fn fit<T: Coefficient>(function: &dyn Quantile, word_bits: u32) -> Result<Vec<T::Piece>> {
    let mut pieces = vec![T::Piece::zeroed(); root_count::<T>(word_bits)];
    for tail in [Tail::Lower, Tail::Upper] {
        let (mut spans, probes) = (roots::<T>(tail, word_bits), &Probes::new(function, tail)?);
        while !spans.is_empty() {
            let fits = fit_spans::<T>(function, tail, probes, &spans)?;
            let mut noisy = are_noisy::<T>(function, tail, probes, &spans, &fits)?.into_iter();
            let mut children = Vec::new();
            for (&span, (piece, closeness)) in spans.iter().zip(fits) {
                pieces[span.index] = piece;
                let is_noise = closeness == Closeness::WithinNoise && noisy.next() == Some(true);
                if closeness == Closeness::WithinBound || is_noise {
                    continue;
                }
                let first_child = pieces.len();
                if first_child >= MAX_PIECES || children.len() >= MAX_KINKS << LINK_BITS {
                    return Err(too_rough::<T>());
                }
                let terms: &mut [T] = cast_slice_mut(&mut pieces[span.index..=span.index]);
                terms[..2].copy_from_slice(&[f64::NAN, first_child as f64].map(T::rounded));
                children.extend(span.children(first_child));
                pieces.resize(first_child + (1 << LINK_BITS), T::Piece::zeroed());
            }
            spans = children;
            interrupt::check()?;
        }
    }
    Ok(pieces)
}

/// A piece for each span, from one call of the function.
fn fit_spans<T: Coefficient>(
    function: &dyn Quantile,
    tail: Tail,
    probes: &Probes,
    spans: &[Span],
) -> Result<Vec<(T::Piece, Closeness)>> {
    let points = chebyshev_points(T::TERMS);
    let probabilities: Vec<f64> = spans
        .iter()
        .flat_map(|span| points.iter().map(|point| span.start + point * span.width))
        .collect();
    let values = function.quantiles(tail, &probabilities)?;
    let fit = |(&span, values)| {
        let mut piece = [T::Piece::zeroed()];
        let samples = Samples { function, tail, span, points: &points, values };
        let closeness = samples.fit::<T>(probes, cast_slice_mut(&mut piece))?;
        Ok((piece[0], closeness))
    };
    spans.iter().zip(values.chunks(points.len())).map(fit).collect()
}

/// For each piece that is only `WithinNoise`, whether the function is to blame. A kink spoils one
/// or two of a span's children, and shorter pieces follow it. Noise spoils many, however short.
fn are_noisy<T: Coefficient>(
    function: &dyn Quantile,
    tail: Tail,
    probes: &Probes,
    spans: &[Span],
    fits: &[(T::Piece, Closeness)],
) -> Result<Vec<bool>> {
    let doubtful = spans.iter().zip(fits).filter(|(_, fit)| fit.1 == Closeness::WithinNoise);
    let children = Vec::from_iter(doubtful.flat_map(|(span, _)| span.children(0)));
    if children.is_empty() {
        return Ok(Vec::new());
    }
    let fits = fit_spans::<T>(function, tail, probes, &children)?;
    let is_noisy = |siblings: &[(T::Piece, Closeness)]| {
        siblings.iter().filter(|fit| fit.1 != Closeness::WithinBound).count() > 2
    };
    Ok(fits.chunks(1 << LINK_BITS).map(is_noisy).collect())
}

fn too_rough<T: Coefficient>() -> Error {
    Error::invalid(format!(
        "the quantile function is too rough or noisy for a table to follow it to {:e}, the bound in \
         {}; it may have about 20,000 kinks or jumps",
        T::BOUND,
        T::NAME
    ))
}

/// How well a piece follows its function.
#[derive(Clone, Copy, PartialEq)]
enum Closeness {
    WithinBound,
    /// It misses the bound by no more than the noise that is tolerated.
    WithinNoise,
    Far,
}

/// The errors in a value that a span allows all over.
struct Tolerance {
    bound: f64,
    with_noise: f64,
}

/// A function's values at the Chebyshev points of one span.
struct Samples<'a> {
    function: &'a dyn Quantile,
    tail: Tail,
    span: Span,
    points: &'a [f64],
    values: &'a [Split],
}

impl Samples<'_> {
    /// Writes the piece's terms, and says how close they are.
    fn fit<T: Coefficient>(&self, probes: &Probes, terms: &mut [T]) -> Result<Closeness> {
        self.check_finite::<T>()?;
        let Self { function, span, points, values, .. } = *self;
        let middle = values[T::TERMS];
        // Every probability in so short a span is within the bound of its middle.
        if span.width / 2.0 <= CHECKED_SHARE * T::BOUND * span.start {
            terms[0] = T::rounded(middle.sum());
            return Ok(Closeness::WithinBound);
        }
        let tolerance = self.tolerance::<T>()?;
        let variable = |k: usize| points[k] - 0.5;
        let nodes: Vec<f64> = (0..T::TERMS).map(|k| variable(2 * k + 1)).collect();
        let mut exact: Vec<f64> = (0..T::TERMS).map(|k| values[2 * k + 1].minus(middle)).collect();
        interpolate(&nodes, &mut exact);

        // All terms but the constant, whose rounding the bound's 2 ulp pay for.
        let size: f64 = exact[1..].iter().rev().fold(0.0, |sum, term| (sum + term.abs()) / 2.0);
        let rounding = 2.0 * T::EPSILON * size;
        let error = |k: usize| (evaluate(&exact, variable(k)) - values[k].minus(middle)).abs();
        let probe_error = |(probability, value): (f64, Split)| {
            let variable = (probability - span.start) / span.width - 0.5;
            (evaluate(&exact, variable) - value.minus(middle)).abs()
        };
        // The probes lie between the checked points, and have the share of the bound that is for those.
        let is_within = |allowed| {
            (0..points.len()).step_by(2).all(|k| error(k) + rounding <= allowed)
                && (probes.within(span.start..span.start + span.width))
                    .all(|probe| probe_error(probe) + rounding <= 2.0 * allowed)
        };
        let closeness = if is_within(tolerance.bound) {
            Closeness::WithinBound
        } else if function.tolerated_noise() > 0.0 && is_within(tolerance.with_noise) {
            Closeness::WithinNoise
        } else {
            Closeness::Far
        };

        exact[0] = middle.base + (middle.offset + exact[0]);
        let mut scale = 1.0;
        for (term, exact) in terms.iter_mut().zip(exact) {
            *term = T::rounded(exact * scale);
            scale /= T::SPAN;
        }
        // Near the type's limit a slope can overflow, where a child's does not.
        let is_finite = terms.iter().all(|&term| term.into().is_finite());
        Ok(if is_finite { closeness } else { Closeness::Far })
    }

    /// Refuses a function that falls by more than it.
    fn tolerance<T: Coefficient>(&self) -> Result<Tolerance> {
        let Self { function, tail, span, points, values } = *self;
        let last = values.len() - 1;
        let least = values.iter().map(|value| value.sum().abs()).fold(f64::INFINITY, f64::min);
        // An ulp is at least half of EPSILON, and rounding leaves a quarter of one to spare.
        let in_value =
            least * (T::EPSILON / 8.0 + function.value_noise()) + CHECKED_SHARE * T::MIN_NORMAL;
        let in_probability =
            CHECKED_SHARE * T::BOUND * span.start + function.probability_noise(tail);
        let rise = |from: usize, to: usize| tail.inwards() * values[to].minus(values[from]);
        let allowed = |from: usize, to: usize| {
            let run = (points[to] - points[from]) * span.width;
            in_value + rise(from, to).max(0.0) * (in_probability / run)
        };
        let noise = rise(0, last).max(0.0) * (function.tolerated_noise() / span.width);
        let with_noise = allowed(0, last) + noise;
        if let Some(k) = (0..last).find(|&k| -rise(k, k + 1) > with_noise) {
            let [first, second] = if tail == Tail::Lower { [k, k + 1] } else { [k + 1, k] };
            return Err(Error::invalid(format!(
                "the quantile function falls, from {:?} at {} to {:?} at {}",
                values[first].sum(),
                self.probability(first),
                values[second].sum(),
                self.probability(second)
            )));
        }
        // The least slope, so that a jump cannot excuse the error beside it.
        let bound = (0..last).map(|k| allowed(k, k + 1)).fold(f64::INFINITY, f64::min);
        Ok(Tolerance { bound, with_noise })
    }

    fn check_finite<T: Coefficient>(&self) -> Result<()> {
        let fits = |value: &Split| T::rounded(value.sum()).into().is_finite();
        let Some(k) = self.values.iter().position(|value| !fits(value)) else { return Ok(()) };
        let (value, probability) = (self.values[k].sum(), self.probability(k));
        Err(Error::invalid(if value.is_finite() {
            format!("the quantile at {probability} is {value:e}, too large for f32; use f64")
        } else {
            format!("the quantile at {probability} is {value}, which is not finite")
        }))
    }

    /// The probability of a sample, for a message.
    fn probability(&self, k: usize) -> String {
        let probability = self.span.start + self.points[k] * self.span.width;
        format!("u = {}", self.tail.describe(probability))
    }
}
