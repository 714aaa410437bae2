//! NVRTC and hipRTC, whose functions differ only in name.

use std::{
    ffi::{CStr, CString, c_char, c_int},
    path::{Path, PathBuf},
    ptr,
};

use super::{
    api::{Handle, Status, functions},
    library::Library,
    locate::{Search, open_compiler},
    source::Source,
    vendor::Vendor,
};
use crate::error::{Error, ErrorKind, Result};

type Text = *const c_char;

/// Earlier releases refuse the option `--minimal`.
const FIRST_NVRTC_WITH_MINIMAL: (c_int, c_int) = (12, 4);

functions!(Rtc {
    version(*mut c_int, *mut c_int) -> Status = nvrtcVersion | hiprtcVersion;
    error_text(Status) -> Text = nvrtcGetErrorString | hiprtcGetErrorString;
    create(*mut Handle, Text, Text, c_int, *const Text, *const Text) -> Status
        = nvrtcCreateProgram | hiprtcCreateProgram;
    compile(Handle, c_int, *const Text) -> Status = nvrtcCompileProgram | hiprtcCompileProgram;
    destroy(*mut Handle) -> Status = nvrtcDestroyProgram | hiprtcDestroyProgram;
    log_size(Handle, *mut usize) -> Status = nvrtcGetProgramLogSize | hiprtcGetProgramLogSize;
    log(Handle, *mut u8) -> Status = nvrtcGetProgramLog | hiprtcGetProgramLog;
    image_size(Handle, *mut usize) -> Status = nvrtcGetCUBINSize | hiprtcGetCodeSize;
    image(Handle, *mut u8) -> Status = nvrtcGetCUBIN | hiprtcGetCode;
});

functions!(Nvrtc {
    architecture_count(*mut c_int) -> Status = nvrtcGetNumSupportedArchs;
    architectures(*mut c_int) -> Status = nvrtcGetSupportedArchs;
});

#[cfg(test)]
functions!(Ptx {
    size(Handle, *mut usize) -> Status = nvrtcGetPTXSize;
    text(Handle, *mut u8) -> Status = nvrtcGetPTX;
});

/// A compiler that builds for one architecture.
pub struct Compiler {
    vendor: Vendor,
    rtc: Rtc,
    architecture: String,
    /// Its library's file.
    pub file: PathBuf,
}

impl Compiler {
    /// The first compiler of the search that knows `architecture`.
    pub fn find(vendor: Vendor, architecture: &str, search: Search) -> Result<Self> {
        let Search { candidates, variable, is_named, advice } = search;
        let mut refusals = Vec::new();
        for file in candidates {
            let refusal = match open_compiler(&file) {
                Ok(library) => match Self::new(vendor, architecture, &file, &library) {
                    Ok(compiler) => return Ok(compiler),
                    Err(cause) => format!("{}: {cause}", file.display()),
                },
                Err(cause) if is_named => {
                    return Err(Error::unavailable(format!(
                        "{variable} cannot be loaded: {cause}"
                    )));
                }
                Err(cause) if file.is_absolute() => cause,
                Err(_) => continue,
            };
            refusals.push(refusal);
        }
        let name = if vendor == Vendor::Cuda { "NVRTC" } else { "hipRTC" };
        let problem = match refusals.as_slice() {
            [] => format!("the kernel compiler ({name}) was not found; {advice}"),
            _ => format!(
                "no kernel compiler builds for {architecture} ({}); install one that does",
                refusals.join("; ")
            ),
        };
        Err(Error::unavailable(format!("{problem}, or set {variable} to its path")))
    }

    fn new(vendor: Vendor, architecture: &str, name: &Path, library: &Library) -> Result<Self> {
        // SAFETY: it is the vendor's compiler, and tests check the types against its header.
        let rtc = unsafe { Rtc::new(library, vendor)? };
        let file = library.file_of(["nvrtcVersion", "hiprtcVersion"][vendor as usize]);
        let file = file.unwrap_or_else(|| name.into());
        let compiler = Self { vendor, rtc, architecture: architecture.into(), file };
        if vendor == Vendor::Cuda {
            compiler.check_architecture(library)?;
        }
        Ok(compiler)
    }

    /// NVRTC drops old cards as it gains new ones, so the newest is not always right.
    fn check_architecture(&self, library: &Library) -> Result<()> {
        let mut count = 0;
        // SAFETY: it is NVRTC, and the list has room for the count that it has just given.
        let known = unsafe {
            let nvrtc = Nvrtc::new(library, self.vendor)?;
            check(&self.rtc, (nvrtc.architecture_count)(&mut count))?;
            let mut known = vec![0; count as usize];
            check(&self.rtc, (nvrtc.architectures)(known.as_mut_ptr()))?;
            known
        };
        if known.iter().any(|number| self.architecture == format!("sm_{number}")) {
            return Ok(());
        }
        let (first, last) = (known.first().unwrap_or(&0), known.last().unwrap_or(&0));
        Err(Error::unavailable(format!("{} knows sm_{first} to sm_{last}", self.describe())))
    }

