//! The types of values, chosen at run time.

/// Calls a generic function with the type that `dtype` names.
macro_rules! typed {
    ($dtype:expr, $function:ident($($argument:expr),*)) => {{
        use quasirand::Dtype;
        match $dtype {
            Dtype::U8 => $function::<u8>($($argument),*),
            Dtype::U16 => $function::<u16>($($argument),*),
            Dtype::U32 => $function::<u32>($($argument),*),
            Dtype::U64 => $function::<u64>($($argument),*),
            Dtype::I8 => $function::<i8>($($argument),*),
            Dtype::I16 => $function::<i16>($($argument),*),
            Dtype::I32 => $function::<i32>($($argument),*),
            Dtype::I64 => $function::<i64>($($argument),*),
            Dtype::BF16 => $function::<quasirand::bf16>($($argument),*),
            Dtype::F16 => $function::<quasirand::f16>($($argument),*),
            Dtype::F32 => $function::<f32>($($argument),*),
            Dtype::F64 => $function::<f64>($($argument),*),
        }
    }};
}
pub(crate) use typed;

pub trait Value: quasirand::Element {
    /// NumPy's letter for this kind of number.
    const KIND: char;

    /// Appends the shortest text that reads back as this value.
    fn write_text(self, out: &mut Vec<u8>);

    fn to_f64(self) -> f64;

    /// Appends a value that is a whole number, with no point.
    fn write_whole(self, out: &mut Vec<u8>) {
        match Self::KIND {
            'f' => (self.to_f64() as i64).write_text(out),
            _ => self.write_text(out),
        }
    }
}

macro_rules! values {
    ($kind:literal, $buffer:ty: $($type:ty as $printed:ty),*) => {$(
        impl Value for $type {
            const KIND: char = $kind;

            fn write_text(self, out: &mut Vec<u8>) {
                out.extend_from_slice(<$buffer>::new().format(<$printed>::from(self)).as_bytes());
            }

            fn to_f64(self) -> f64 {
                <$printed>::from(self) as f64
            }
        }
    )*};
}
values!('u', itoa::Buffer: u8 as u8, u16 as u16, u32 as u32, u64 as u64);
values!('i', itoa::Buffer: i8 as i8, i16 as i16, i32 as i32, i64 as i64);
values!('f', zmij::Buffer: quasirand::f16 as f32, quasirand::bf16 as f32, f32 as f32, f64 as f64);
