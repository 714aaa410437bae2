//! The extensions for paths and correlated normals.

use quasirand::{Brownian, Construction, Draw, MultivariateNormal, Real};

use crate::{MAX_DIMENSIONS, Outcome, Problem, SobolGenerator, sobol::choose};

/// # Safety
/// `first` is null, or points to `count` doubles that nothing changes meanwhile.
unsafe fn doubles<'a>(name: &str, first: *const f64, count: usize) -> Outcome<&'a [f64]> {
    if first.is_null() || !first.is_aligned() {
        return Err(
            Problem::Range.because(format!("the pointer to the {name} is null or not aligned"))
        );
    }
    // SAFETY: the caller vouches for them.
    Ok(unsafe { std::slice::from_raw_parts(first, count) })
}

/// Refuses a size before any of the caller's arrays is read by it.
fn check_dimensions(dimensions: u64) -> Outcome<u32> {
    let refusal = || {
        Problem::Range
            .because(format!("a point has 1 to {MAX_DIMENSIONS} values, not {dimensions}"))
    };
    (1..=MAX_DIMENSIONS as u64)
        .contains(&dimensions)
        .then_some(dimensions as u32)
        .ok_or_else(refusal)
}

impl SobolGenerator {
    /// Sets the paths, and the dimensions that they need.
    ///
    /// # Safety
    /// `times` has `steps` values, and `covariance` is null or has `factors` squared.
    pub unsafe fn set_brownian(
        &mut self,
        (times, steps): (*const f64, u32),
        (covariance, factors): (*const f64, u32),
        construction: i32,
        increments: bool,
    ) -> Outcome {
        let constructions = [Construction::Bridge, Construction::Steps, Construction::Pca];
        let construction = choose("construction", construction, &constructions)?;
        let dimensions = check_dimensions(u64::from(steps) * u64::from(factors))?;
        let factors = factors as usize;
        // SAFETY: the caller vouches for both arrays.
        let levels = unsafe {
            let times = doubles("times", times, steps as usize)?;
            if covariance.is_null() {
                Brownian::new(times, factors, construction)?
            } else {
                let rows = doubles("covariance", covariance, factors * factors)?.chunks(factors);
                Brownian::with_covariance(times, &Vec::from_iter(rows), construction)?
            }
        };
        self.correlated = Some(Draw::from(if increments { levels.increments() } else { levels }));
        self.set_dimensions(dimensions)
    }

    /// Likewise, for a multivariate normal.
    ///
    /// # Safety
    /// `mean` has `size` values, and `covariance` has `size` squared.
    pub unsafe fn set_multivariate_normal(
        &mut self,
        mean: *const f64,
        covariance: *const f64,
        size: u32,
    ) -> Outcome {
        let count = check_dimensions(size.into())? as usize;
        // SAFETY: the caller vouches for both arrays.
        let (mean, covariance) = unsafe {
            (doubles("mean", mean, count)?, doubles("covariance", covariance, count * count)?)
        };
        let normal = MultivariateNormal::new(mean, &Vec::from_iter(covariance.chunks(count)))?;
        self.correlated = Some(Draw::from(normal));
        self.set_dimensions(size)
    }

    /// Writes what was last set, and moves on.
    ///
    /// # Safety
    /// As for [`generate`](Self::generate).
    pub unsafe fn generate_correlated<T: Real>(&mut self, out: *mut T, len: usize) -> Outcome {
        let unset = || {
            Problem::Type
                .because("call quasirand_set_brownian or quasirand_set_multivariate_normal first")
        };
        let draw = self.correlated.clone().ok_or_else(unset)?;
        // SAFETY: the caller vouches for `out`.
        unsafe { self.generate(out, len, draw) }
    }
}