    fn version(&self) -> (c_int, c_int) {
        let (mut major, mut minor) = (0, 0);
        // SAFETY: both pointers outlive the call, which fails only for null ones.
        unsafe { (self.rtc.version)(&mut major, &mut minor) };
        (major, minor)
    }

    /// Its name and version.
    pub fn describe(&self) -> String {
        let (major, minor) = self.version();
        match self.vendor {
            Vendor::Cuda => format!("NVRTC {major}.{minor}"),
            // Its version is that of its interface, which tells a user nothing.
            Vendor::Hip => "hipRTC".into(),
        }
    }

    fn options(&self, source: &Source) -> Vec<String> {
        // Values have the same bits everywhere only if no multiply is fused with an add unasked.
        let (mut options, target) = match self.vendor {
            // Without the last, NVRTC takes a lambda with an `auto` parameter for the host's.
            Vendor::Cuda => {
                (vec!["--std=c++17", "--fmad=false", "-default-device"], "--gpu-architecture")
            }
            Vendor::Hip => (vec!["-std=c++17", "-O3", "-ffp-contract=off"], "--offload-arch"),
        };
        // This leaves out textures and CUDA's runtime, which take time to declare, and which only a
        // user's code might need.
        let has_minimal = self.vendor == Vendor::Cuda && self.version() >= FIRST_NVRTC_WITH_MINIMAL;
        if has_minimal && source.user_code.is_none() {
            options.push("--minimal");
        }
        let target = format!("{target}={}", self.architecture);
        options.into_iter().map(String::from).chain([target]).collect()
    }

    pub fn compile(&self, source: &Source) -> Result<Vec<u8>> {
        self.program(source)?.output(self.rtc.image_size, self.rtc.image)
    }

    /// NVRTC's PTX, with its NUL, which a driver can compile for this architecture and any later one.
    #[cfg(test)]
    pub fn compile_to_ptx(&self, source: &Source) -> Result<Vec<u8>> {
        let library = open_compiler(&self.file).map_err(Error::unavailable)?;
        // SAFETY: it is the NVRTC that compiles the program, and these are its header's types.
        let ptx = unsafe { Ptx::new(&library, self.vendor)? };
        self.program(source)?.output(ptx.size, ptx.text)
    }

    fn program(&self, source: &Source) -> Result<Program<'_>> {
        let text = |text: String| {
            CString::new(text).map_err(|_| Error::invalid("kernel source must not contain NUL"))
        };
        let options = self.options(source).into_iter().map(text).collect::<Result<Vec<_>>>()?;
        let options: Vec<Text> = options.iter().map(|option| option.as_ptr()).collect();
        let source = text(source.text())?;

        let mut program = Program { rtc: &self.rtc, handle: 0 };
        // SAFETY: every string ends in NUL and outlives the program, and the counts are right.
        let status = unsafe {
            let (source, name) = (source.as_ptr(), c"quasirand.cu".as_ptr());
            check(
                &self.rtc,
                (self.rtc.create)(&mut program.handle, source, name, 0, ptr::null(), ptr::null()),
            )?;
            (self.rtc.compile)(program.handle, options.len() as c_int, options.as_ptr())
        };
        if let Err(failure) = check(&self.rtc, status) {
            let log = program.output(self.rtc.log_size, self.rtc.log)?;
            let log = String::from_utf8_lossy(&log);
            let message = format!("{failure}\n{}", log.trim_end_matches(['\0', '\n']));
            return Err(Error::new(ErrorKind::Compile, message));
        }
        Ok(program)
    }
}

struct Program<'a> {
    rtc: &'a Rtc,
    handle: Handle,
}

fn check(rtc: &Rtc, status: Status) -> Result<()> {
    if status == 0 {
        return Ok(());
    }
    // SAFETY: any status may be asked about, and its text is a static string.
    let text = unsafe { CStr::from_ptr((rtc.error_text)(status)) }.to_string_lossy();
    Err(Error::new(ErrorKind::Compile, format!("the kernel compiler failed ({text})")))
}

impl Program<'_> {
    fn output(
        &self,
        measure: unsafe extern "C" fn(Handle, *mut usize) -> Status,
        copy: unsafe extern "C" fn(Handle, *mut u8) -> Status,
    ) -> Result<Vec<u8>> {
        let mut size = 0;
        // SAFETY: the program is alive, and the pointer outlives the call.
        check(self.rtc, unsafe { measure(self.handle, &mut size) })?;
        let mut bytes = vec![0; size + 1];
        // SAFETY: the buffer holds the size just reported, and a NUL that it may leave out.
        check(self.rtc, unsafe { copy(self.handle, bytes.as_mut_ptr()) })?;
        bytes.truncate(size);
        Ok(bytes)
    }
}

impl Drop for Program<'_> {
    fn drop(&mut self) {
        if self.handle != 0 {
            // SAFETY: the program is alive, and not used again.
            unsafe { (self.rtc.destroy)(ptr::from_mut(&mut self.handle)) };
        }
    }
}
