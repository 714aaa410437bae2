//! An integration under way: its sums so far, its next batches, and when it stops.

use std::sync::Arc;

use super::{
    cut::{Cut, Evaluator},
    floor::{Floor, HEAD_ROWS},
    independence,
    integral::{Integral, PILOT_REPLICATES, name_output},
    look::Look,
    pilot::{self, LOOK_POINTS, Learnt},
    probe::{Evaluate, Probe},
    vectors::length,
};
use crate::{
    error::{Error, ErrorKind, Result},
    sink::{
        batch::{Batch, Evaluated},
        estimate::{Estimate, Estimates, Stop, Tuning},
        statistic::{Method, Summary},
        sum::Sum,
    },
};

/// Stopping at the first narrow interval favours one that is narrow by luck, so it must be narrower by this.
const MARGIN: f64 = 1.25;

/// How far an integration has come, in points over all replicates.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// The points that have been evaluated.
    pub done: u64,
    /// The fixed count or, with a tolerance, the count at which that is next tested.
    pub planned: u64,
}

/// Its user adds what came of a round's batches in their order, and then ends the round.
#[doc(hidden)]
pub struct Rounds {
    probe: Probe,
    /// This round's points.
    cut: Cut,
    /// How many times less error the pilot found with the round's tilt.
    gain: f64,
    scout: Option<Look>,
    unresolved: Vec<f64>,
    /// Of each output, once the first batch is in.
    floors: Vec<Floor>,
    /// Whether a tilted point had a value that is not finite, so that the run must start again.
    is_spoilt: bool,
    done: u64,
    /// The points at the last test of the tolerance, and how many times too wide the interval was.
    last_test: Option<(u64, f64)>,
    /// By replicate and then by output.
    totals: Vec<Sum>,
}

impl Rounds {
    /// Checks the integrand, and runs the pilot.
    pub fn start<E: From<Error>>(
        integral: &Arc<Integral>,
        evaluator: Evaluator,
        evaluate: Evaluate<E>,
    ) -> std::result::Result<Self, E> {
        let (settings, mut probe) = (&integral.settings, Probe::new(integral, evaluator));
        let first = probe.cut(0..settings.replicates, 0..settings.first_points(), None);
        let checked = (first.rows() / 128)
            .min(256)
            .min(first.most_rows)
            .min(integral.first.table.end().min(256) as u64);
        if evaluator.takes_arrays() && checked >= 8 {
            independence::check(&mut probe, checked, evaluate)?;
        }
        let Learnt { tuned, scout, unresolved } =
            match settings.pilot_budget().filter(|_| probe.can_tilt()) {
                Some(budget) => pilot::run(&mut probe, budget, evaluate)?,
                None => Learnt::default(),
            };
        let gain = tuned.as_ref().map_or(1.0, |tuned| tuned.1);
        let cut = Cut { tuned: tuned.map(|tuned| Arc::new(tuned.0)), ..first };
        Ok(Self {
            probe,
            cut,
            gain,
            scout,
            unresolved,
            floors: Vec::new(),
            is_spoilt: false,
            done: 0,
            last_test: None,
            totals: Vec::new(),
        })
    }

    pub fn batch_count(&self) -> u64 {
        self.cut.count()
    }

    /// One of this round's batches. A replicate's are consecutive.
    pub fn batch(&self, number: u64) -> Batch {
        let batch = self.cut.batch(number);
        let is_head = number == 0 && batch.points.start == 0;
        Batch { shown: if is_head { batch.rows().min(HEAD_ROWS) } else { 0 }, ..batch }
    }

    pub fn add(&mut self, batch: &Batch, evaluated: Evaluated) -> Result<()> {
        let outputs = self.probe.count(batch, &evaluated)?;
        match evaluated.non_finite {
            Some(_) if batch.tuned.is_some() => self.is_spoilt = true,
            Some(place) => return Err(self.probe.integral.not_finite(place, outputs)),
            None if batch.shown > 0 => {
                self.floors = Floor::of_head(&self.probe.integral, batch, evaluated.shown)
            }
            None => {}
        }
        self.totals.resize(self.replicates() * outputs, Sum::default());
        let totals = &mut self.totals[batch.replicates.start * outputs..];
        totals.iter_mut().zip(evaluated.sums).for_each(|(total, sum)| total.add(sum));
        self.done += batch.rows() as u64;
        Ok(())
    }

    pub fn progress(&self) -> Progress {
        Progress { done: self.done, planned: self.cut.points.end * self.replicates() as u64 }
    }

