//! Learns a change of variables from points of its own, so that the run's estimate stays unbiased.
//!
//! It looks at plain points, and further out if a few of those carry the integral. The proposals from
//! that are then raced against the plain points, which win unless they clearly lose.

use std::ops::Range;

use super::{
    cut::Evaluator,
    integral::PILOT_REPLICATES,
    look::{FEW_POINTS, Look, centre},
    probe::{Evaluate, LOOK_SPACING, Probe},
    proposal::{FEW_DIMENSIONS, Guide},
    resolution::unresolved,
};
use crate::{
    combine::tilt::Tilt,
    error::Error,
    sink::{batch::Tuned, statistic::Method},
};

/// A far look's normals are so much wider. An event of 5 sigma is then one of 2.
const FAR: f64 = 2.5;
/// The points of each replicate, in a look.
pub const LOOK_POINTS: u64 = 128;
/// A proposal must have this share of the plain points' error, at most.
const WINNING: f64 = 0.5;
/// One between these shares runs again on more points, as its lead may be luck, or may fade.
const DOUBTFUL: Range<f64> = 0.15..0.7;

#[derive(Default)]
pub struct Learnt {
    /// With the factor by which it cut the error.
    pub tuned: Option<(Tuned, f64)>,
    /// The look that reached furthest.
    pub scout: Option<Look>,
    /// For each output of a tuned run, the least that its interval must reach.
    pub unresolved: Vec<f64>,
}

pub fn far_look<E: From<Error>>(
    probe: &mut Probe,
    points: u64,
    evaluate: Evaluate<E>,
) -> Result<Option<Look>, E> {
    let dimensions = probe.tunable();
    probe.look(Some(Tilt::each(&vec![FAR; dimensions], &vec![0.0; dimensions])), points, evaluate)
}

/// The probe's evaluations stay within `budget`.
pub fn run<E: From<Error>>(
    probe: &mut Probe,
    budget: u64,
    evaluate: Evaluate<E>,
) -> Result<Learnt, E> {
    let points = if budget >= 6 * LOOK_POINTS * PILOT_REPLICATES as u64 {
        LOOK_POINTS
    } else {
        LOOK_POINTS / 2
    };
    let Some(plain) = probe.look(None, points, evaluate)? else { return Ok(Learnt::default()) };
    let centres = Vec::from_iter(plain.values.iter().map(|values| centre(values)));
    let is_rare = |output: usize| plain.carriers(output, centres[output]) < FEW_POINTS;
    let far = match (0..centres.len()).any(is_rare) {
        true => far_look(probe, points, evaluate)?,
        false => None,
    };
    let varies = |&(index, &centre): &(usize, &f64)| {
        let rounding = 4.0 * probe.integral.epsilon * centre.abs();
        far.iter().chain([&plain]).any(|look| look.reach(index, centre) > rounding)
    };
    let output =
        |(index, &centre): (usize, &f64)| Output { index, centre, is_rare: is_rare(index) };
    let outputs = Vec::from_iter(centres.iter().enumerate().filter(varies).map(output));
    let mut pilot =
        Pilot { probe, evaluate, budget, points, outputs, plain: &plain, far: far.as_ref() };
    let looks = if pilot.outputs.is_empty() { Vec::new() } else { pilot.try_proposals()? };
    let winner = pilot.race(&looks)?;
    let won = looks.iter().find(|own| winner.as_ref().is_some_and(|winner| winner.0 == own.0));
    let unresolved =
        won.map_or(Ok(Vec::new()), |(_, look)| unresolved(&probe.integral, look, &centres))?;
    let tuned = winner.map(|(tilt, share)| (Tuned { tilt, centres }, 1.0 / share));
    Ok(Learnt { tuned, scout: far.or(Some(plain)), unresolved })
}

/// One that varies.
#[derive(Clone, Copy)]
struct Output {
    index: usize,
    centre: f64,
    is_rare: bool,
}

struct Pilot<'a, E> {
    probe: &'a mut Probe,
    evaluate: Evaluate<'a, E>,
    budget: u64,
    points: u64,
    outputs: Vec<Output>,
    plain: &'a Look,
    far: Option<&'a Look>,
}

