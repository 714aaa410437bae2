//! Macros that define the exported functions. Their user has an `ABI` static.

/// Defines functions that return a status. A body is an `Outcome`, and may use unsafe calls that
/// rest on the header's contract.
#[macro_export]
macro_rules! functions {
    (versioned $(fn $name:ident $arguments:tt $body:block)*) => {
        $crate::functions! { $(fn $name $arguments $body)* }
        $($crate::versioned!($name);)*
    };
    ($(fn $name:ident($($argument:ident: $type:ty),*) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        #[allow(non_snake_case, unused_unsafe)]
        unsafe extern "C" fn $name($($argument: $type),*) -> i32 {
            // SAFETY: the C caller keeps the header's contract for every handle and pointer.
            $crate::guard(&ABI, stringify!($name), || unsafe { $body })
        }
    )*};
}

/// As [`functions`], for those that take a generator first and are forwarded with it.
#[macro_export]
macro_rules! methods {
    (versioned $(fn $name:ident $arguments:tt $body:block)*) => {
        $crate::methods! { $(fn $name $arguments $body)* }
        $($crate::versioned!($name);)*
    };
    ($(fn $name:ident($generator:ident $(, $argument:ident: $type:ty)*) $body:block)*) => {
        $crate::functions! {$(
            fn $name(handle: *mut $crate::Handle $(, $argument: $type)*) {
                type Theirs = unsafe extern "C" fn(*mut std::ffi::c_void $(, $type)*) -> i32;
                let theirs = |function: Theirs, handle| function(handle $(, $argument)*);
                $crate::dispatch(handle, stringify!($name), theirs, |$generator| $body)
            }
        )*}
    };
}

/// Gives a function of this module the vendor's symbol version, as its default.
#[macro_export]
macro_rules! versioned {
    ($name:ident) => {
        #[cfg(versioned)]
        std::arch::global_asm!(concat!(
            ".symver ",
            stringify!($name),
            ", ",
            stringify!($name),
            "@@",
            env!("SYMBOL_VERSION")
        ));
    };
}

/// Defines the functions of quasirand.h. They have no version, as both libraries export them.
#[macro_export]
macro_rules! extensions {
    () => {
        $crate::methods! {
            fn quasirand_set_scramble(g, kind: i32, seed: u64, replicate: u64) {
                g.set_scramble(kind, seed, replicate)
            }
            fn quasirand_generate(g, out: *mut std::ffi::c_void, len: usize, dtype: i32, text: *const std::ffi::c_char) {
                g.sample(out, len, dtype, text)
            }
            fn quasirand_set_dimensions(g, dimensions: u32) { g.set_any_dimensions(dimensions) }
            fn quasirand_set_layout(g, layout: i32) { g.set_layout(layout) }
            fn quasirand_set_threads(g, threads: u32) { g.set_threads(threads) }
            fn quasirand_set_brownian(g, times: *const f64, steps: u32, covariance: *const f64, factors: u32, construction: i32, increments: i32) {
                g.set_brownian((times, steps), (covariance, factors), construction, increments != 0)
            }
            fn quasirand_set_multivariate_normal(g, mean: *const f64, covariance: *const f64, size: u32) {
                g.set_multivariate_normal(mean, covariance, size)
            }
            fn quasirand_set_copula(g, marginals: *const std::ffi::c_char, correlation: *const f64, size: u32) {
                g.set_copula(marginals, correlation, size)
            }
            fn quasirand_generate_correlated(g, out: *mut f32, n: usize) { g.generate_correlated(out, n) }
            fn quasirand_generate_correlated_double(g, out: *mut f64, n: usize) { g.generate_correlated(out, n) }
            fn quasirand_get_view(g, out: *mut quasirand::DeviceView) { $crate::put(out, || g.view()) }
        }

        #[unsafe(no_mangle)]
        extern "C" fn quasirand_last_error() -> *const std::ffi::c_char {
            $crate::last_error()
        }
    };
}
