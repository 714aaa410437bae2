//! Integrals of many outputs, of any draw, and with progress. Run with --nocapture for figures.

use std::{
    ops::ControlFlow,
    sync::{Arc, Mutex},
};

use approx::assert_relative_eq;
use quasirand::{
    Brownian, Construction, Device, Error, ErrorKind, Generator, Integrator, Scramble, Sobol, Stop,
};

fn integrator(dimensions: usize) -> Integrator {
    let one_thread = Device::cpu_with_threads(1.try_into().unwrap());
    Integrator::new(&Sobol::new(dimensions).unwrap()).device(&one_thread)
}

/// Their integrals are 1, 1/4 and sin(1)^2.
fn three(x: &[f64], values: &mut [f64]) {
    let product = x[0] * x[1];
    values.copy_from_slice(&[product * (x[0] + x[1]).exp(), product, x[0].cos() * x[1].cos()]);
}

#[test]
fn each_outputs_interval_covers_95_percent_of_the_time() {
    let truths = [1.0, 0.25, 1f64.sin().powi(2)];
    let mut covered = [0; 3];
    for seed in 0..1000 {
        let result = integrator(2).seed(seed).points(1024).integrate_many(3, three).unwrap();
        for ((output, truth), covered) in result.outputs.iter().zip(truths).zip(&mut covered) {
            *covered += u32::from((output.interval.0..=output.interval.1).contains(&truth));
        }
    }
    println!("three outputs: {covered:?} of 1000");
    // Its lean makes an interval a little wider than Student's.
    assert!(covered.iter().all(|covered| (930..=980).contains(covered)));
}

#[test]
fn an_output_has_the_bits_that_it_would_have_alone() {
    let integrator = integrator(2).replicates(3).points(20_001);
    let together = integrator.integrate_many(3, three).unwrap();
    for (k, output) in together.outputs.iter().enumerate() {
        let alone = integrator.integrate(|x| {
            let mut values = [0.0; 3];
            three(x, &mut values);
            values[k]
        });
        assert_eq!(*output, alone.unwrap());
    }
    let in_batches = integrator.integrate_batches_many::<f64, Error>(3, |points, values| {
        points.chunks(2).zip(values.chunks_mut(3)).for_each(|(x, values)| three(x, values));
        Ok(())
    });
    for (actual, expected) in in_batches.unwrap().outputs.iter().zip(&together.outputs) {
        assert_relative_eq!(actual.estimate, expected.estimate, max_relative = 1e-15);
    }
}

#[test]
fn the_coordinates_and_means_are_those_of_each_replicates_draw() {
    let brownian = Brownian::new(&[0.5, 0.75, 2.0], 2, Construction::Bridge).unwrap();
    let paths = integrator(6).draw(&brownian).seed(7).replicates(3).points(300);
    let result = paths.integrate_many(6, |path, values| values.copy_from_slice(path)).unwrap();
    assert_eq!(result.replicate_means.len(), 3);
    for (replicate, means) in (0..).zip(&result.replicate_means) {
        let sobol = Sobol::new(6).unwrap().scrambled(Scramble::Owen, 7, replicate);
        let mut drawn = vec![0f64; 300 * 6];
        Generator::new(&sobol, &Device::cpu()).unwrap().fill(&brownian, &mut drawn).unwrap();
        for (k, &mean) in means.iter().enumerate() {
            let sum: f64 = drawn[k..].iter().step_by(6).sum();
            assert_relative_eq!(mean, sum / 300.0, epsilon = 1e-14);
        }
    }
    let error = integrator(5).draw(&brownian).integrate(|_| 0.0).unwrap_err();
    assert!(error.to_string().contains("need 6 dimensions, not 5"), "{error}");
}

#[test]
fn a_tolerance_holds_for_every_output() {
    let integrator = integrator(2).absolute_tolerance(1e-6);
    let result = integrator.integrate_many(3, three).unwrap();
    for output in &result.outputs {
        assert!(output.stop == Stop::Tolerance && output.interval.1 - output.estimate <= 1e-6);
    }
    assert!(integrator.integrate(|x| x[0] * x[1]).unwrap().points < result.outputs[1].points);
}

#[test]
fn errors_name_their_output() {
    let message = |outputs, integrand: fn(&[f64], &mut [f64])| {
        integrator(1).integrate_many(outputs, integrand).unwrap_err().to_string()
    };
    let unwritten = message(3, |_, values| values[..2].fill(0.0));
    assert!(unwritten.starts_with("output 2 of the integrand is not finite at point 0 of"));
    let overflow = message(2, |_, values| values.copy_from_slice(&[0.0, f64::MAX]));
    assert!(overflow.contains("output 1 of the integrand overflows"), "{overflow}");
    for outputs in [0, 1025, usize::MAX] {
        assert!(message(outputs, |_, _| {}).contains("1 to 1024 outputs"));
    }
}

#[test]
fn progress_rises_to_the_count_and_can_stop_the_run() {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let stopping_at = |limit: u64| {
        let seen = seen.clone();
        seen.lock().unwrap().clear();
        let doubling = integrator(1).device(&Device::cpu()).absolute_tolerance(0.0).points(4096);
        doubling.on_progress(move |progress| {
            seen.lock().unwrap().push((progress.done, progress.planned));
            if progress.done < limit { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })
    };
    type Run = fn(Integrator) -> quasirand::Result<quasirand::Estimate>;
    let in_batches: Run = |integrator| {
        integrator.integrate_batches(|points: &[f64], values| {
            values.copy_from_slice(points);
            Ok(())
        })
    };
    for run in [|integrator: Integrator| integrator.integrate(|x| x[0]), in_batches] {
        assert_eq!(run(stopping_at(u64::MAX)).unwrap().points, 4096);
        assert!(seen.lock().unwrap().is_sorted());
        assert_eq!(seen.lock().unwrap().last(), Some(&(16 * 4096, 16 * 4096)));
        assert_eq!(run(stopping_at(2048)).unwrap_err().kind(), ErrorKind::Interrupted);
        assert!(matches!(seen.lock().unwrap().last(), Some(&(2048..=16384, 16384))));
    }
}
