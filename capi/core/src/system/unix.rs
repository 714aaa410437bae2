//! Linux, macOS and other Unix systems.

use std::path::{Path, PathBuf};

use libloading::Library;

use crate::{Abi, Vendor};

/// Where a toolkit keeps its libraries.
pub const LIBRARY_FOLDERS: [&str; 2] = ["lib64", "lib"];

/// The name that programs load the vendor's library by, which ours has too.
pub fn library_name(abi: &Abi) -> &'static str {
    match abi.vendor {
        Vendor::Cuda => "libcurand.so.10",
        Vendor::Hip => "librocrand.so.1",
    }
}

/// Where the vendor's toolkit is by default.
pub fn usual_toolkits(abi: &Abi) -> Vec<PathBuf> {
    match abi.vendor {
        Vendor::Cuda => vec!["/usr/local/cuda".into()],
        Vendor::Hip => vec!["/opt/rocm".into()],
    }
}

/// On Linux the linker has seen to this, and on macOS there is no GPU to queue work on.
pub fn stay_loaded() {}

/// Opens a library that shares our functions' names, and must call its own by them.
pub fn open_apart(file: &Path) -> Result<Library, libloading::Error> {
    use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
    const RTLD_DEEPBIND: i32 = if cfg!(target_env = "gnu") { 8 } else { 0 };
    // SAFETY: it is a GPU vendor's library, whose initialisers ask nothing of us.
    unsafe { Library::open(Some(file), RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND) }.map(Into::into)
}

/// The files that the loader would try for `soname`, in its order. Asking it to load that name
/// would only give our own library back.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub fn loaders_choices(soname: &str) -> Vec<PathBuf> {
    // The loader's cache comes after the program's own folders, and before the system's.
    let is_systems = |folder: &PathBuf| {
        ["/lib", "/lib64", "/usr/lib", "/usr/lib64"].iter().any(|root| folder.starts_with(root))
    };
    let mut folders = glibc::search_path(None);
    let own = folders.iter().rposition(|folder| !is_systems(folder)).map_or(0, |last| last + 1);
    // It may be a shared library that asks for the vendor's, by folders of its own, as pip's do.
    let mut between = Vec::new();
    for folder in glibc::loaded_libraries().iter().flat_map(|name| glibc::search_path(Some(name))) {
        if !folders.contains(&folder) && !between.contains(&folder) {
            between.push(folder);
        }
    }
    folders.splice(own..own, between.into_iter().chain(glibc::cached_folders(soname)));
    folders.into_iter().map(|folder| folder.join(soname)).collect()
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn loaders_choices(soname: &str) -> Vec<PathBuf> {
    let path = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    std::env::split_paths(&path).map(|folder| folder.join(soname)).collect()
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod glibc {
    use std::{
        ffi::{CStr, CString, OsStr, c_char, c_int, c_uint, c_void},
        os::unix::ffi::OsStrExt,
        path::{Path, PathBuf},
    };

    /// `Dl_serpath` of dlfcn.h. `Dl_serinfo` starts with a size and a count in the same room, and
    /// then has one of these for each folder.
    #[derive(Clone, Copy, Default)]
    #[repr(C)]
    struct Entry {
        name_or_size: usize,
        flags_or_count: c_uint,
    }

    /// The files of the shared libraries in this process.
    pub fn loaded_libraries() -> Vec<CString> {
        unsafe extern "C" fn note(
            object: *mut libc::dl_phdr_info,
            _: usize,
            names: *mut c_void,
        ) -> c_int {
            // SAFETY: the loader describes a loaded object, and passes on the list below.
            unsafe {
                (*names.cast::<Vec<CString>>()).push(CStr::from_ptr((*object).dlpi_name).into())
            };
            0
        }
        let mut names = Vec::<CString>::new();
        // SAFETY: the list outlives the call.
        unsafe { libc::dl_iterate_phdr(Some(note), (&raw mut names).cast()) };
        names.retain(|name| !name.is_empty());
        names
    }

    /// The `RPATH`, `LD_LIBRARY_PATH` and `RUNPATH` of a loaded library, or else of the program, and
    /// then the system's folders.
    pub fn search_path(library: Option<&CStr>) -> Vec<PathBuf> {
        // SAFETY: nothing is loaded anew, and the handle keeps the object loaded while it is read.
        unsafe {
            let name = library.map_or(std::ptr::null(), CStr::as_ptr);
            let object = libc::dlopen(name, libc::RTLD_LAZY | libc::RTLD_NOLOAD);
            if object.is_null() {
                return Vec::new();
            }
            let folders = folders_of(object);
            libc::dlclose(object);
            folders
        }
    }

    /// # Safety
    /// `object` is an open handle.
    unsafe fn folders_of(object: *mut c_void) -> Vec<PathBuf> {
        // SAFETY: as dlinfo(3) prescribes, the first call sizes the buffer and the second fills it,
        // with names that point into it.
        unsafe {
            let mut head = [Entry::default(); 2];
            if libc::dlinfo(object, libc::RTLD_DI_SERINFOSIZE, head.as_mut_ptr().cast()) != 0 {
                return Vec::new();
            }
            let mut entries = vec![head[0]; head[0].name_or_size.div_ceil(size_of::<Entry>())];
            if libc::dlinfo(object, libc::RTLD_DI_SERINFO, entries.as_mut_ptr().cast()) != 0 {
                return Vec::new();
            }
            let name = |entry: &Entry| CStr::from_ptr(entry.name_or_size as *const c_char);
            let folders = entries[1..].iter().take(head[0].flags_or_count as usize);
            folders.map(|entry| OsStr::from_bytes(name(entry).to_bytes()).into()).collect()
        }
    }

    /// Every format of the loader's cache holds its files' paths as C strings.
    pub fn cached_folders(soname: &str) -> Vec<PathBuf> {
        let cache = std::fs::read("/etc/ld.so.cache").unwrap_or_default();
        let files = cache.split(|&byte| byte == 0).map(|text| Path::new(OsStr::from_bytes(text)));
        let files = files.filter(|file| file.is_absolute() && file.ends_with(soname));
        files.filter_map(Path::parent).map(Path::to_owned).collect()
    }
}
