// NVRTC and hipRTC for the test double. A compiled image is the path of a host library.
// DOUBLE_FOLDER holds device.h, and keeps the libraries from run to run.
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>
#include <string>
#include <thread>

namespace {

struct Program { std::string source, log, image; };

// A file name that no other thread or process uses.
std::string unique(const std::string& stem) {
    std::ostringstream name;
    name << stem << '.' << getpid() << '.' << std::this_thread::get_id();
    return name.str();
}

int compile(Program& program, int count, const char** options) {
    // Tests read which compilations there were.
    if (const char* record = getenv("DOUBLE_COMPILATIONS")) std::ofstream(record, std::ios::app) << options[count - 1] << '\n';
    std::string source = program.source;
    // Plants a fault: "old=>new".
    if (const char* fault = getenv("DOUBLE_FAULT")) {
        const std::string edit = fault, old = edit.substr(0, edit.find("=>"));
        const size_t at = source.find(old);
        if (at != std::string::npos) source.replace(at, old.size(), edit.substr(old.size() + 2));
    }
    const bool integrates = source.find("quasirand_integrate(") != std::string::npos;
    source += integrates ? "\nEXPORT_KERNEL(quasirand::detail::integral::quasirand_integrate)\n" : "\nEXPORT_KERNEL(run)\n";
    // The kept library would be stale once an included file has changed.
    const size_t included = source.find("#include \"");
    if (included != std::string::npos) {
        const size_t start = source.find('"', included) + 1;
        std::string header;
        std::getline(std::ifstream(source.substr(start, source.find('"', start) - start)), header, '\0');
        source += "// " + std::to_string(std::hash<std::string>()(header)) + "\n";
    }
    // The sanitizer cannot follow the fibres' stacks, so it guards device and shared memory alone.
    const std::string sanitizer = getenv("DOUBLE_ADDRESS_SANITIZER") ? "-fsanitize=address --param asan-stack=0 " : "";
    source += "// " + sanitizer + "\n";
    program.image = DOUBLE_FOLDER "/" + std::to_string(std::hash<std::string>()(source)) + ".so";
    if (access(program.image.c_str(), R_OK) == 0) return 0;

    const std::string stem = unique(program.image);
    std::ofstream(stem + ".cpp") << source;
    // Reading the default libraries takes as long as compiling a small kernel, and the process has them.
    const std::string command = "LD_PRELOAD= c++ " + sanitizer + "-std=c++17 -O1 -shared -fPIC -fno-gnu-unique -Wl,-Bsymbolic -ffp-contract=off "
        "-fsanitize=alignment,bounds,shift-exponent -fsanitize-undefined-trap-on-error "
        "-include '" DOUBLE_FOLDER "/device.h' -o '" + stem + "' '" + stem + ".cpp' -nodefaultlibs -lm -lgcc 2>'" + stem + ".log'";
    const bool compiled = system(command.c_str()) == 0 && rename(stem.c_str(), program.image.c_str()) == 0;
    std::getline(std::ifstream(stem + ".log"), program.log, '\0');
    for (const char* ending : {".cpp", ".log"}) unlink((stem + ending).c_str());
    return compiled ? 0 : 6;
}

// The CUDA and HIP doubles may run one kernel at the same time, so each loads a file of its own.
int compile_for(const std::string& vendor, Program& program, int count, const char** options) {
    if (const int failure = compile(program, count, options)) return failure;
    const std::string shared = program.image;
    program.image += "." + vendor;
    if (access(program.image.c_str(), R_OK) == 0) return 0;
    const std::string copy = unique(program.image);
    std::ofstream(copy) << std::ifstream(shared).rdbuf();
    return rename(copy.c_str(), program.image.c_str());
}

} // namespace

#define COMPILER(prefix, Image)                                                                    \
    const char* prefix##GetErrorString(int) { return "compilation error"; }                        \
    int prefix##CreateProgram(Program** out, const char* source, const char*, int, void*, void*) { \
        return *out = new Program{source, "", ""}, 0;                                              \
    }                                                                                              \
    int prefix##CompileProgram(Program* p, int count, const char** options) { return compile_for(#prefix, *p, count, options); } \
    int prefix##Version(int* major, int* minor) { return *major = 13, *minor = 0, 0; }             \
    int prefix##DestroyProgram(Program** program) { return delete *program, 0; }                   \
    int prefix##GetProgramLogSize(Program* p, size_t* size) { return *size = p->log.size() + 1, 0; } \
    int prefix##GetProgramLog(Program* p, char* out) { return strcpy(out, p->log.c_str()), 0; }    \
    int prefix##Get##Image##Size(Program* p, size_t* size) { return *size = p->image.size() + 1, 0; } \
    int prefix##Get##Image(Program* p, char* out) { return strcpy(out, p->image.c_str()), 0; }

extern "C" {
COMPILER(nvrtc, CUBIN)
COMPILER(hiprtc, Code)
int nvrtcGetNumSupportedArchs(int* out) { return *out = 2, 0; }
int nvrtcGetSupportedArchs(int* out) { return out[0] = 70, out[1] = 90, 0; }
}
