// A test double of libcuda and libamdhip64 that runs kernels on the CPU.
//
// Work stays queued until something waits for it, and freed memory is spoilt, so a table that is
// freed too early gives wrong values. Device 0 is like a small NVIDIA card. Device 1 has a grid whose
// second axis is so short that launches need the third.
#include <dlfcn.h>
#include <ucontext.h>

#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

namespace {

enum { OK, INVALID = 1, OUT_OF_MEMORY = 2, NO_CONTEXT = 201, BAD_IMAGE = 200 };

struct Index { unsigned x, y, z; };
struct Thread { Index thread, block, block_size, grid_size; void (*barrier)(); };
struct Kernel { Thread* thread; unsigned (*argument_size)(); void (*call)(const void*); };
struct Allocation { size_t bytes; unsigned long long identity; };

// Never destroyed, so that calls at exit stay safe.
std::recursive_mutex& mutex = *new std::recursive_mutex;
auto& allocations = *new std::map<char*, Allocation>;
auto& streams = *new std::map<void*, std::vector<std::function<void()>>>;
unsigned long long identities;
#define LOCKED std::lock_guard<std::recursive_mutex> locked(mutex)

thread_local int hip_device;
thread_local std::vector<size_t> cuda_contexts; // device + 1

constexpr int MAX_THREADS = 1024, STACK_BYTES = 64 << 10;
ucontext_t scheduler, fibres[MAX_THREADS];
char stacks[MAX_THREADS][STACK_BYTES];
bool finished[MAX_THREADS];
const Kernel* running;
const void* running_argument;

void barrier() { swapcontext(&fibres[running->thread->thread.x], &scheduler); }

void fibre() {
    running->call(running_argument);
    finished[running->thread->thread.x] = true;
}

void run_block(unsigned threads, bool backwards) {
    for (unsigned t = 0; t < threads; t++) {
        getcontext(&fibres[t]);
        fibres[t].uc_stack = {stacks[t], 0, STACK_BYTES};
        fibres[t].uc_link = &scheduler;
        makecontext(&fibres[t], fibre, 0);
        finished[t] = false;
    }
    for (unsigned done = 0; done < threads;) {
        for (unsigned k = 0; k < threads; k++) {
            const unsigned t = running->thread->thread.x = backwards ? threads - 1 - k : k;
            swapcontext(&scheduler, &fibres[t]);
            done += finished[t];
        }
        if (done != 0 && done != threads) abort(); // a barrier that only some threads reach
    }
}

int attribute(int* out, int device, int which, const int (&numbers)[5]) {
    // Multiprocessors, grid, capability.
    const int values[2][5] = {{2, 0x7fffffff, 65535, 9, 0}, {1, 0x7fffffff, 3, 9, 4}};
    for (int k = 0; k < 5; k++)
        if (numbers[k] == which) return *out = values[device][k], OK;
    return INVALID;
}

bool holds(const void* address, size_t bytes) {
    auto after = allocations.upper_bound((char*)address);
    return after-- != allocations.begin() && (char*)address + bytes <= after->first + after->second.bytes;
}

int launch(int device, Kernel* kernel, Index grid, unsigned threads, void* stream, void** arguments) {
    if (!grid.x || !grid.y || grid.y > (device ? 3u : 65535u) || !threads || threads > MAX_THREADS) return INVALID;
    LOCKED;
    const std::vector<char> argument((char*)arguments[0], (char*)arguments[0] + kernel->argument_size());
    streams[stream].push_back([=] {
        running = kernel, running_argument = argument.data();
        for (unsigned y = 0; y < grid.y * grid.z; y++)
            for (unsigned x = 0; x < grid.x; x++) {
                *kernel->thread = {{0, 0, 0}, {x, y % grid.y, y / grid.y}, {threads, 1, 1}, grid, barrier};
                run_block(threads, (x + y) % 2);
            }
    });
    return OK;
}

} // namespace

// Defines a function under both vendors' names. CUDA's needs a current context.
#define BOTH(cuda, hip, parameters, arguments)                                                     \
    int hip parameters;                                                                            \
    int cuda parameters { return cuda_contexts.empty() ? NO_CONTEXT : hip arguments; }             \
    int hip parameters

