//! A checked integral: all that it takes to sum one batch.

use super::{batch::Batch, settings::Settings};
use crate::{
    backend::interface::Integrand,
    device::Device,
    draw::Draw,
    element::{Dtype, Real},
    error::{Error, ErrorKind, Result},
    generator::Generator,
    recipe::{replicates::Replicates, scramble::Scramble},
    sink::{
        statistic::{Method, Statistic},
        sum::{NonFinite, Sum},
    },
    sobol::Sobol,
};

/// A batch's values are all in memory at once.
const MAX_OUTPUTS: usize = 1024;

#[derive(Clone)]
#[doc(hidden)]
pub struct Integral {
    pub(super) settings: Settings,
    pub(super) statistic: Statistic,
    /// Replicate 0.
    pub(super) first: Sobol,
    pub(super) dtype: Dtype,
    /// That of the coordinates' type.
    pub(super) epsilon: f64,
}

impl Integral {
    pub(super) fn new<T: Real>(settings: &Settings) -> Result<Self> {
        settings.check()?;
        let scramble = match settings.method {
            Method::Mean => Scramble::Owen,
            Method::Median => Scramble::Lms,
        };
        let statistic = Statistic::new(settings.method, settings.replicates, settings.confidence)?;
        let draw = settings.draw.opened()?;
        draw.stages(T::DTYPE, &settings.sobol)?;
        Ok(Self {
            settings: Settings { draw, ..settings.clone() },
            statistic,
            first: settings.sobol.scrambled(scramble, settings.seed, 0),
            dtype: T::DTYPE,
            epsilon: T::EPSILON,
        })
    }

    pub fn draw(&self) -> &Draw {
        &self.settings.draw
    }

    /// Compiles source on a GPU, and gives the function from a batch to its sums, by replicate and then
    /// by output. With no `outputs` the integrand returns its one value.
    ///
    /// # Safety
    /// As for [`Integrator::integrate_source`](crate::Integrator::integrate_source).
    pub unsafe fn fuse(
        &self,
        device: &Device,
        source: &str,
        parameters: &[f64],
        outputs: Option<usize>,
    ) -> Result<impl Fn(&Batch) -> Result<Vec<Sum>> + Send + Sync + use<>> {
        let stages = self.draw().stages(self.dtype, &self.first)?;
        let replicates = Replicates::new(&self.first.recipe, self.settings.replicates)?;
        let (table, integrand) =
            (device.0.clone().load(&self.first.table)?, Integrand { source, parameters, outputs });
        // SAFETY: the caller vouches for the source.
        let (fused, integral) =
            (unsafe { table.fuse(integrand, &stages, replicates)? }, self.clone());
        Ok(move |batch: &Batch| {
            fused
                .sum(batch.points.clone())?
                .map_err(|place| integral.not_finite(place, outputs.unwrap_or(1)))
        })
    }

    pub fn generator(&self, replicate: usize, device: &Device) -> Result<Generator> {
        Generator::new(&self.first.with_replicate(replicate as u64), device)
    }

    pub fn check_outputs(outputs: usize) -> Result<()> {
        if (1..=MAX_OUTPUTS).contains(&outputs) {
            return Ok(());
        }
        Err(Error::invalid(format!("an integrand has 1 to {MAX_OUTPUTS} outputs, not {outputs}")))
    }

    /// The sum of each output. `values` has a row of `outputs` for each point of the batch.
    pub fn sum(&self, batch: &Batch, values: &[f64], outputs: usize) -> Result<Vec<Sum>> {
        Self::check_outputs(outputs)?;
        Sum::of_columns(values, outputs).map_err(|position| {
            let place = NonFinite {
                replicate: batch.replicates.start,
                index: batch.points.start + (position / outputs) as u64,
                output: position % outputs,
            };
            self.not_finite(place, outputs)
        })
    }

    pub fn not_finite(&self, place: NonFinite, outputs: usize) -> Error {
        let NonFinite { replicate, index, output } = place;
        let point = match self.dtype {
            Dtype::F32 => self.describe_point::<f32>(replicate, index),
            _ => self.describe_point::<f64>(replicate, index),
        };
        let point = point.unwrap_or_else(|error| error.to_string());
        let value = name_output(output, outputs);
        let message =
            format!("{value} is not finite at point {index} of replicate {replicate}: {point}");
        Error::new(ErrorKind::NonFinite, message)
    }

    /// The first coordinates of a point.
    fn describe_point<T: Real>(&self, replicate: usize, index: u64) -> Result<String> {
        const SHOWN: usize = 8;
        let mut point = vec![T::zeroed(); self.first.dimensions()];
        self.generator(replicate, &Device::cpu())?.fill_at(index, self.draw(), &mut point)?;
        let shown = Vec::from_iter(point.iter().take(SHOWN).map(|&x| format!("{:?}", x.into())));
        let more = if point.len() > SHOWN { ", ..." } else { "" };
        Ok(format!("x = [{}{more}]", shown.join(", ")))
    }
}

/// What an error calls one of `outputs`.
pub fn name_output(output: usize, outputs: usize) -> String {
    if outputs == 1 { "the integrand".into() } else { format!("output {output} of the integrand") }
}
