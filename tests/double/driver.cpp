// A test double of libcuda and libamdhip64 that runs kernels on the CPU.
//
// Work stays queued until something waits for it, and freed memory is spoilt, so a table that is
// freed too early gives wrong values. Captures end as NVIDIA's driver ends them, and failures stay
// in hipGetLastError as in ROCm 7. Device 0 is like a small NVIDIA card. Device 1 has so tiny a
// grid that every kernel needs several launches, and the third axis.
#include <dlfcn.h>

#include <cstdlib>
#include <cstring>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "blocks.h"

namespace {

enum {
    OK,
    INVALID = 1,
    OUT_OF_MEMORY = 2,
    BAD_IMAGE = 200,
    NO_CONTEXT = 201,
    NOT_READY = 600,
    UNSUPPORTED_IN_CAPTURE = 900,
    CAPTURE_INVALIDATED = 901
};
enum { GLOBAL_MODE = 0, RELAXED_MODE = 2 };
constexpr size_t CAPACITY = size_t(1) << 30;

typedef std::deque<std::function<void()>> Queue;
struct Allocation {
    size_t bytes;
    unsigned long long identity;
    int device;
    bool is_from_pool;
};
struct Event {
    void* stream;
    std::shared_ptr<bool> is_reached = std::make_shared<bool>(true);
};
// A launch records a graph's events anew, each before the node with its number.
struct Graph {
    Queue nodes;
    std::multimap<size_t, Event*> events;
};
struct Capture {
    Graph graph;
    int mode;
    bool is_valid;
};

// Never destroyed, so that calls at exit stay safe.
std::recursive_mutex& mutex = *new std::recursive_mutex;
auto& allocations = *new std::map<char*, Allocation>;
auto& streams = *new std::map<void*, Queue>;
auto& captures = *new std::map<void*, Capture>;
unsigned long long identities;
size_t allocated;

thread_local int hip_device, last_error, capture_mode;
thread_local std::vector<size_t> cuda_contexts; // device + 1

int enqueue(void* stream, std::function<void()> work) {
    (captures.count(stream) ? captures[stream].graph.nodes : streams[stream]).push_back(work);
    return OK;
}

void run_first(Queue& queue) {
    const auto work = queue.front();
    queue.pop_front();
    work();
}

void run_all() {
    for (auto& [stream, queue] : streams)
        while (!queue.empty()) run_first(queue);
}

// A call that may wait or allocate ends every capture in the global mode, unless its thread is
// relaxed.
bool ends_a_capture() {
    bool ended = false;
    for (auto& [stream, capture] : captures)
        if (capture.mode == GLOBAL_MODE && capture_mode != RELAXED_MODE)
            capture.is_valid = false, ended = true;
    return ended;
}

int attribute(int* out, int device, int which, const int (&numbers)[6]) {
    // Multiprocessors, grid, capability, memory pools.
    int values[2][6] = {{2, 0x7fffffff, 65535, 9, 0, 1}, {1, 2, 3, 9, 0, 1}};
    if (const char* capability = getenv("DOUBLE_CAPABILITY"))
        values[device][3] = atoi(capability) / 10, values[device][4] = atoi(capability) % 10;
    for (int k = 0; k < 6; k++)
        if (numbers[k] == which) return *out = values[device][k], OK;
    return INVALID;
}

const Allocation* holder(const void* address, size_t bytes) {
    const auto after = allocations.upper_bound((char*)address);
    if (after == allocations.begin()) return nullptr;
    const auto& [start, allocation] = *std::prev(after);
    return (char*)address + bytes <= start + allocation.bytes ? &allocation : nullptr;
}

int allocate(char** out, size_t bytes, int device, bool is_from_pool) {
    if (ends_a_capture()) return UNSUPPORTED_IN_CAPTURE;
    if (bytes > CAPACITY - allocated || posix_memalign((void**)out, 256, bytes))
        return OUT_OF_MEMORY;
    memset(*out, 0xcd, bytes);
    allocated += bytes;
    return allocations[*out] = {bytes, ++identities, device, is_from_pool}, OK;
}

void release(char* address) {
    explicit_bzero(address, allocations[address].bytes);
    allocated -= allocations[address].bytes;
    allocations.erase(address), free(address);
}

int pointer_attribute(void* out, int which, char* address) {
    const Allocation* allocation = holder(address, 1);
    if (allocation && which == 7) return *(unsigned long long*)out = allocation->identity, OK;
    if (allocation && which == 9) return *(int*)out = allocation->device, OK;
    return INVALID;
}

int remember(int status) {
    return status == OK || status == NOT_READY ? status : last_error = status;
}

} // namespace

