//! A draw for each kind of kernel beyond the plain ones.

use quasirand::{Brownian, Construction, Copula, Draw, Marginals, MultivariateNormal};

use crate::Result;

const LIST: &str = "[uniform(-3, 2), normal(1, 2), log-normal, gamma(2.5, 1), beta(0.05, 3), integers(-4, 3), \
                    poisson(7), categorical(1, 0, 2, 5), constant(0.1)]";

fn times(steps: u32) -> Vec<f64> {
    (1..=steps).map(|step| f64::from(step).sqrt()).collect()
}

fn correlation(size: i32) -> Vec<Vec<f64>> {
    (0..size).map(|i| (0..size).map(|j| 1.0 / f64::from(1 + (i - j).abs())).collect()).collect()
}

pub fn form(text: &str) -> Result<Draw> {
    Ok(text.parse::<Marginals>()?.into())
}

pub fn list() -> Result<Draw> {
    form(LIST)
}

pub fn path(steps: u32, construction: Construction) -> Result<Draw> {
    Ok(Brownian::new(&times(steps), 1, construction)?.into())
}

pub fn independent_increments() -> Result<Draw> {
    Ok(Brownian::new(&times(9), 3, Construction::Steps)?.increments().into())
}

pub fn assets(steps: u32, count: i32, construction: Construction) -> Result<Draw> {
    Ok(Brownian::with_covariance(&times(steps), &correlation(count), construction)?.into())
}

pub fn normals(size: i32) -> Result<Draw> {
    Ok(MultivariateNormal::new(&Vec::from_iter((0..size).map(f64::from)), &correlation(size))?
        .into())
}

pub fn copula() -> Result<Draw> {
    Ok(Copula::new(&LIST.parse()?, &correlation(9))?.into())
}

pub fn mixed_list() -> Result<Draw> {
    Ok(Draw::list([form("gamma(2, 1)")?, path(5, Construction::Bridge)?, form("poisson(3)")?])?)
}
