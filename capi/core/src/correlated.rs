//! The extensions for paths, correlated normals and copulas.

use std::ffi::c_char;

use quasirand::{Brownian, Construction, Copula, Draw, MultivariateNormal, Real};

use crate::{Outcome, Problem, SobolGenerator, sample::parse, sobol::choose};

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

/// Refuses too large a matrix before any of it is read.
///
/// # Safety
/// As for `doubles`, of `size` squared.
unsafe fn rows<'a>(name: &str, first: *const f64, size: usize) -> Outcome<Vec<&'a [f64]>> {
    let most = MultivariateNormal::MAX_VARIABLES;
    if size > most {
        return Err(Problem::Range.because(format!("a {name} has at most {most} rows, not {size}")));
    }
    // SAFETY: the caller vouches for them.
    Ok(unsafe { doubles(name, first, size * size)? }.chunks(size).collect())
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
        let dimensions = self.check_dimensions(u64::from(steps) * u64::from(factors))?;
        let factors = factors as usize;
        // SAFETY: the caller vouches for both arrays.
        let levels = unsafe {
            let times = doubles("times", times, steps as usize)?;
            if covariance.is_null() {
                Brownian::new(times, factors, construction)?
            } else {
                Brownian::with_covariance(
                    times,
                    &rows("covariance", covariance, factors)?,
                    construction,
                )?
            }
        };
        self.correlated = Some(Draw::from(if increments { levels.increments() } else { levels }));
        self.set_any_dimensions(dimensions as u32)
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
        let count = self.check_dimensions(size.into())?;
        // SAFETY: the caller vouches for both arrays.
        let (covariance, mean) =
            unsafe { (rows("covariance", covariance, count)?, doubles("mean", mean, count)?) };
        self.correlated = Some(Draw::from(MultivariateNormal::new(mean, &covariance)?));
        self.set_any_dimensions(size)
    }

    /// Likewise, for a Gaussian copula.
    ///
    /// # Safety
    /// `marginals` is null or a C string, and `correlation` has `size` squared values.
    pub unsafe fn set_copula(
        &mut self,
        marginals: *const c_char,
        correlation: *const f64,
        size: u32,
    ) -> Outcome {
        let count = self.check_dimensions(size.into())?;
        // SAFETY: the caller vouches for both.
        let (marginals, correlation) =
            unsafe { (parse(marginals)?, rows("correlation", correlation, count)?) };
        self.correlated = Some(Draw::from(Copula::new(&marginals, &correlation)?));
        self.set_any_dimensions(size)
    }

    /// Writes what was last set, and moves on.
    ///
    /// # Safety
    /// As for [`generate`](Self::generate).
    pub unsafe fn generate_correlated<T: Real>(&mut self, out: *mut T, len: usize) -> Outcome {
        let unset = || {
            Problem::Type
                .because("call quasirand_set_brownian, quasirand_set_multivariate_normal or quasirand_set_copula first")
        };
        let draw = self.correlated.clone().ok_or_else(unset)?;
        // SAFETY: the caller vouches for `out`.
        unsafe { self.generate(out, len, draw) }
    }
}