#define LOCKED std::lock_guard<std::recursive_mutex> locked(mutex)
#define UNWRAP(...) __VA_ARGS__

// Defines a function under both vendors' names, with `device` and `is_hip` for its body. CUDA's
// needs a current context.
#define BOTH(cuda, hip, parameters, arguments)                                                     \
    static int hip##Body(int device, bool is_hip, UNWRAP parameters);                              \
    int hip parameters {                                                                           \
        LOCKED;                                                                                    \
        return remember(hip##Body(hip_device, true, UNWRAP arguments));                            \
    }                                                                                              \
    int cuda parameters {                                                                          \
        LOCKED;                                                                                    \
        return cuda_contexts.empty()                                                               \
                   ? NO_CONTEXT                                                                    \
                   : hip##Body(cuda_contexts.back() - 1, false, UNWRAP arguments);                 \
    }                                                                                              \
    static int hip##Body(int device, bool is_hip, UNWRAP parameters)

extern "C" {

int hipInit(unsigned) { return getenv("DOUBLE_NO_DEVICE") ? remember(100) : OK; }
int cuInit(unsigned) { return getenv("DOUBLE_NO_DEVICE") ? 100 : OK; }
// The real NVRTC asks a driver that has started for its private functions, to cache what it
// compiles.
int cuGetExportTable(const void** out, const void*) { return *out = nullptr, INVALID; }
int hipRuntimeGetVersion(int* out) { return *out = 60342134, OK; }
int cuDriverGetVersion(int* out) { return *out = 13000, OK; }
int hipGetDeviceCount(int* out) { return *out = 2, OK; }
int cuDeviceGetCount(int* out) { return *out = 2, OK; }
int hipDeviceGetName(char* out, int, int) { return strcpy(out, "Test double"), OK; }
int cuDeviceGetName(char* out, int size, int device) { return hipDeviceGetName(out, size, device); }
int hipDeviceGetAttribute(int* out, int which, int device) {
    return remember(attribute(out, device, which, {63, 29, 30, 23, 61, 88}));
}
int cuDeviceGetAttribute(int* out, int which, int device) {
    return attribute(out, device, which, {16, 5, 6, 75, 76, 115});
}
int hipGetDeviceProperties(char* out, int device) {
    return strcpy(out + 396, device ? "gfx1100" : "gfx90a:sramecc+:xnack-"), OK;
}
const char* hipGetErrorName(int status) {
    return status == OUT_OF_MEMORY ? "out of memory" : "refused";
}
int cuGetErrorName(int status, const char** out) { return *out = hipGetErrorName(status), OK; }
int hipPeekAtLastError() { return last_error; }
int hipGetLastError() {
    const int status = last_error;
    return last_error = OK, status;
}
int hipThreadExchangeStreamCaptureMode(int* mode) { return std::swap(*mode, capture_mode), OK; }
int cuThreadExchangeStreamCaptureMode(int* mode) { return std::swap(*mode, capture_mode), OK; }

int hipGetDevice(int* out) { return *out = hip_device, OK; }
int hipSetDevice(int device) { return hip_device = device, OK; }
int cuDevicePrimaryCtxRetain(size_t* out, int device) { return *out = device + 1, OK; }
int cuCtxGetCurrent(size_t* out) {
    return *out = cuda_contexts.empty() ? 0 : cuda_contexts.back(), OK;
}
int cuCtxGetDevice(int* out) {
    return cuda_contexts.empty() ? NO_CONTEXT : (*out = cuda_contexts.back() - 1, OK);
}
int cuCtxPushCurrent_v2(size_t context) { return cuda_contexts.push_back(context), OK; }
int cuCtxPopCurrent_v2(size_t* out) {
    return *out = cuda_contexts.back(), cuda_contexts.pop_back(), OK;
}

// Memory

BOTH(cuMemAlloc_v2, hipMalloc, (char** out, size_t bytes), (out, bytes)) {
    return allocate(out, bytes, device, false);
}

BOTH(cuMemAllocAsync, hipMallocAsync, (char** out, size_t bytes, void* stream),
     (out, bytes, stream)) {
    return allocate(out, bytes, device, true);
}

// Like the real ones, it first waits for all work.
BOTH(cuMemFree_v2, hipFree, (char* address), (address)) {
    if (ends_a_capture()) return UNSUPPORTED_IN_CAPTURE;
    return allocations.count(address) ? (run_all(), release(address), OK) : INVALID;
}

BOTH(cuMemFreeAsync, hipFreeAsync, (char* address, void* stream), (address, stream)) {
    if (!allocations.count(address)) return INVALID;
    if (is_hip && !allocations[address].is_from_pool) return hipFree(address);
    return ends_a_capture() ? UNSUPPORTED_IN_CAPTURE : enqueue(stream, [=] { release(address); });
}

int hipPointerGetAttribute(void* out, int which, char* address) {
    LOCKED;
    return remember(pointer_attribute(out, which, address));
}
int cuPointerGetAttribute(void* out, int which, char* address) {
    LOCKED;
    return pointer_attribute(out, which, address);
}

BOTH(cuMemcpyHtoDAsync_v2, hipMemcpyHtoDAsync, (char* to, char* from, size_t bytes, void* stream),
     (to, from, bytes, stream)) {
    return holder(to, bytes) ? enqueue(stream, [=] { memcpy(to, from, bytes); }) : INVALID;
}

BOTH(cuMemcpyDtoHAsync_v2, hipMemcpyDtoHAsync, (char* to, char* from, size_t bytes, void* stream),
     (to, from, bytes, stream)) {
    return holder(from, bytes) ? enqueue(stream, [=] { memcpy(to, from, bytes); }) : INVALID;
}

int hipDeviceReset() {
    LOCKED;
    streams.clear();
    while (!allocations.empty()) release(allocations.begin()->first);
    return OK;
}

// Streams and events

BOTH(cuStreamCreate, hipStreamCreateWithFlags, (void** out, unsigned flags), (out, flags)) {
    return *out = new char, OK;
}

BOTH(cuStreamAddCallback, hipStreamAddCallback,
     (void* stream, void (*callback)(void*, int, void*), void* data, unsigned flags),
     (stream, callback, data, flags)) {
    return captures.count(stream) ? UNSUPPORTED_IN_CAPTURE
                                  : enqueue(stream, [=] { callback(stream, OK, data); });
}

BOTH(cuLaunchHostFunc, hipLaunchHostFunc, (void* stream, void (*function)(void*), void* data),
     (stream, function, data)) {
    return enqueue(stream, [=] { function(data); });
}

BOTH(cuStreamSynchronize, hipStreamSynchronize, (void* stream), (stream)) {
    if (captures.count(stream)) return captures[stream].is_valid = false, UNSUPPORTED_IN_CAPTURE;
    if (ends_a_capture()) return UNSUPPORTED_IN_CAPTURE;
    while (!streams[stream].empty()) run_first(streams[stream]);
    return OK;
}

// It ends every capture, whatever the modes.
int hipDeviceSynchronize() {
    LOCKED;
    for (auto& [stream, capture] : captures) capture.is_valid = false;
    return captures.empty() ? (run_all(), OK) : remember(UNSUPPORTED_IN_CAPTURE);
}
int cuCtxSynchronize() { return cuda_contexts.empty() ? NO_CONTEXT : hipDeviceSynchronize(); }

BOTH(cuEventCreate, hipEventCreateWithFlags, (Event * *out, unsigned flags), (out, flags)) {
    return *out = new Event, OK;
}

BOTH(cuEventDestroy_v2, hipEventDestroy, (Event * event), (event)) { return delete event, OK; }

BOTH(cuEventRecord, hipEventRecord, (Event * event, void* stream), (event, stream)) {
    *event = {stream, std::make_shared<bool>(false)};
    return enqueue(stream, [is_reached = event->is_reached] { *is_reached = true; });
}

BOTH(cuEventQuery, hipEventQuery, (Event * event), (event)) {
    return ends_a_capture() ? UNSUPPORTED_IN_CAPTURE : *event->is_reached ? OK : NOT_READY;
}

BOTH(cuEventSynchronize, hipEventSynchronize, (Event * event), (event)) {
    if (ends_a_capture()) return UNSUPPORTED_IN_CAPTURE;
    while (!*event->is_reached) run_first(streams[event->stream]);
    return OK;
}

// Graphs

// The HIP double lacks this, as ROCm did before 6.4.
int cuEventRecordWithFlags(Event* event, void* stream, unsigned flags) {
    LOCKED;
    if (flags != 1 || !captures.count(stream)) return INVALID;
    Graph& graph = captures[stream].graph;
    return graph.events.emplace(graph.nodes.size(), event), OK;
}

BOTH(cuStreamIsCapturing, hipStreamIsCapturing, (void* stream, int* out), (stream, out)) {
    return *out = captures.count(stream), OK;
}

BOTH(cuStreamBeginCapture_v2, hipStreamBeginCapture, (void* stream, int mode), (stream, mode)) {
    return captures[stream] = {{}, mode, true}, OK;
}

BOTH(cuStreamEndCapture, hipStreamEndCapture, (void* stream, Graph** graph), (stream, graph)) {
    const Capture capture = captures.extract(stream).mapped();
    return capture.is_valid ? (*graph = new Graph(capture.graph), OK) : CAPTURE_INVALIDATED;
}

BOTH(cuGraphInstantiateWithFlags, hipGraphInstantiateWithFlags,
     (Graph * *out, Graph* graph, unsigned long long flags), (out, graph, flags)) {
    return *out = graph, OK;
}

BOTH(cuGraphLaunch, hipGraphLaunch, (Graph * graph, void* stream), (graph, stream)) {
    for (size_t node = 0; node <= graph->nodes.size(); node++) {
        for (auto [at, end] = graph->events.equal_range(node); at != end; at++)
            hipEventRecord(at->second, stream);
        if (node < graph->nodes.size()) enqueue(stream, graph->nodes[node]);
    }
    return OK;
}

// Kernels

BOTH(cuModuleLoadData, hipModuleLoadData, (void** out, const char* image), (out, image)) {
    // It cannot run PTX, so it refuses that, as a driver with no compiler does, or else runs
    // nothing.
    if (!strncmp(image, ".version", 8))
        return getenv("DOUBLE_TAKES_PTX") ? (*out = nullptr, OK) : BAD_IMAGE;
    return (*out = dlopen(image, RTLD_NOW)) ? OK : BAD_IMAGE;
}

BOTH(cuModuleGetFunction, hipModuleGetFunction, (Kernel * *out, void* module, const char* name),
     (out, module, name)) {
    if (!module) return *out = nullptr, OK;
    if (!dlsym(module, name)) return INVALID;
    *out = new Kernel{(Thread*)dlsym(module, "current_thread"),
                      (unsigned (*)())dlsym(module, "kernel_argument_size"),
                      (void (*)(const void*))dlsym(module, "kernel_call")};
    return OK;
}

int cuFuncSetAttribute(Kernel* kernel, int attribute, int value) {
    return attribute == 8 && value <= 227 << 10 ? (kernel->most_shared = value, OK) : INVALID;
}

BOTH(cuLaunchKernel, hipModuleLaunchKernel,
     (Kernel * kernel, unsigned x, unsigned y, unsigned z, unsigned threads, unsigned threads_y,
      unsigned threads_z, unsigned shared, void* stream, void** arguments, void** extra),
     (kernel, x, y, z, threads, threads_y, threads_z, shared, stream, arguments, extra)) {
    if (!x || !y || (device && x > 2) || y > (device ? 3u : 65535u) || !threads ||
        threads > MAX_THREADS)
        return INVALID;
    if (!kernel) return OK;
    if (shared > kernel->most_shared) return INVALID;
    const std::vector<char> argument((char*)arguments[0],
                                     (char*)arguments[0] + kernel->argument_size());
    return enqueue(stream, [=] { run_grid(kernel, {x, y, z}, threads, shared, argument.data()); });
}

} // extern "C"
