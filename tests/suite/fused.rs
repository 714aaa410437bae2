//! Fused integrals of many outputs and of every kind of coordinates, against the host's.

use approx::assert_relative_eq;
use quasirand::{
    Brownian, Construction, Device, Distribution, Draw, Error, ErrorKind, Estimates, Integrator,
    Marginals, Method, MultivariateNormal, Real, Sobol, Width,
};

use super::Backend;

fn fused<T: Real>(
    integrator: &Integrator,
    device: &Device,
    outputs: usize,
    body: &str,
) -> Result<Estimates, Error> {
    // A user may have names and macros that the library has too.
    let source = format!(
        "#define K {outputs}\n#define k output\nstruct Parameters {{}};\ntypedef int Word, Normal, List, Value;
        __device__ void integrand(const Point& x, const double*, double* values) {{ {body} }}"
    );
    // SAFETY: these tests' integrands write only their outputs.
    unsafe { integrator.clone().device(device).integrate_source_many::<T>(outputs, &source, &[]) }
}

/// Each coordinate and output has its own offset, so one that is wrong or misplaced shows.
fn check<T: Real>(
    device: &Device,
    draw: impl Into<Draw>,
    (dimensions, width): (usize, Width),
    method: Method,
    outputs: usize,
) {
    let sobol = Sobol::builder(dimensions).first_dimension(2).width(width).build().unwrap();
    let integrator = Integrator::new(&sobol).draw(draw).method(method).seed(4);
    // The second round starts past 0, and the fixed count ends within a tile.
    let integrator = integrator.replicates(3).confidence(0.5);
    for integrator in
        [integrator.clone().points(777), integrator.points(2048).absolute_tolerance(0.0)]
    {
        let body = "for (int k = 0; k < K; k++) {
            values[k] = 0;
            for (int j = 0; j < Point::dimensions; j++) values[k] += fabs(x[j] + 0.01 * (j + k));
        }";
        let expected = integrator.integrate_batches_many::<T, Error>(outputs, |points, values| {
            for (x, values) in points.chunks(dimensions).zip(values.chunks_mut(outputs)) {
                for (k, value) in values.iter_mut().enumerate() {
                    let terms = (k..).zip(x).map(|(j, &x)| (x.into() + 0.01 * j as f64).abs());
                    *value = terms.sum();
                }
            }
            Ok(())
        });
        let actual = fused::<T>(&integrator, device, outputs, body).unwrap();
        let means = |result: Estimates| result.replicate_means.concat();
        let (actual, expected) = (means(actual), means(expected.unwrap()));
        assert_relative_eq!(actual[..], expected[..], max_relative = 1e-14);
    }
}

pub fn many_outputs_equal_the_hosts(Backend { device, .. }: &Backend) {
    for outputs in [1, 2, 21, 64] {
        check::<f32>(device, Distribution::UniformOpen, (3, Width::Bits32), Method::Mean, outputs);
    }
}

pub fn medians_equal_the_hosts(Backend { device, .. }: &Backend) {
    let normal = Distribution::STANDARD_NORMAL;
    check::<f32>(device, normal, (5, Width::Bits64), Method::Median, 1);
    check::<f64>(device, normal, (5, Width::Bits64), Method::Median, 2);
}

pub fn any_distribution_equals_the_hosts(Backend { device, .. }: &Backend) {
    let log_normal = Distribution::LogNormal { mean: 0.5, stddev: 0.3 };
    check::<f32>(device, log_normal, (4, Width::Bits32), Method::Mean, 2);
    check::<f64>(device, log_normal, (4, Width::Bits32), Method::Mean, 2);
    check::<f64>(device, Distribution::Uniform, (4, Width::Bits64), Method::Mean, 2);
}

/// A form for each device function that a list may hold.
pub const FORMS: [&str; 12] = [
    "uniform",
    "uniform(-3, 2)",
    "uniform-open(1, 2)",
    "normal(1, 2)",
    "log-normal(0, 0.5)",
    "gamma(2.5, 1)",
    "beta(0.05, 3)",
    "integers(-4, 3)",
    "poisson(7)",
    "binomial(20, 0.3)",
    "categorical(1, 0, 2, 5)",
    "constant(0.1)",
];