impl<E: From<Error>> Pilot<'_, E> {
    /// The winner, with its share of the plain points' error.
    fn race(&mut self, looks: &[(Tilt, Look)]) -> Result<Option<(Tilt, f64)>, E> {
        let rare_spreads =
            Vec::from_iter(self.outputs.iter().map(|&Output { index, centre, .. }| {
                looks.iter().map(|(_, look)| look.plain_spread(index, centre)).fold(0.0, f64::max)
            }));
        let scored = looks
            .iter()
            .filter_map(|(tilt, look)| Some((tilt, self.share(look, self.plain, &rare_spreads)?)));
        let Some((tilt, share)) =
            scored.min_by(|a, b| (a.1 * self.handicap(a.0)).total_cmp(&(b.1 * self.handicap(b.0))))
        else {
            return Ok(None);
        };
        let (tilt, judged) = (tilt.clone(), share * self.handicap(tilt));
        let longer =
            [LOOK_SPACING, LOOK_SPACING / 2].into_iter().find(|&points| self.has_room(2 * points));
        // In a short run a lead has little time to fade, and the cost of a second race counts.
        let may_be_long = self.probe.integral.settings.tolerance.is_some();
        let is_worth_it = self.has_room(2 * LOOK_SPACING) || may_be_long && judged > 0.8 * WINNING;
        if let Some(points) =
            longer.filter(|_| !self.has_rare() && DOUBTFUL.contains(&judged) && is_worth_it)
        {
            let looks = self.look(None, points)?.zip(self.look(Some(tilt.clone()), points)?);
            let again =
                looks.and_then(|(plain, tilted)| self.share(&tilted, &plain, &rare_spreads));
            // A lead that shrinks as the points grow is expected to go on shrinking.
            let wins = |&again: &f64| {
                again * (again / share).max(1.0) * self.handicap(&tilt) < DOUBTFUL.end
            };
            return Ok(again.filter(wins).map(|again| (tilt, again)));
        }
        Ok((judged < WINNING).then_some((tilt, share)))
    }

    /// Each proposal, with the look that speaks for it.
    fn try_proposals(&mut self) -> Result<Vec<(Tilt, Look)>, E> {
        let far = self.far.filter(|_| self.has_rare());
        let guide = self.guide(far.unwrap_or(self.plain));
        let dimensions = self.probe.tunable();
        let (mut looks, mut line) = (Vec::new(), guide.line(None));
        let is_one_dimension = dimensions == 1;
        // In many dimensions a stretch of each is a line's poor relation, unless that misses a peak.
        let needs_each = dimensions <= FEW_DIMENSIONS || self.has_rare() || line.is_none();
        if needs_each
            && !is_one_dimension
            && let Some(tilt) = guide.each()
        {
            looks.extend(self.look(Some(tilt.clone()), self.points)?.map(|look| (tilt, look)));
        }
        // Only a far look can show a second peak.
        let far_guide = far.map(|_| guide);
        // A line's own points lie where the integrand matters, and so give a better line.
        let tries = if is_one_dimension {
            1
        } else {
            2 + usize::from(far.is_some() && dimensions > FEW_DIMENSIONS)
        };
        // In a short run, every look's cost counts.
        let is_short =
            !self.has_room(2 * LOOK_SPACING) && self.probe.integral.settings.tolerance.is_none();
        // A line mends skew, and the error along its own axis. What it leaves may be too much to win.
        line.take_if(|line| is_short && line.unexplained > WINNING * WINNING && !self.has_skewed());
        let promising = if is_short { WINNING } else { DOUBTFUL.end };
        for tries_left in (0..tries).rev() {
            let Some(now) = line.take().filter(|line| {
                !far_guide.as_ref().is_some_and(|guide| guide.has_peak_beside(line))
            }) else {
                break;
            };
            let Some(look) = self.look(Some(now.tilt()), self.points)? else { break };
            let is_promising = self.has_rare()
                || self.share(&look, self.plain, &[]).is_some_and(|share| share < promising);
            if tries_left > 0 && is_promising {
                line = self.guide(&look).line(Some(&now));
            }
            // A short race could not tell it from a line so near, but a long run gains from the better fit.
            let refined = line.take_if(|better| !self.has_rare() && better.is_near(&now));
            looks.push((refined.unwrap_or(now).tilt(), look));
        }
        Ok(looks)
    }

    /// A look's error as a share of the plain one's, in the geometric mean over the outputs. There is none
    /// if one of them suffers, or if the tilt misses a part of it.
    fn share(&self, tilted: &Look, plain: &Look, rare_spreads: &[f64]) -> Option<f64> {
        let mut logarithms = 0.0;
        for (k, &Output { index, centre, is_rare }) in self.outputs.iter().enumerate() {
            let [spread, plain_spread] =
                [tilted, plain].map(|look| look.mean_and_spread(index, centre, |x| x).1);
            let share = match is_rare {
                false => spread / plain_spread,
                true if tilted.carriers(index, centre) >= 3.0 => {
                    spread / plain_spread.max(rare_spreads[k])
                }
                true => self.share_from_afar(tilted.tilt()?, index, centre)?,
            };
            // A tilt that finds less of the integrand, by 6 standard errors of 16 replicates, has lost a peak.
            let [found, known] =
                [tilted, plain].map(|look| look.mean_and_spread(index, centre, f64::abs));
            let has_lost = known.0 - found.0 > 1.5 * libm::hypot(found.1, known.1);
            if has_lost || share.is_nan() || share > if self.has_rare() { 2.0 } else { 1.4 } {
                return None;
            }
            logarithms += libm::log(share.max(f64::EPSILON));
        }
        Some(libm::exp(logarithms / self.outputs.len() as f64))
    }

    /// For an output that the tilt's points missed: what it does to the weights where the far look met it.
    fn share_from_afar(&self, tilt: &Tilt, output: usize, centre: f64) -> Option<f64> {
        let far = self.far?;
        let (normals, unit) =
            (far.normals(&self.probe.integral, self.probe.tunable()), far.reach(output, centre));
        let (mut tilted, mut plain) = (0.0, 0.0);
        for (row, (weight, deviation)) in
            far.deviations(output, centre).enumerate().filter(|(_, own)| own.1 != 0.0)
        {
            let square = weight * (deviation / unit) * (deviation / unit);
            plain += square;
            tilted += square * tilt.weight_at(|j| normals[j * far.weights.len() + row].into());
        }
        // Missing it in the race is no lead.
        Some((tilted / plain).sqrt().max(1.0))
    }

    /// How much more clearly a tilt must win, as its lead on few points overstates that on many.
    fn handicap(&self, tilt: &Tilt) -> f64 {
        if self.has_rare() {
            return 1.0;
        }
        let integral = &self.probe.integral;
        // Turning makes smooth functions of uniforms rough at the cube's corners.
        let is_rough = tilt.is_turned() && !integral.draw().is_normal(tilt.dimensions());
        // On a smooth integrand, a median's error falls far faster than the replicates' spread does.
        let is_median = integral.settings.method == Method::Median;
        f64::from((1 + u8::from(is_rough)) * (1 + 3 * u8::from(is_median)))
    }

    fn guide(&self, look: &Look) -> Guide {
        let dimensions = self.probe.tunable();
        // A GPU could finish the whole run while the host fits many normals to every row.
        let is_hurried =
            self.probe.evaluator == Evaluator::Source && dimensions > 32 && !self.has_rare();
        let look = look.first_points(if is_hurried { LOOK_POINTS / 2 } else { LOOK_POINTS });
        let normals = look.normals(&self.probe.integral, dimensions);
        Guide::new(look, normals, self.outputs.iter().map(|output| (output.index, output.centre)))
    }

    fn has_rare(&self) -> bool {
        self.outputs.iter().any(|output| output.is_rare)
    }

    /// Whether under a fifth of the plain points carry some output.
    fn has_skewed(&self) -> bool {
        let rows = self.plain.batch.rows() as f64;
        self.outputs.iter().any(|own| 5.0 * self.plain.carriers(own.index, own.centre) < rows)
    }

    fn has_room(&self, points: u64) -> bool {
        self.probe.evaluations + points * PILOT_REPLICATES as u64 <= self.budget
    }

    fn look(&mut self, tilt: Option<Tilt>, points: u64) -> Result<Option<Look>, E> {
        if self.has_room(points) { self.probe.look(tilt, points, self.evaluate) } else { Ok(None) }
    }
}
