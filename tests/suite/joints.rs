//! Matrix products, copulas and mixed lists on every back end. tests/python checks them against SciPy.

use quasirand::{
    Brownian, Construction, Copula, Device, Distribution, Draw, Generator, Layout, Marginals,
    MultivariateNormal, Real, Scramble, Sobol, Width,
};

use super::{
    Backend, LAYOUTS,
    fused::{FORMS, covariance},
};

const POINTS: usize = 333;

fn fill<T: Real>(device: &Device, sobol: &Sobol, draw: &Draw, layout: Layout) -> Vec<T> {
    let mut out = bytemuck::zeroed_vec(2 * POINTS * sobol.dimensions());
    let generator = Generator::new(sobol, device).unwrap().with_layout(layout);
    generator.with_replicates(2).unwrap().fill_at(77, draw, &mut out).unwrap();
    out
}

fn sequence(dimensions: usize, first: usize, width: Width) -> Sobol {
    let builder = Sobol::builder(dimensions).first_dimension(first).width(width);
    builder.scramble(Scramble::Owen, 5, 0).build().unwrap()
}

/// Against plain loops on the CPU.
fn check<T: Real>(device: &Device, draw: impl Into<Draw>, width: Width) {
    let (draw, portable) = (draw.into(), Device::cpu_at_level("portable", 2).unwrap());
    let sobol = sequence(draw.dimensions().unwrap(), 0, width);
    for layout in LAYOUTS {
        let [actual, expected] =
            [device, &portable].map(|device| fill::<T>(device, &sobol, &draw, layout));
        assert!(
            bytemuck::cast_slice::<T, u8>(&actual) == bytemuck::cast_slice(&expected),
            "{draw:?} {layout:?}"
        );
    }
}

/// Each size has another tile, and the last takes several blocks and chunks.
pub fn large_products(Backend { device, .. }: &Backend) {
    for size in [9, 13, 40, 100, 270] {
        let normal =
            MultivariateNormal::new(&Vec::from_iter((0..size).map(f64::from)), &covariance(size))
                .unwrap();
        check::<f32>(device, &normal, Width::Bits32);
        check::<f64>(device, &normal, if size == 40 { Width::Bits64 } else { Width::Bits32 });
    }
    let times = Vec::from_iter((1..=12).map(f64::from));
    let assets = Brownian::with_covariance(&times, &covariance(50), Construction::Pca).unwrap();
    check::<f32>(device, &assets, Width::Bits32);
    check::<f64>(device, &assets, Width::Bits32);
}

/// A GPU draws a basket's normals some nodes ahead, of which a leaf may find too few left.
pub fn baskets_that_draw_ahead(Backend { device, .. }: &Backend) {
    let riskless = vec![vec![0.0; 17]; 17];
    for (steps, covariance) in [(23, covariance(14)), (5, covariance(29)), (7, riskless)] {
        let times = Vec::from_iter((0..steps).map(f64::from));
        let assets = Brownian::with_covariance(&times, &covariance, Construction::Bridge).unwrap();
        check::<f32>(device, &assets, Width::Bits32);
        check::<f64>(device, &assets, Width::Bits64);
    }
}

pub fn copula(forms: &[&str]) -> Copula {
    let marginals = Marginals::list(forms.iter().map(|form| form.parse::<Marginals>().unwrap()));
    Copula::new(&marginals.unwrap(), &covariance(forms.len() as i32)).unwrap()
}

pub fn copulas(Backend { device, .. }: &Backend) {
    check::<f32>(device, copula(&FORMS), Width::Bits32);
    check::<f64>(device, copula(&FORMS), Width::Bits64);
    check::<f64>(device, copula(&FORMS[5..9]), Width::Bits32);
    check::<f32>(device, copula(&[FORMS[5]; 2]), Width::Bits64);
}

pub fn list_items() -> Vec<Draw> {
    let paths = Brownian::new(&[0.0, 0.5, 1.0, 1.5, 4.0], 2, Construction::Bridge).unwrap();
    let gamma: Marginals = FORMS[5].parse().unwrap();
    vec![
        gamma.into(),
        paths.into(),
        copula(&FORMS[7..10]).into(),
        Distribution::Poisson { lambda: 3.0 }.into(),
    ]
}

pub fn a_list_has_each_draws_own_bits(Backend { device, .. }: &Backend) {
    for items in [list_items(), list_items()[1..3].into()] {
        let list = Draw::list(&items).unwrap();
        check::<f32>(device, &list, Width::Bits32);
        let dimensions = list.dimensions().unwrap();
        let all =
            fill::<f64>(device, &sequence(dimensions, 0, Width::Bits32), &list, Layout::PointMajor);
        let mut first = 0;
        for item in items {
            let count = item.dimensions().unwrap_or(1);
            let own = fill::<f64>(
                &Device::cpu(),
                &sequence(count, first, Width::Bits32),
                &item,
                Layout::PointMajor,
            );
            assert!(
                all.chunks(dimensions).map(|point| &point[first..][..count]).eq(own.chunks(count)),
                "{item:?}"
            );
            first += count;
        }
    }
}