extern "C" {

int hipInit(unsigned) { return OK; }
int cuInit(unsigned) { return OK; }
int hipRuntimeGetVersion(int* out) { return *out = 60342134, OK; }
int cuDriverGetVersion(int* out) { return *out = 13000, OK; }
int hipGetDeviceCount(int* out) { return *out = 2, OK; }
int cuDeviceGetCount(int* out) { return *out = 2, OK; }
int hipDeviceGetName(char* out, int, int) { return strcpy(out, "Test double"), OK; }
int cuDeviceGetName(char* out, int size, int device) { return hipDeviceGetName(out, size, device); }
int hipDeviceGetAttribute(int* out, int which, int device) { return attribute(out, device, which, {63, 29, 30, 23, 61}); }
int cuDeviceGetAttribute(int* out, int which, int device) { return attribute(out, device, which, {16, 5, 6, 75, 76}); }
const char* hipGetErrorName(int status) { return status == OUT_OF_MEMORY ? "out of memory" : "refused"; }
int cuGetErrorName(int status, const char** out) { return *out = hipGetErrorName(status), OK; }
int hipThreadExchangeStreamCaptureMode(int*) { return OK; }
int cuThreadExchangeStreamCaptureMode(int*) { return OK; }

int hipGetDevice(int* out) { return *out = hip_device, OK; }
int hipSetDevice(int device) { return hip_device = device, OK; }
int cuDevicePrimaryCtxRetain(size_t* out, int device) { return *out = device + 1, OK; }
int cuCtxGetCurrent(size_t* out) { return *out = cuda_contexts.empty() ? 0 : cuda_contexts.back(), OK; }
int cuCtxGetDevice(int* out) { return cuda_contexts.empty() ? NO_CONTEXT : (*out = cuda_contexts.back() - 1, OK); }
int cuCtxPushCurrent_v2(size_t context) { return cuda_contexts.push_back(context), OK; }
int cuCtxPopCurrent_v2(size_t* out) { return *out = cuda_contexts.back(), cuda_contexts.pop_back(), OK; }

BOTH(cuMemAlloc_v2, hipMalloc, (char** out, size_t bytes), (out, bytes)) {
    if (bytes > size_t(1) << 32 || posix_memalign((void**)out, 256, bytes)) return OUT_OF_MEMORY;
    memset(*out, 0xcd, bytes);
    LOCKED;
    return allocations[*out] = {bytes, ++identities}, OK;
}

BOTH(cuMemFree_v2, hipFree, (char* address), (address)) {
    LOCKED;
    if (!allocations.count(address)) return INVALID;
    explicit_bzero(address, allocations[address].bytes);
    return allocations.erase(address), free(address), OK;
}

int hipPointerGetAttribute(unsigned long long* out, int which, char* address) {
    LOCKED;
    return which == 7 && allocations.count(address) ? (*out = allocations[address].identity, OK) : INVALID;
}
int cuPointerGetAttribute(unsigned long long* out, int which, char* address) { return hipPointerGetAttribute(out, which, address); }

BOTH(cuMemcpyHtoDAsync_v2, hipMemcpyHtoDAsync, (char* to, char* from, size_t bytes, void* stream), (to, from, bytes, stream)) {
    LOCKED;
    return holds(to, bytes) ? (streams[stream].push_back([=] { memcpy(to, from, bytes); }), OK) : INVALID;
}

BOTH(cuMemcpyDtoHAsync_v2, hipMemcpyDtoHAsync, (char* to, char* from, size_t bytes, void* stream), (to, from, bytes, stream)) {
    LOCKED;
    return holds(from, bytes) ? (streams[stream].push_back([=] { memcpy(to, from, bytes); }), OK) : INVALID;
}

BOTH(cuStreamCreate, hipStreamCreateWithFlags, (void** out, unsigned flags), (out, flags)) { return *out = new char, OK; }

BOTH(cuStreamIsCapturing, hipStreamIsCapturing, (void* stream, int* out), (stream, out)) { return *out = 0, OK; }

BOTH(cuStreamAddCallback, hipStreamAddCallback, (void* stream, void (*callback)(void*, int, void*), void* data, unsigned flags), (stream, callback, data, flags)) {
    LOCKED;
    return streams[stream].push_back([=] { callback(stream, OK, data); }), OK;
}

BOTH(cuStreamSynchronize, hipStreamSynchronize, (void* stream), (stream)) {
    LOCKED;
    for (auto& work : streams[stream]) work();
    return streams[stream].clear(), OK;
}

BOTH(cuCtxSynchronize, hipDeviceSynchronize, (), ()) {
    LOCKED;
    for (auto& stream : streams) hipStreamSynchronize(stream.first);
    return OK;
}

int hipDeviceReset() {
    LOCKED;
    streams.clear();
    while (!allocations.empty()) hipFree(allocations.begin()->first);
    return OK;
}

BOTH(cuModuleLoadData, hipModuleLoadData, (void** out, const char* image), (out, image)) {
    return (*out = dlopen(image, RTLD_NOW)) ? OK : BAD_IMAGE;
}

BOTH(cuModuleGetFunction, hipModuleGetFunction, (Kernel** out, void* module, const char* name), (out, module, name)) {
    if (!dlsym(module, name)) return INVALID;
    *out = new Kernel{(Thread*)dlsym(module, "current_thread"), (unsigned (*)())dlsym(module, "kernel_argument_size"),
                      (void (*)(const void*))dlsym(module, "kernel_call")};
    return OK;
}

#define LAUNCH(name, device)                                                                       \
    int name(Kernel* kernel, unsigned x, unsigned y, unsigned z, unsigned threads, unsigned,       \
             unsigned, unsigned, void* stream, void** arguments, void**) {                         \
        return launch(device, kernel, {x, y, z}, threads, stream, arguments);                      \
    }
LAUNCH(hipModuleLaunchKernel, hip_device)
LAUNCH(cuLaunchKernel, cuda_contexts.at(cuda_contexts.size() - 1) - 1)

} // extern "C"
