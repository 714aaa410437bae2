//! What an integration gives.

/// Why an integration ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stop {
    /// It used the fixed count that was asked for.
    Count,
    /// The interval is within the tolerance.
    Tolerance,
    /// Doubling again would pass the budget, and the tolerance is not met.
    Budget,
}

/// The result of an [`Integrator`](crate::Integrator).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// The mean of the replicates' means, or their median.
    pub estimate: f64,
    /// Their standard deviation over the root of their number. For a median it is the interval's
    /// half-width over the normal quantile.
    pub standard_error: f64,
    /// The lower and upper end of Student's t interval or, for a median, two order statistics. It
    /// is wider where the replicates are skewed, or where a step or a rare event could have been missed.
    pub interval: (f64, f64),
    /// The points used in each replicate.
    pub points: u64,
    /// The number of replicates.
    pub replicates: usize,
    /// Why it ended.
    pub stop: Stop,
    /// How often the integrand was evaluated in all, with the pilot and the checks.
    pub evaluations: u64,
    /// The change of variables, if the pilot found one that clearly won.
    pub tuning: Option<Tuning>,
}

/// What a pilot learnt. It changes the standard normals from which the coordinates are made.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Tuning {
    /// It changes none but the first so many.
    pub dimensions: usize,
    /// How far it moves their mean.
    pub shift: f64,
    /// The largest factor by which it widens them.
    pub stretch: f64,
    /// Whether it turns the first one onto the direction that matters most.
    pub is_turned: bool,
    /// How many times less error it had than plain points, in the pilot's short runs.
    pub gain: f64,
}

/// The result for an integrand with any number of outputs.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimates {
    /// One for each output. All have the same points, replicates, stop, evaluations and tuning.
    pub outputs: Vec<Estimate>,
    /// `replicate_means[r][k]` is output `k`'s mean in replicate `r`. Replicates are independent, so
    /// the spread of a ratio or a difference over them gives its error bar.
    pub replicate_means: Vec<Vec<f64>>,
}
