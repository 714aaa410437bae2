//! One fill, run on a device and compared with the reference.

use quasirand::{
    Device, DirectionNumbers, Distribution, Element, Generator, Layout, Scramble, Sobol, Width, f16,
};

use super::reference::{self, Dimension};

const SEED: u64 = 7;
const REPLICATE: u64 = 2;
const GUARD_BYTES: usize = 256;

#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub distribution: Distribution,
    pub size: usize,
    pub width: Width,
    pub scramble: Scramble,
    pub layout: Layout,
    pub first_dimension: usize,
    pub dimensions: usize,
    pub offset: u64,
    pub points: usize,
    /// How many values past a 128-byte boundary the output starts.
    pub misalignment: usize,
}

/// Calls a generic method with the case's type.
macro_rules! typed {
    ($case:ident.$method:ident($($argument:expr),*)) => {
        match (matches!($case.distribution, Distribution::Raw | Distribution::Poisson { .. }), $case.size) {
            (true, 1) => $case.$method::<u8>($($argument),*),
            (true, 2) => $case.$method::<u16>($($argument),*),
            (true, 4) => $case.$method::<u32>($($argument),*),
            (true, _) => $case.$method::<u64>($($argument),*),
            (false, 2) => $case.$method::<f16>($($argument),*),
            (false, 4) => $case.$method::<f32>($($argument),*),
            (false, _) => $case.$method::<f64>($($argument),*),
        }
    };
}

impl Case {
    pub fn shaped(self, dimensions: usize, points: usize) -> Self {
        Self { dimensions, points, ..self }
    }

    fn bytes(&self) -> usize {
        self.dimensions * self.points * self.size
    }

    pub fn generator(&self, device: &Device, table: &DirectionNumbers) -> Generator {
        let sobol = Sobol::builder(self.dimensions)
            .direction_numbers(table)
            .first_dimension(self.first_dimension)
            .width(self.width)
            .scramble(self.scramble, SEED, REPLICATE);
        Generator::new(&sobol.build().unwrap(), device).unwrap().with_layout(self.layout)
    }

    pub fn reference(&self, rows: &[Vec<u64>]) -> Vec<u8> {
        let map = reference::map(self.distribution, self.size, self.width.bits());
        let mut bytes = vec![0; self.bytes()];
        for j in 0..self.dimensions {
            let dimension =
                Dimension::new(rows, self.first_dimension + j, self.scramble, SEED, REPLICATE);
            for i in 0..self.points {
                let at = if self.layout == Layout::PointMajor {
                    i * self.dimensions + j
                } else {
                    j * self.points + i
                };
                let value = map(dimension.word(self.offset + i as u64)).to_le_bytes();
                bytes[at * self.size..][..self.size].copy_from_slice(&value[..self.size]);
            }
        }
        bytes
    }

    /// Fills the device's own memory, between guards that must not change.
    pub fn run(&self, device: &Device, table: &DirectionNumbers) -> Vec<u8> {
        typed!(self.run_as(device, &self.generator(device, table)))
    }

    fn run_as<T: Element>(&self, device: &Device, generator: &Generator) -> Vec<u8> {
        let (bytes, room) = (self.bytes(), self.bytes() + 3 * GUARD_BYTES);
        let start = |address: usize| GUARD_BYTES - address % 128 + self.misalignment * self.size;
        let (start, before, after) = if device.is_gpu() {
            let mut buffer = device.alloc::<u8>(room).unwrap();
            let noise = Sobol::new(1).unwrap().scrambled(Scramble::Shift, 99, 0);
            Generator::new(&noise, device)
                .unwrap()
                .fill_device(Distribution::Raw, &mut buffer)
                .unwrap();
            let (start, before) = (start(buffer.as_ptr().addr()), buffer.to_vec().unwrap());
            let out = buffer.as_ptr().wrapping_add(start).cast::<T>();
            // SAFETY: the buffer has room for the values, and is read only after a wait.
            unsafe {
                generator.fill_pointer_at(self.offset, self.distribution, out, bytes / self.size)
            }
            .unwrap();
            (start, before, buffer.to_vec().unwrap())
        } else {
            let mut buffer = vec![0xa5; room];
            let start = start(buffer.as_ptr().addr());
            let out: &mut [T] = bytemuck::cast_slice_mut(&mut buffer[start..][..bytes]);
            generator.fill_at(self.offset, self.distribution, out).unwrap();
            (start, vec![0xa5; room], buffer)
        };
        assert!(before[..start] == after[..start], "wrote before the buffer: {self:?}");
        assert!(
            before[start + bytes..] == after[start + bytes..],
            "wrote past the buffer: {self:?}"
        );
        after[start..][..bytes].to_vec()
    }

    /// Fills host memory from the generator's position.
    pub fn fill_host(&self, generator: &mut Generator) -> Vec<u8> {
        typed!(self.fill_host_as(generator))
    }

    fn fill_host_as<T: Element>(&self, generator: &mut Generator) -> Vec<u8> {
        let mut out: Vec<T> = bytemuck::zeroed_vec(self.dimensions * self.points);
        generator.fill(self.distribution, &mut out).unwrap();
        bytemuck::cast_slice(&out).to_vec()
    }

    pub fn assert_same(&self, actual: &[u8], expected: &[u8]) {
        if actual != expected {
            let pairs = actual.chunks(self.size).zip(expected.chunks(self.size));
            let wrong = pairs.enumerate().find(|(_, (actual, expected))| actual != expected);
            panic!("{self:?}: first wrong value (index, (actual, expected)): {wrong:x?}");
        }
    }

    pub fn check(&self, device: &Device) {
        let actual = self.run(device, &DirectionNumbers::default());
        self.assert_same(&actual, &self.reference(&reference::JOE_KUO_ROWS));
    }
}
