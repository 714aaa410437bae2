//! What must hold while a GPU's work is still queued.

use quasirand::{Device, Distribution, ErrorKind, Generator, Scramble, Sobol};

use super::Backend;

pub fn on_cpu(sobol: &Sobol, offset: u64, distribution: Distribution, len: usize) -> Vec<u32> {
    let mut out = vec![0; len];
    Generator::new(sobol, &Device::cpu()).unwrap().fill_at(offset, distribution, &mut out).unwrap();
    out
}

/// More lambdas than a generator keeps, and more dropped tables than wait to be freed.
pub fn tables_outlive_their_generators(Backend { device, .. }: &Backend) {
    const LEN: usize = 512;
    let sobol = |k: usize| Sobol::new(2).unwrap().scrambled(Scramble::Shift, k as u64 / 100, 0);
    let poisson =
        |k: usize| Distribution::Poisson { lambda: if k == 150 { 4e9 } else { 1.0 + k as f64 } };
    let buffer = device.alloc::<u32>(400 * LEN).unwrap();
    let mut generator = None;
    for k in 0..400 {
        if k % 100 == 0 {
            generator = Some(Generator::new(&sobol(k), device).unwrap());
        }
        let out = buffer.as_ptr().wrapping_add(k * LEN);
        // SAFETY: each fill has its own part of the buffer, which is read only after a wait.
        unsafe { generator.as_ref().unwrap().fill_pointer_at(0, poisson(k), out, LEN) }.unwrap();
    }
    drop(generator);
    for (k, part) in buffer.to_vec().unwrap().chunks(LEN).enumerate() {
        assert!(part == on_cpu(&sobol(k), 0, poisson(k), LEN), "fill {k}");
    }
}

pub fn threads_share_a_generator(Backend { device, .. }: &Backend) {
    let sobol = Sobol::new(5).unwrap();
    let generator = Generator::new(&sobol, device).unwrap();
    std::thread::scope(|scope| {
        for thread in 0..8 {
            let (sobol, generator) = (&sobol, &generator);
            scope.spawn(move || {
                let poisson = Distribution::Poisson { lambda: 3.0 + thread as f64 };
                let (mut buffer, mut host) = (device.alloc(5000).unwrap(), vec![0u32; 5000]);
                generator.fill_device_at(thread, poisson, &mut buffer).unwrap();
                generator.fill_at(thread, poisson, &mut host).unwrap();
                assert!(
                    host == on_cpu(sobol, thread, poisson, 5000)
                        && host == buffer.to_vec().unwrap()
                );
            });
        }
    });
}

pub fn bad_buffers_are_refused(Backend { device, .. }: &Backend) {
    for len in [1 << 44, usize::MAX] {
        assert_eq!(device.alloc::<f64>(len).unwrap_err().kind(), ErrorKind::OutOfMemory);
    }
    let (sobol, mut buffer) = (Sobol::new(2).unwrap(), device.alloc::<u32>(6).unwrap());
    let mut generator = Generator::new(&sobol, device).unwrap();
    for (out, len) in
        [(std::ptr::null_mut(), 2), (buffer.as_ptr().wrapping_byte_add(2), 2), (buffer.as_ptr(), 3)]
    {
        // SAFETY: each is refused before anything is written.
        let refused = unsafe { generator.fill_pointer(Distribution::Raw, out, len) };
        assert_eq!(
            (refused.unwrap_err().kind(), generator.position()),
            (ErrorKind::InvalidInput, 0)
        );
    }
    let refused =
        Generator::new(&sobol, &Device::cpu()).unwrap().fill_device(Distribution::Raw, &mut buffer);
    assert!(refused.unwrap_err().to_string().contains("needs a GPU"));
    generator.fill_device(Distribution::Raw, &mut device.alloc::<u32>(0).unwrap()).unwrap();
}
