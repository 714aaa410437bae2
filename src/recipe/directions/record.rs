//! A Sobol dimension as it is stored, and the recurrence that expands it into direction vectors.
//! build.rs runs this file too, so it uses nothing else of the crate.

/// The most dimensions that a table may define.
pub const MAX_DIMENSIONS: usize = 100_000;

/// Little-endian `u32`s: the degree, the polynomial's inner coefficients and the 32 vectors of
/// Sobol32.
pub type Record = [u8; 4 * 34];

/// A primitive polynomial over GF(2).
#[derive(Clone, Copy)]
pub struct Polynomial {
    pub degree: usize,
    /// Those between the leading and the constant term, which are always 1.
    pub coefficients: u32,
}

impl Polynomial {
    pub fn of(record: &Record) -> Self {
        Self { degree: word(record, 0) as usize, coefficients: word(record, 1) }
    }
}

fn word(record: &Record, index: usize) -> u32 {
    u32::from_le_bytes(record.as_chunks().0[index])
}

/// The first dimension, van der Corput's sequence, which tables leave out.
pub fn first() -> Record {
    pack(Polynomial { degree: 0, coefficients: 0 }, [0; 32])
}

/// Checks a dimension's initial values, `m_1 .. m_s`, and makes its record.
pub fn new(polynomial: Polynomial, initial: &[u128]) -> Result<Record, String> {
    let (degree, count) = (polynomial.degree, initial.len());
    if count != degree {
        return Err(format!("degree {degree} needs {degree} values of m, but there are {count}"));
    }
    let mut vectors = [0; 32];
    for (&m, i) in initial.iter().zip(1..) {
        if m % 2 == 0 {
            return Err(format!("m_{i} is {m}, but must be odd"));
        }
        if m >> i != 0 {
            return Err(format!("m_{i} is {m}, but must be below 2^{i}"));
        }
        vectors[i - 1] = (m as u64) << (64 - i);
    }
    Ok(pack(polynomial, vectors))
}

/// `vectors` starts with the polynomial's initial ones.
fn pack(polynomial: Polynomial, mut vectors: [u64; 32]) -> Record {
    extend(&mut vectors, polynomial.degree, polynomial);
    let high_halves = vectors.map(|vector| (vector >> 32) as u32);
    let words = [polynomial.degree as u32, polynomial.coefficients].into_iter().chain(high_halves);
    let mut record = [0; size_of::<Record>()];
    for (bytes, word) in record.as_chunks_mut().0.iter_mut().zip(words) {
        *bytes = word.to_le_bytes();
    }
    record
}

/// Fills 32 or 64 `vectors`, aligned to the top of a `u64`, from a record.
pub fn expand(record: &Record, vectors: &mut [u64]) {
    for (k, vector) in vectors[..32].iter_mut().enumerate() {
        *vector = u64::from(word(record, 2 + k)) << 32;
    }
    extend(vectors, 32, Polynomial::of(record));
}

/// Sobol's recurrence, for the vectors from `known` on. Degree 0 is van der Corput's sequence.
fn extend(vectors: &mut [u64], known: usize, Polynomial { degree, coefficients }: Polynomial) {
    for k in known..vectors.len() {
        if degree == 0 {
            vectors[k] = 1 << (63 - k);
            continue;
        }
        let oldest = vectors[k - degree];
        let mut vector = oldest ^ (oldest >> degree);
        for (bit, earlier) in vectors[k + 1 - degree..k].iter().enumerate() {
            vector ^= earlier * u64::from(coefficients >> bit & 1);
        }
        vectors[k] = vector;
    }
}
