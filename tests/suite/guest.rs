//! We must neither wait for the caller's other work nor break it.

use std::{
    ffi::{c_int, c_void},
    sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    thread,
    time::{Duration, Instant},
};

use quasirand::{Device, Distribution, Generator, Scramble, Sobol};

use super::{Backend, queued::on_cpu};

/// The caller's own use of the driver, with the device's context current on this thread.
pub struct Caller {
    library: libloading::Library,
    is_hip: bool,
}

/// Calls a function by its CUDA or HIP name, and gives its status.
macro_rules! status {
    ($caller:expr, $cuda:ident | $hip:ident ($($argument:expr => $type:ty),*)) => {{
        let name = if $caller.is_hip { stringify!($hip) } else { stringify!($cuda) };
        // SAFETY: the types are the headers', handles are live, and pointers outlive the call.
        unsafe {
            let function = $caller.library.get::<unsafe extern "C" fn($($type),*) -> c_int>(name);
            function.unwrap()($($argument),*)
        }
    }};
}

macro_rules! call {
    ($($call:tt)*) => { assert_eq!(status!($($call)*), 0) };
}

impl Caller {
    pub fn on(device: &Device) -> Self {
        let name = device.to_string();
        let (vendor, index) = name.split_once(':').unwrap();
        let (is_hip, index) = (vendor == "hip", index.parse::<c_int>().unwrap());
        let files: &[&str] = match (is_hip, cfg!(windows)) {
            (true, false) => &["libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5"],
            (true, true) => &["amdhip64_7.dll", "amdhip64_6.dll", "amdhip64.dll"],
            (false, false) => &["libcuda.so.1"],
            (false, true) => &["nvcuda.dll"],
        };
        // SAFETY: the library has loaded this driver already.
        let library = files.iter().find_map(|file| unsafe { libloading::Library::new(*file) }.ok());
        let caller = Self { library: library.unwrap(), is_hip };
        if is_hip {
            call!(caller, unused | hipSetDevice(index => c_int));
        } else {
            let mut context = 0;
            call!(caller, cuDevicePrimaryCtxRetain | unused(&mut context => *mut usize, index => c_int));
            call!(caller, cuCtxPushCurrent_v2 | unused(context => usize));
        }
        caller
    }

    pub fn new_stream(&self) -> *mut c_void {
        const NON_BLOCKING: u32 = 1;
        let mut stream = std::ptr::null_mut();
        call!(self, cuStreamCreate | hipStreamCreateWithFlags(
            &mut stream => *mut *mut c_void, NON_BLOCKING => u32
        ));
        stream
    }

    /// A function that launches the graph of what `work` queues on `stream`.
    pub fn capture<'a>(&'a self, stream: *mut c_void, work: impl FnOnce()) -> Box<dyn Fn() + 'a> {
        let (mut graph, mut executable) = (0, 0);
        call!(self, cuStreamBeginCapture_v2 | hipStreamBeginCapture(stream => *mut c_void, 0 => c_int));
        work();
        call!(self, cuStreamEndCapture | hipStreamEndCapture(stream => *mut c_void, &mut graph => *mut usize));
        call!(self, cuGraphInstantiateWithFlags | hipGraphInstantiateWithFlags(
            &mut executable => *mut usize, graph => usize, 0 => u64
        ));
        Box::new(
            move || call!(self, cuGraphLaunch | hipGraphLaunch(executable => usize, stream => *mut c_void)),
        )
    }
}

impl Drop for Caller {
    fn drop(&mut self) {
        if !self.is_hip {
            call!(self, cuCtxPopCurrent_v2 | unused(&mut 0 => *mut usize));
        }
    }
}

/// Makes and drops a sequence, a table and buffers, one of them with its fill still queued.
fn come_and_go(device: &Device, seed: u64, stream: *mut c_void) {
    let sobol = Sobol::new(2).unwrap().scrambled(Scramble::Lms, seed, 0);
    let poisson = Distribution::Poisson { lambda: 1.0 + (seed % 90) as f64 };
    let mut generator = Generator::new(&sobol, device).unwrap();
    // SAFETY: the stream is of this context, and is never destroyed.
    unsafe { generator.set_stream(stream) };
    let [mut read, mut unread] = [(); 2].map(|()| device.alloc::<u32>(64).unwrap());
    generator.fill_device_at(0, poisson, &mut read).unwrap();
    generator.fill_device_at(0, poisson, &mut unread).unwrap();
    generator.device_view().unwrap();
    drop((generator, unread));
    assert!(read.to_vec().unwrap() == on_cpu(&sobol, 0, poisson, 64));
}

