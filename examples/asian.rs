//! Prices an Asian call with an error bar: on the CPU with a Brownian bridge and, given a GPU's
//! name, fused on that too.
//!
//!     cargo run --release --example asian [gpu]

use quasirand::{Brownian, Construction, Coordinates, Estimate, Integrator, Result, Sobol};

const SPOT: f64 = 100.0;
const STRIKE: f64 = 100.0;
const RATE: f64 = 0.05;
const VOLATILITY: f64 = 0.2;
const FIXINGS: usize = 64;

/// The arithmetic payoff, step by step.
const SOURCE: &str = "
__device__ double integrand(const Point& z, const double* parameters) {
    const real spot = parameters[0], strike = parameters[1], rate = parameters[2], volatility = parameters[3];
    const real step = (real)1 / Point::dimensions;
    real log_growth = 0, sum = 0;
    for (int j = 0; j < Point::dimensions; j++) {
        log_growth += (rate - volatility * volatility / 2) * step + volatility * sqrt(step) * z[j];
        sum += exp(log_growth);
    }
    return exp(-rate) * fmax(spot * sum * step - strike, (real)0);
}";

fn report(name: &str, result: Estimate) {
    println!(
        "{name}: {:.4} with a standard error of {:.4}",
        result.estimate, result.standard_error
    );
}

fn main() -> Result<()> {
    let times: Vec<f64> = (1..=FIXINGS).map(|fixing| fixing as f64 / FIXINGS as f64).collect();
    let brownian = Brownian::new(&times, 1, Construction::Bridge)?;
    let log_growths = |normals: &[f64]| {
        let mut path = [0.0; FIXINGS];
        brownian.build(normals, &mut path).expect("a normal for each fixing");
        let drift = RATE - VOLATILITY * VOLATILITY / 2.0;
        path.into_iter().zip(&times).map(move |(w, t)| drift * t + VOLATILITY * w)
    };
    let payoff = |growth: f64| (-RATE).exp() * (SPOT * growth - STRIKE).max(0.0);

    let integrator =
        Integrator::new(&Sobol::new(FIXINGS)?).coordinates(Coordinates::Normal).points(1 << 14);
    let count = FIXINGS as f64;
    report(
        "geometric",
        integrator.integrate(|z| payoff((log_growths(z).sum::<f64>() / count).exp()))?,
    );
    report(
        "arithmetic",
        integrator.integrate(|z| payoff(log_growths(z).map(f64::exp).sum::<f64>() / count))?,
    );

    if let Some(gpu) = std::env::args().nth(1) {
        let fused = integrator.device(&gpu.parse()?).points(1 << 22);
        // SAFETY: the source reads only these four parameters.
        report("arithmetic, fused", unsafe {
            fused.integrate_source::<f32>(SOURCE, &[SPOT, STRIKE, RATE, VOLATILITY])?
        });
    }
    Ok(())
}
