//! Turns source into kernels that are loaded in one context.

use std::{
    collections::HashMap,
    ffi::CStr,
    sync::{Mutex, OnceLock},
};

use super::{
    api::Handle,
    compiler::Compiler,
    context::Context,
    kernel_cache::Entry,
    locate::{self, Search},
    source::Source,
    standard_kernels,
    vendor::Vendor,
};
use crate::{
    error::{Error, Result},
    lock::lock,
};

#[derive(Default)]
pub struct Modules {
    /// A failure to find one is not kept: Python may yet import a framework that brings one.
    compiler: OnceLock<Compiler>,
    /// The entry points of the images that are never cached on disk.
    uncached: Mutex<HashMap<Vec<u8>, Handle>>,
}

impl Modules {
    pub fn compiler(&self, context: &Context) -> Result<&Compiler> {
        if let Some(compiler) = self.compiler.get() {
            return Ok(compiler);
        }
        let found = Compiler::find(context.driver.vendor, &context.architecture, search(context))?;
        Ok(self.compiler.get_or_init(|| found))
    }

    /// The kernel's entry point: from the standard kernels, the disk's cache, or the compiler.
    pub fn build(&self, context: &Context, source: &Source) -> Result<Handle> {
        let _current = context.enter()?.relaxed()?;
        let name = source.entry_point;
        let standard =
            (context.driver.vendor == Vendor::Cuda).then(|| standard_kernels::find(source));
        // A driver may be without its own compiler, or have been told not to use it.
        let refusal = match standard.flatten().map(|ptx| load(context, &ptx, name)) {
            Some(Ok(function)) => return Ok(function),
            refused => refused.and_then(Result::err),
        };
        let entry = Entry::new((&context.architecture, context.driver.version, source));
        let cached = |image: Option<Vec<u8>>| load(context, &image?, name).ok();

        // Loading a compiler takes longer than most runs, so the likeliest one's image comes first.
        let likeliest = match self.compiler.get() {
            Some(compiler) => Some(compiler.file.clone()),
            None => search(context).candidates.next(),
        };
        if let Some(function) = cached(likeliest.and_then(|file| entry.read(&file))) {
            return Ok(function);
        }
        let compiler = match self.compiler(context) {
            Ok(compiler) => compiler,
            Err(missing) => {
                return cached(entry.read_any()).ok_or_else(|| explain(context, missing, refusal));
            }
        };
        if let Some(function) = cached(entry.read(&compiler.file)) {
            return Ok(function);
        }
        let image = compiler.compile(source)?;
        load(context, &image, name).inspect(|_| entry.write(&compiler.file, &image))
    }

    /// As `build`, but always compiled anew. An image is loaded only once.
    pub fn build_uncached(&self, context: &Context, source: &Source) -> Result<Handle> {
        let _current = context.enter()?.relaxed()?;
        let image = self
            .compiler(context)
            .map_err(|missing| explain(context, missing, None))?
            .compile(source)?;
        if let Some(&function) = lock(&self.uncached).get(&image) {
            return Ok(function);
        }
        let function = load(context, &image, source.entry_point)?;
        Ok(*lock(&self.uncached).entry(image).or_insert(function))
    }
}

/// Says why this kernel needs the compiler that is `missing`.
fn explain(context: &Context, missing: Error, refusal: Option<Error>) -> Error {
    let reason = match (context.driver.vendor, refusal) {
        (Vendor::Hip, _) => return missing,
        (_, Some(refusal)) => format!("the driver refused a built-in kernel ({refusal})"),
        (_, None) => "only the standard draws are built in, so this one needs a compiler".into(),
    };
    Error::new(missing.kind(), format!("{reason}: {missing}"))
}

fn search(context: &Context) -> Search {
    let driver = context.driver;
    // CUDA writes 13.0 as 13000, and HIP writes 6.3.42134 as 60342134.
    match driver.vendor {
        Vendor::Cuda => locate::nvrtc(driver.version / 1000),
        Vendor::Hip => locate::hiprtc(driver.file.as_deref(), driver.version / 10_000_000),
    }
}

/// The context is current.
fn load(context: &Context, image: &[u8], name: &CStr) -> Result<Handle> {
    let driver = context.driver;
    // HIP may read the image again when the kernel first runs.
    let image = if driver.vendor == Vendor::Hip { image.to_vec().leak() } else { image };
    let (mut module, mut function) = (0, 0);
    // SAFETY: the image is a compiler's whole output, and the pointer outlives the call.
    let loaded = driver
        .call("load a kernel", |api| unsafe { (api.module_load)(&mut module, image.as_ptr()) });
    loaded.map_err(|error| {
        let remedy = "if the driver is older than the kernel compiler, update it";
        Error::new(error.kind(), format!("{error}; {remedy}"))
    })?;
    // SAFETY: the module is loaded, and the pointers outlive the call.
    driver.call("find a kernel", |api| unsafe {
        (api.module_function)(&mut function, module, name.as_ptr())
    })?;
    Ok(function)
}
