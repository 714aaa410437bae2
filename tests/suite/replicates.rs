//! Replicates in one call have the bits of separate draws.

use quasirand::{
    Brownian, Construction, Device, DirectionNumbers, Distribution, Draw, Element, Generator,
    Marginals, Scramble, Sobol, SobolBuilder, Width,
};

use super::{Backend, LAYOUTS, WIDTHS};

const SCRAMBLES: [Scramble; 3] = [Scramble::Shift, Scramble::Lms, Scramble::Owen];

/// One call: its replicates, its first point, and the points of each replicate.
type Call = (usize, u64, usize);

fn check<T: Element + PartialEq>(device: &Device, sobol: &Sobol, draw: Draw, calls: &[Call]) {
    for (layout, &call) in
        LAYOUTS.into_iter().flat_map(|layout| calls.iter().map(move |call| (layout, call)))
    {
        let (count, offset, points) = call;
        let len = points * sobol.dimensions();
        let [mut expected, mut actual] = [(); 2].map(|()| bytemuck::zeroed_vec::<T>(count * len));
        for (out, k) in expected.chunks_mut(len).zip(0..) {
            let alone =
                Generator::new(&sobol.with_replicate(sobol.replicate() + k), &Device::cpu());
            alone.unwrap().with_layout(layout).fill_at(offset, &draw, out).unwrap();
        }
        let generator = Generator::new(sobol, device).unwrap().with_layout(layout);
        let generator = generator.with_replicates(count).unwrap();
        generator.fill_at(offset, &draw, &mut actual).unwrap();
        assert!(actual == expected, "{sobol:?} {draw:?} {layout:?} {call:?}");
        if device.is_gpu() {
            let mut buffer = device.alloc::<T>(count * len).unwrap();
            generator.fill_device_at(offset, &draw, &mut buffer).unwrap();
            assert!(
                buffer.to_vec().unwrap() == expected,
                "{sobol:?} {layout:?} {call:?} on the GPU"
            );
        }
    }
}

fn build(builder: SobolBuilder, scramble: Scramble) -> Sobol {
    builder.scramble(scramble, 0xfeed_5eed_0123_4567, 5).build().unwrap()
}

pub fn every_scramble_and_shape(backend: &Backend) {
    let calls = [(1, 0, 5), (3, 0, 1), (7, 3, 101), (40, 0, 256), (2, (1 << 32) - 3000, 3000)];
    for (scramble, dimensions) in SCRAMBLES.into_iter().flat_map(|s| [(s, 1), (s, 5), (s, 16)]) {
        let builder = Sobol::builder(dimensions).first_dimension(40);
        let [narrow, wide] = WIDTHS.map(|width| build(builder.clone().width(width), scramble));
        check::<u32>(&backend.device, &narrow, Distribution::Raw.into(), &calls);
        check::<u32>(&backend.device, &wide, Distribution::Raw.into(), &[(3, 1 << 50, 9)]);
        check::<u64>(&backend.device, &wide, Distribution::Raw.into(), &[(3, u64::MAX - 99, 100)]);
    }
}

pub fn every_kind_of_draw(backend: &Backend) {
    let (device, calls) = (&backend.device, &[(5, 7, 70)]);
    let list: Marginals = "[gamma(2, 1), poisson(3), normal(1, 2), uniform]".parse().unwrap();
    let owen = build(Sobol::builder(4), Scramble::Owen);
    check::<u8>(device, &owen, Distribution::Raw.into(), calls);
    check::<f64>(device, &owen, Distribution::STANDARD_NORMAL.into(), calls);
    check::<f32>(device, &owen, (&list).into(), calls);
    for (scramble, steps, factors) in
        [(Scramble::Owen, 13, 2), (Scramble::Lms, 8, 1), (Scramble::Shift, 130, 9)]
    {
        let times = Vec::from_iter((1..=steps).map(f64::from));
        let paths = Brownian::new(&times, factors, Construction::Bridge).unwrap();
        let sobol = build(Sobol::builder(paths.dimensions()), scramble);
        check::<f32>(device, &sobol, (&paths).into(), calls);
    }
}

/// A net's vectors may have digits anywhere, which `lms` must all multiply.
pub fn of_a_digital_net(backend: &Backend) {
    let net =
        "# dnet\n2\n2\n4\n32\n2863311531 1431655765 4042322161 7\n4294967295 3 2147483649 65537\n";
    let table = net.parse::<DirectionNumbers>().unwrap();
    let builder = Sobol::builder(2).direction_numbers(&table).width(Width::Bits64);
    check::<u64>(
        &backend.device,
        &build(builder, Scramble::Lms),
        Distribution::Raw.into(),
        &[(3, 0, 16)],
    );
}

/// Enough for every thread and the longest tiles, as many small replicates and as a few large ones.
pub fn large_fills(backend: &Backend) {
    let (sobol, points) = (build(Sobol::builder(6), Scramble::Owen), backend.large / 4 / 6);
    let calls = [(points / 50, 0, 50), (2, 1, points / 2)];
    check::<u32>(&backend.device, &sobol, Distribution::Raw.into(), &calls);
}

pub fn bad_counts_are_refused(backend: &Backend) {
    let generator = |scramble, replicate| {
        let sobol = Sobol::new(4).unwrap().scrambled(scramble, 1, replicate);
        Generator::new(&sobol, &backend.device).unwrap()
    };
    for (scramble, replicate, count, cause) in [
        (Scramble::None, 0, 1, "need a scramble"),
        (Scramble::Owen, 0, 0, "at least 1"),
        (Scramble::Owen, 0, (1 << 28) + 1, "at most 2^30"),
        (Scramble::Owen, u64::MAX - 1, 3, "pass the last"),
    ] {
        let error = generator(scramble, replicate).with_replicates(count).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
    let mut last_two = generator(Scramble::Owen, u64::MAX - 1).with_replicates(2).unwrap();
    let error = last_two.fill(Distribution::Raw, &mut [0u32; 12]).unwrap_err();
    assert!(error.to_string().contains("2 replicates of whole points"), "{error}");
    last_two.fill(Distribution::Raw, &mut [0u32; 24]).unwrap();
    assert_eq!(last_two.position(), 3);
}