pub fn captures_survive_another_threads_draws(Backend { device, .. }: &Backend) {
    const GLOBAL_MODE: c_int = 0;
    let (caller, sobol) = (Caller::on(device), Sobol::new(2).unwrap());
    let (stream, buffer) = (caller.new_stream(), device.alloc::<u32>(50 * 64).unwrap());
    let mut generator = Generator::new(&sobol, device).unwrap();
    // SAFETY: the stream is of this context, and is never destroyed.
    unsafe { generator.set_stream(stream) };
    let rounds = AtomicUsize::new(0);
    let is_done = AtomicBool::new(false);
    let mut graphs = Vec::new();
    thread::scope(|scope| {
        let other = scope.spawn(|| {
            let own_stream = Caller::on(device).new_stream();
            for seed in (0..).take_while(|_| !is_done.load(SeqCst)) {
                come_and_go(device, seed, [own_stream, std::ptr::null_mut()][seed as usize % 2]);
                rounds.fetch_add(1, SeqCst);
            }
        });
        for capture in 0..50 {
            call!(caller, cuStreamBeginCapture_v2 | hipStreamBeginCapture(
                stream => *mut c_void, GLOBAL_MODE => c_int
            ));
            let out = buffer.as_ptr().wrapping_add(64 * capture);
            // SAFETY: each fill has its own part of the buffer, which is read only after a wait.
            let queued = unsafe { generator.fill_pointer(Distribution::Raw, out, 64) };
            let enough = rounds.load(SeqCst) + 8;
            while rounds.load(SeqCst) < enough && !other.is_finished() {
                thread::yield_now();
            }
            let mut graph = 0;
            let ended = status!(caller, cuStreamEndCapture | hipStreamEndCapture(
                stream => *mut c_void, &mut graph => *mut usize
            ));
            graphs.extend((queued.is_ok() && ended == 0).then_some(graph));
        }
        is_done.store(true, SeqCst);
    });
    assert_eq!(graphs.len(), 50);

    drop(generator);
    for graph in graphs {
        let mut executable = 0;
        call!(caller, cuGraphInstantiateWithFlags | hipGraphInstantiateWithFlags(
            &mut executable => *mut usize, graph => usize, 0 => u64
        ));
        call!(caller, cuGraphLaunch | hipGraphLaunch(executable => usize, stream => *mut c_void));
    }
    assert!(buffer.to_vec().unwrap() == on_cpu(&sobol, 0, Distribution::Raw, 50 * 64));
}

/// Work of the caller's that ends only when it is opened, or else gives up.
#[derive(Default)]
pub struct Gate {
    pub is_open: AtomicBool,
    pub gave_up: AtomicBool,
}

impl Gate {
    /// # Safety
    /// The argument is a gate that is never freed.
    pub unsafe extern "C" fn wait(gate: *mut c_void) {
        // SAFETY: the caller vouches for it.
        let (gate, start) = (unsafe { &*gate.cast::<Self>() }, Instant::now());
        while !gate.is_open.load(SeqCst) && start.elapsed() < Duration::from_secs(20) {
            thread::sleep(Duration::from_millis(1));
        }
        gate.gave_up.store(!gate.is_open.load(SeqCst), SeqCst);
    }
}

pub fn nothing_waits_for_the_callers_work(Backend { device, .. }: &Backend) {
    let (caller, gate) = (Caller::on(device), &*Box::leak(Box::<Gate>::default()));
    let streams = [caller.new_stream(), std::ptr::null_mut()];
    let draw = |seed: u64| come_and_go(device, seed, streams[seed as usize % 2]);
    // NVIDIA's driver waits for the GPU when it loads a kernel, so that happens first.
    (0..90).for_each(draw);
    device.synchronize().unwrap();
    call!(caller, cuLaunchHostFunc | hipLaunchHostFunc(
        caller.new_stream() => *mut c_void,
        Gate::wait => unsafe extern "C" fn(*mut c_void),
        std::ptr::from_ref(gate).cast_mut().cast() => *mut c_void
    ));
    (0..300).for_each(draw);
    gate.is_open.store(true, SeqCst);
    device.synchronize().unwrap();
    assert!(!gate.gave_up.load(SeqCst));
}

/// In all, each kind of buffer takes more than the card has.
pub fn dropped_memory_comes_back(Backend { device, large }: &Backend) {
    for is_lent in [false, true] {
        for _ in 0..50 {
            let buffer = device.alloc::<u8>(50 * large).unwrap();
            assert!(!is_lent || !buffer.as_ptr().is_null());
        }
    }
}

pub fn our_failures_stay_out_of_the_callers_checks(Backend { device, .. }: &Backend) {
    let caller = Caller::on(device);
    assert!(device.alloc::<u8>(1 << 50).is_err());
    if caller.is_hip {
        call!(caller, unused | hipGetLastError());
        let failure = status!(caller, unused | hipFree(1 => usize));
        come_and_go(device, 0, std::ptr::null_mut());
        assert_eq!(status!(caller, unused | hipGetLastError()), failure);
    }
}
