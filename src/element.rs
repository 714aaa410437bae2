//! The types that can be generated.

use std::{fmt, ops::RangeInclusive};

use half::{bf16, f16};

/// A type that can be generated: an integer of 8 to 64 bits, signed or not, [`f16`](struct@f16),
/// [`bf16`], `f32` or `f64`.
pub trait Element: sealed::Element {}

/// `f32` or `f64`: the types of Brownian paths and of an integrand's coordinates.
pub trait Real: Element + sealed::Real {}

/// An [`Element`], chosen at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[doc(hidden)]
pub enum Dtype {
    U8,
    U16,
    U32,
    U64,
    I8,
    I16,
    I32,
    I64,
    F16,
    BF16,
    F32,
    F64,
}

impl Dtype {
    pub const fn of<T: Element>() -> Self {
        T::DTYPE
    }

    pub const fn size(self) -> usize {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 | Self::F16 | Self::BF16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }

    /// The bits of a float's significand, the hidden one included.
    pub const fn precision(self) -> Option<u32> {
        match self {
            Self::F16 => Some(f16::MANTISSA_DIGITS),
            Self::BF16 => Some(bf16::MANTISSA_DIGITS),
            Self::F32 => Some(f32::MANTISSA_DIGITS),
            Self::F64 => Some(f64::MANTISSA_DIGITS),
            _ => None,
        }
    }

    /// The run of whole numbers that the type holds with no gap, as far as an i64 reaches.
    pub const fn whole_numbers(self) -> RangeInclusive<i64> {
        let spare_bits = 64 - 8 * self.size() as u32;
        match (self, self.precision()) {
            (_, Some(precision)) => -(1 << precision)..=1 << precision,
            (Self::U64, _) => 0..=i64::MAX,
            (Self::U8 | Self::U16 | Self::U32, _) => 0..=(u64::MAX >> spare_bits) as i64,
            _ => i64::MIN >> spare_bits..=i64::MAX >> spare_bits,
        }
    }
}

impl fmt::Display for Dtype {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

pub mod sealed {
    use std::ops::{Add, Div, Mul, Sub};

    pub trait Element: bytemuck::Pod + Send + Sync {
        const DTYPE: super::Dtype;
    }

    pub trait Real:
        Copy
        + Into<f64>
        + PartialOrd
        + Add<Output = Self>
        + Sub<Output = Self>
        + Mul<Output = Self>
        + Div<Output = Self>
    {
        const EPSILON: f64;
        fn rounded(value: f64) -> Self;
        fn fused(self, factor: Self, addend: Self) -> Self;
        fn abs(self) -> Self;
    }
}

macro_rules! elements {
    ($($type:ty => $dtype:ident),*) => {$(
        impl Element for $type {}
        impl sealed::Element for $type {
            const DTYPE: Dtype = Dtype::$dtype;
        }
    )*};
}
elements!(u8 => U8, u16 => U16, u32 => U32, u64 => U64);
elements!(i8 => I8, i16 => I16, i32 => I32, i64 => I64);
elements!(f16 => F16, bf16 => BF16, f32 => F32, f64 => F64);

macro_rules! reals {
    ($($type:ty),*) => {$(
        impl Real for $type {}
        impl sealed::Real for $type {
            const EPSILON: f64 = <$type>::EPSILON as f64;

            #[inline(always)]
            fn rounded(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn fused(self, factor: Self, addend: Self) -> Self {
                self.mul_add(factor, addend)
            }

            #[inline(always)]
            fn abs(self) -> Self {
                self.abs()
            }
        }
    )*};
}
reals!(f32, f64);