pub fn marginals_equal_the_hosts(Backend { device, .. }: &Backend) {
    let [interval, pieces, links, integers, steps, categories] =
        [1, 5, 6, 7, 8, 10].map(|form| FORMS[form].parse::<Marginals>().unwrap());
    for marginals in [&interval, &links, &integers, &steps] {
        check::<f32>(device, marginals, (3, Width::Bits32), Method::Mean, 1);
    }
    for marginals in [&pieces, &categories] {
        check::<f64>(device, marginals, (3, Width::Bits64), Method::Median, 1);
    }
}

pub fn lists_equal_the_hosts(Backend { device, .. }: &Backend) {
    let logistic = Marginals::from_quantile(|u| (u / (1.0 - u)).ln()).unwrap();
    let all =
        Marginals::list(FORMS.map(|form| form.parse().unwrap()).into_iter().chain([logistic]))
            .unwrap();
    check::<f32>(device, &all, (13, Width::Bits32), Method::Median, 2);
    check::<f64>(device, &all, (13, Width::Bits32), Method::Mean, 1);
    check::<f64>(device, &all, (13, Width::Bits64), Method::Mean, 3);
    // The first has no table, and the second's two fit in shared memory.
    for text in ["[uniform(0, 2), uniform(5, 6)]", "[poisson(3), categorical(3, 1, 1)]"] {
        let pair: Marginals = text.parse().unwrap();
        check::<f32>(device, &pair, (2, Width::Bits32), Method::Mean, 1);
    }
}

pub fn paths_equal_the_hosts(Backend { device, .. }: &Backend) {
    let times = |steps: u32| Vec::from_iter((1..=steps).map(|step| f64::from(step).sqrt()));
    let mixed = |steps, factors| {
        Brownian::with_covariance(&times(steps), &covariance(factors), Construction::Pca)
    };
    // The last two are too long for shared memory in f64, and the very last in f32.
    let cases = [
        (Brownian::new(&times(64), 1, Construction::Pca), Method::Mean, 1),
        (Brownian::new(&times(7), 11, Construction::Bridge), Method::Median, 5),
        (mixed(6, 3).map(Brownian::increments), Method::Mean, 2),
        (Brownian::new(&times(70), 2, Construction::Steps), Method::Mean, 1),
        (mixed(30, 9), Method::Median, 3),
    ];
    for (brownian, method, outputs) in cases {
        let brownian = brownian.unwrap();
        check::<f32>(device, &brownian, (brownian.dimensions(), Width::Bits32), method, outputs);
        check::<f64>(device, &brownian, (brownian.dimensions(), Width::Bits64), method, outputs);
    }
}

pub fn correlated_normals_equal_the_hosts(Backend { device, .. }: &Backend) {
    let means = Vec::from_iter((0..10).map(f64::from));
    let normal = MultivariateNormal::new(&means, &covariance(10)).unwrap();
    check::<f64>(device, &normal, (10, Width::Bits32), Method::Mean, 2);
}

pub fn covariance(size: i32) -> Vec<Vec<f64>> {
    (0..size).map(|f| (0..size).map(|g| 0.6f64.powi((f - g).abs())).collect()).collect()
}

pub fn a_non_finite_value_names_its_output(Backend { device, .. }: &Backend) {
    let integrator = Integrator::new(&Sobol::new(2).unwrap()).replicates(2).points(1 << 12);
    let body = "for (int k = 0; k < K; k++) if (k < 5 || x[1] > 0.001) values[k] = 1;";
    let on_gpu = fused::<f64>(&integrator, device, 7, body).unwrap_err();
    let on_host = integrator
        .integrate_many(7, |x, values| values[..if x[1] > 0.001 { 7 } else { 5 }].fill(1.0));
    assert!(on_gpu.kind() == ErrorKind::NonFinite && on_gpu.to_string().starts_with("output 5"));
    assert_eq!(on_gpu, on_host.unwrap_err());
}

pub fn limits_are_named(Backend { device, .. }: &Backend) {
    let plain = Integrator::new(&Sobol::new(65).unwrap());
    let median = plain.clone().method(Method::Median).replicates(1024);
    for (integrator, outputs, cause) in
        [(&plain, 0, "1 to 64 outputs"), (&plain, 65, "1 to 64 outputs"), (&median, 1, "65536")]
    {
        let error = fused::<f32>(integrator, device, outputs, "").unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