    /// Gives the result, or else starts a round with more points.
    pub fn end_round<E: From<Error>>(
        &mut self,
        evaluate: Evaluate<E>,
    ) -> std::result::Result<Option<Estimates>, E> {
        let integral = self.probe.integral.clone();
        let (settings, points) = (&integral.settings, self.cut.points.end);
        if std::mem::take(&mut self.is_spoilt) {
            (self.cut.points, self.cut.tuned) = (0..settings.first_points(), None);
            (self.done, self.totals, self.last_test) = (0, Vec::new(), None);
            return Ok(None);
        }
        if self.cut.points.start == 0 {
            self.scout_rare_outputs(evaluate)?;
        }
        let summaries = (0..self.floors.len()).map(|output| self.summarise(output));
        let summaries = summaries.collect::<Result<Vec<_>>>()?;
        let stop = match &settings.tolerance {
            None => Stop::Count,
            Some(tolerance) => {
                // How many times too wide each interval is.
                let excess = |(output, one): (usize, &Summary)| {
                    let (reach, allowed) =
                        (MARGIN * one.below.max(one.above), tolerance.of(output, one.estimate));
                    (!one.is_exact && reach > allowed).then(|| reach / allowed)
                };
                match summaries.iter().enumerate().filter_map(excess).reduce(f64::max) {
                    None => Stop::Tolerance,
                    Some(_) if points > settings.limit() / 2 => Stop::Budget,
                    Some(excess) => {
                        let doublings = self
                            .needed_doublings(points, excess)
                            .min((settings.limit() / points).ilog2());
                        self.cut.points = points..points << doublings;
                        return Ok(None);
                    }
                }
            }
        };
        Ok(Some(self.result(&summaries, stop)))
    }

    /// Before an interval that is `excess` times too wide is worth testing again.
    fn needed_doublings(&mut self, points: u64, excess: f64) -> u32 {
        /// A relative tolerance of an estimate near 0 can ask for far too many.
        const MOST: u32 = 4;
        /// Under Owen's scramble an error falls no faster than n^-1.5. A median's may.
        const FASTEST: f64 = 1.5;
        if self.probe.integral.settings.method == Method::Median {
            return 1;
        }
        let rate = self.last_test.replace((points, excess)).map_or(FASTEST, |(before, was)| {
            (libm::log2(was / excess) / f64::from((points / before).ilog2()) + 0.2)
                .clamp(1.0, FASTEST)
        });
        ((libm::log2(excess) / rate).ceil() as u32).clamp(1, MOST)
    }

    /// An output that hardly varied in the run's first rows may still do so further out.
    fn scout_rare_outputs<E: From<Error>>(
        &mut self,
        evaluate: Evaluate<E>,
    ) -> std::result::Result<(), E> {
        if self.floors.iter().all(|floor| floor.usual.is_none()) {
            return Ok(());
        }
        if self.scout.is_none()
            && self.probe.can_tilt()
            && self.done >= 2 * LOOK_POINTS * PILOT_REPLICATES as u64
        {
            self.scout = pilot::far_look(&mut self.probe, LOOK_POINTS, evaluate)?;
        }
        let Some(look) = &self.scout else { return Ok(()) };
        let tilt = self.cut.tuned.as_ref().map(|tuned| &tuned.tilt);
        let normals = tilt.map(|_| look.normals(&self.probe.integral, self.probe.tunable()));
        for (output, floor) in self.floors.iter_mut().enumerate() {
            floor.scout(look, output, tilt.zip(normals.as_deref()));
        }
        Ok(())
    }

    fn result(&self, summaries: &[Summary], stop: Stop) -> Estimates {
        let (points, replicates, evaluations) =
            (self.cut.points.end, self.replicates(), self.probe.evaluations);
        let tuning = self.cut.tuned.as_ref().map(|tuned| {
            let turns = &tuned.tilt.turns;
            Tuning {
                dimensions: turns.len(),
                shift: length(&Vec::from_iter(turns.iter().map(|turn| turn.mean))),
                stretch: turns.iter().fold(1.0, |most, turn| turn.scale.max(most)),
                is_turned: tuned.tilt.is_turned(),
                gain: self.gain,
            }
        });
        let estimate = |&Summary { estimate, standard_error, below, above, .. }: &Summary| {
            let interval = (estimate - below, estimate + above);
            Estimate {
                estimate,
                standard_error,
                interval,
                points,
                replicates,
                stop,
                evaluations,
                tuning,
            }
        };
        let means = |r: usize| summaries.iter().map(|one| one.replicate_means[r]).collect();
        Estimates {
            outputs: summaries.iter().map(estimate).collect(),
            replicate_means: (0..replicates).map(means).collect(),
        }
    }

    fn replicates(&self) -> usize {
        self.cut.replicates.len()
    }

    fn summarise(&self, output: usize) -> Result<Summary> {
        let (integral, outputs) = (&self.probe.integral, self.floors.len());
        let totals = Vec::from_iter(self.totals[output..].iter().step_by(outputs).copied());
        // A median follows most replicates, so it can be off by half a point of one: 3 in so many evaluations.
        let is_median = integral.settings.method == Method::Median;
        let evaluations =
            if is_median { self.done.min(6 * self.cut.points.end) } else { self.done };
        let floor = self.floors[output].reach(evaluations, integral.settings.confidence);
        let floor = self.unresolved.get(output).map_or(floor, |&least| floor.max(least));
        integral
            .statistic
            .summarise(&totals, self.cut.points.end, integral.epsilon, floor)
            .ok_or_else(|| {
                let value = name_output(output, outputs);
                Error::new(
                    ErrorKind::NonFinite,
                    format!("the sum of {value} overflows; scale it down"),
                )
            })
    }
}
