//! The part of an integral that lies where f32 coordinates no longer move.
//!
//! A tilt sends uniforms closer to 1 than an f32 can be, so that many points have the last one. The replicates
//! then agree closely on the integral of a function that is flat there, which `1 / sqrt(1 - x)` is not.

use super::{integral::Integral, look::Look};
use crate::{
    device::Device,
    element::Dtype,
    error::Result,
    runtime::api::Stream,
    sink::{batch::Batch, request::Layout},
    target::Target,
};

/// Only a normal this far out can be lost to rounding.
const FAR: f32 = 4.5;
/// Few points are stuck, and the function goes on rising where they stand still.
const MARGIN: f64 = 3.0;
/// With more dimensions, one replicate's coordinates would take too much memory.
const MOST_DIMENSIONS: usize = 1 << 16;

/// For each output, a bound on what a tilted look's stuck points hide of it.
pub fn unresolved(integral: &Integral, look: &Look, centres: &[f64]) -> Result<Vec<f64>> {
    let (dimensions, tilted) =
        (integral.first.dimensions(), look.tilt().map_or(0, |tilt| tilt.dimensions()));
    if integral.dtype != Dtype::F32
        || integral.draw().is_normal(tilted)
        || dimensions > MOST_DIMENSIONS
    {
        return Ok(vec![0.0; centres.len()]);
    }
    let (rows, normals) = (look.batch.rows(), look.normals(integral, tilted));
    // For each dimension, the far rows' coordinates.
    let (mut far, mut points) =
        (vec![Vec::new(); tilted], vec![0f32; look.batch.length() * dimensions]);
    for (place, number) in look.batch.replicates.clone().enumerate() {
        let own = Batch { replicates: number..number + 1, ..look.batch.clone() };
        integral.fill(
            &own,
            &Device::cpu(),
            Layout::PointMajor,
            Stream::DEFAULT,
            Target::host(&mut points),
        )?;
        for (point, row) in points.chunks(dimensions).zip(place * own.length()..) {
            for j in (0..tilted)
                .filter(|&j| normals[j * rows + row].abs() > FAR && !integral.draw().is_discrete(j))
            {
                far[j].push((point[j], row));
            }
        }
    }
    let mut is_stuck = vec![false; rows];
    for far in &mut far {
        far.sort_by(|a, b| a.0.total_cmp(&b.0));
        let runs = || far.chunk_by(|a, b| a.0 == b.0);
        for run in
            [runs().next(), runs().next_back()].into_iter().flatten().filter(|run| run.len() > 1)
        {
            run.iter().for_each(|&(_, row)| is_stuck[row] = true);
        }
    }
    let of = |(output, &centre): (usize, &f64)| {
        let stuck = look.deviations(output, centre).zip(&is_stuck).filter(|own| *own.1);
        stuck.map(|((weight, deviation), _)| MARGIN * weight * deviation.abs() / rows as f64).sum()
    };
    Ok(centres.iter().enumerate().map(of).collect())
}
