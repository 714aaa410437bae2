//! Prices an Asian call with an error bar: from principal components, on the CPU and, given a
//! GPU's name, fused on that too.
//!
//!     cargo run --release --example asian [gpu]

use quasirand::{Brownian, Construction, Estimate, Integrator, Result, Sobol};

const SPOT: f64 = 100.0;
const STRIKE: f64 = 100.0;
const RATE: f64 = 0.05;
const VOLATILITY: f64 = 0.2;
const FIXINGS: usize = 64;

/// The arithmetic payoff.
const SOURCE: &str = "
__device__ double integrand(const Point& w, const double* parameters) {
    const real spot = parameters[0], strike = parameters[1], rate = parameters[2], volatility = parameters[3];
    const real step = (real)1 / Point::steps;
    real sum = 0;
    w.for_each_step([&](int j, real level) {
        sum += exp((rate - volatility * volatility / 2) * step * (j + 1) + volatility * level);
    });
    return exp(-rate) * fmax(spot * sum * step - strike, (real)0);
}";

fn report(name: &str, result: Estimate) {
    println!(
        "{name}: {:.4} with a standard error of {:.1e}",
        result.estimate, result.standard_error
    );
}

fn main() -> Result<()> {
    let times: Vec<f64> = (1..=FIXINGS).map(|fixing| fixing as f64 / FIXINGS as f64).collect();
    let brownian = Brownian::new(&times, 1, Construction::Pca)?;
    let integrator = Integrator::new(&Sobol::new(FIXINGS)?).draw(&brownian);

    let drift = RATE - VOLATILITY * VOLATILITY / 2.0;
    let payoff = |growth: f64| (-RATE).exp() * (SPOT * growth - STRIKE).max(0.0);
    let result = integrator.integrate_many(2, |path, payoffs| {
        let log_growths = path.iter().zip(&times).map(|(w, t)| drift * t + VOLATILITY * w);
        payoffs[0] = payoff((log_growths.clone().sum::<f64>() / FIXINGS as f64).exp());
        payoffs[1] = payoff(log_growths.map(f64::exp).sum::<f64>() / FIXINGS as f64);
    })?;
    report("geometric", result.outputs[0]);
    report("arithmetic", result.outputs[1]);

    if let Some(gpu) = std::env::args().nth(1) {
        let fused = integrator.device(&gpu.parse()?).points(1 << 22);
        // SAFETY: the source reads only these four parameters.
        report("arithmetic, fused", unsafe {
            fused.integrate_source::<f32>(SOURCE, &[SPOT, STRIKE, RATE, VOLATILITY])?
        });
    }
    Ok(())
}
