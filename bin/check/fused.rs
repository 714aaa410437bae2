//! Integrands in source, against the same ones on the host.

use quasirand::{Construction::*, Device, Draw, Integrator, Sobol};

use super::{Check, draws};
use crate::Result;

const INDEXED: &str = "__device__ double integrand(const Point& x, const double* strike) {
    double sum = 0;
    for (int j = 0; j < Point::dimensions; j++) sum += x[j];
    return fmax(sum / Point::dimensions - *strike, 0.0);
}";

const STREAMED: &str = "__device__ double integrand(const Point& x, const double* strike) {
    double sum = 0;
    x.for_each_step([&](int, auto values) {
        for (int factor = 0; factor < Point::factors; factor++) sum += values[factor];
    });
    return fmax(sum / Point::dimensions - *strike, 0.0);
}";

pub fn checks(gpu: &Device) -> Result<Vec<Check<'_>>> {
    // Each has a strike that a pilot tunes to, or else none.
    let cases = [
        ("uniforms", draws::form("uniform-open")?, INDEXED, None),
        ("tuned normals", draws::form("normal")?, INDEXED, Some(1.5)),
        ("a list", draws::list()?, INDEXED, None),
        ("a copula", draws::copula()?, INDEXED, None),
        ("a list with a path", draws::mixed_list()?, INDEXED, None),
        ("a stored bridge", draws::path(20, Bridge)?, INDEXED, None),
        ("a streamed bridge", draws::path(77, Bridge)?, STREAMED, None),
        ("a streamed bridge, tuned", draws::path(30, Bridge)?, STREAMED, Some(4.0)),
        ("streamed steps", draws::independent_increments()?, STREAMED, None),
        ("streamed pca of 3 assets", draws::assets(21, 3, Pca)?, STREAMED, None),
        ("a streamed bridge of 11 assets", draws::assets(6, 11, Bridge)?, STREAMED, None),
    ];
    let checks = cases.map(|(name, draw, source, strike)| -> Check {
        (name.into(), Box::new(move || compare(gpu, &draw, source, strike)))
    });
    Ok(checks.into())
}

fn compare(gpu: &Device, draw: &Draw, source: &str, strike: Option<f64>) -> Result {
    let sobol = Sobol::new(draw.dimensions().unwrap_or(3))?;
    let integrator = Integrator::new(&sobol).draw(draw).points(512).tune(strike.is_some());
    let strike = strike.unwrap_or(0.0);
    let expected = integrator
        .integrate(|x| (x.iter().sum::<f64>() / x.len() as f64 - strike).max(0.0))?
        .estimate;
    // SAFETY: the integrands read nothing but their point and the strike.
    let actual =
        unsafe { integrator.device(gpu).integrate_source::<f64>(source, &[strike])? }.estimate;
    // The sums are taken in another order.
    match (actual - expected).abs() < 1e-11 * expected {
        true => Ok(()),
        false => Err(format!("got {actual}, not {expected}").into()),
    }
}
