//! Checks our declarations against the vendors' headers, which .ci/run installs.

use std::{ffi::c_int, fmt::Write, process::Command};

use super::{
    api::{self, Api},
    compiler::{Nvrtc, Ptx, Rtc},
    cuda::{self, Cuda},
    hip::{self, Hip},
    vendor::Vendor,
};

/// Each constant's names in CUDA and HIP, and our value for each.
fn constants() -> Vec<([&'static str; 2], [c_int; 2])> {
    let shared = [
        (["CUDA_ERROR_OUT_OF_MEMORY", "hipErrorOutOfMemory"], api::OUT_OF_MEMORY),
        (["CUDA_ERROR_NO_DEVICE", "hipErrorNoDevice"], api::NO_DEVICE),
        (["CUDA_ERROR_NOT_READY", "hipErrorNotReady"], api::NOT_READY),
        (["CU_STREAM_NON_BLOCKING", "hipStreamNonBlocking"], api::STREAM_NON_BLOCKING as c_int),
        (["CU_EVENT_DISABLE_TIMING", "hipEventDisableTiming"], api::EVENT_DISABLE_TIMING as c_int),
        (
            ["CU_STREAM_CAPTURE_MODE_RELAXED", "hipStreamCaptureModeRelaxed"],
            api::CAPTURE_MODE_RELAXED,
        ),
        (
            ["CU_EVENT_RECORD_EXTERNAL", "hipEventRecordExternal"],
            api::EVENT_RECORD_EXTERNAL as c_int,
        ),
        (["CU_STREAM_CAPTURE_STATUS_NONE", "hipStreamCaptureStatusNone"], 0),
        (
            ["CU_POINTER_ATTRIBUTE_BUFFER_ID", "HIP_POINTER_ATTRIBUTE_BUFFER_ID"],
            api::POINTER_BUFFER_ID,
        ),
        (
            ["CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL", "HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL"],
            api::POINTER_DEVICE_ORDINAL,
        ),
    ];
    let attribute_names = [
        ["CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT", "hipDeviceAttributeMultiprocessorCount"],
        ["CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X", "hipDeviceAttributeMaxGridDimX"],
        ["CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y", "hipDeviceAttributeMaxGridDimY"],
        [
            "CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR",
            "hipDeviceAttributeComputeCapabilityMajor",
        ],
        [
            "CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR",
            "hipDeviceAttributeComputeCapabilityMinor",
        ],
        ["CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED", "hipDeviceAttributeMemoryPoolsSupported"],
    ];
    let [cuda, hip] = [cuda::ATTRIBUTES, hip::ATTRIBUTES].map(|ours| {
        [&[ours.multiprocessors][..], &ours.grid, &ours.capability, &[ours.memory_pools]].concat()
    });
    let attributes = attribute_names.into_iter().zip(cuda.into_iter().zip(hip).map(Into::into));
    shared.into_iter().map(|(names, value)| (names, [value; 2])).chain(attributes).collect()
}

/// Compiles `prologue`, and an assertion for each of our declarations.
fn check(vendor: Vendor, prologue: &str, own_tables: &[(&[&str], &[usize])], flags: &[&str]) {
    let mut source = format!(
        "{prologue}
        template <size_t... sizes> struct Sizes {{
            template <class... Arguments, class Result> static constexpr bool match(Result (*)(Arguments...)) {{
                return __is_same(Sizes, Sizes<sizeof(Result), sizeof(Arguments)...>);
            }}
        }};\n"
    );
    for (names, sizes) in [Api::SIGNATURES, Rtc::SIGNATURES, own_tables].concat() {
        let name = names.get(vendor as usize).unwrap_or(&names[0]);
        let sizes = format!("{sizes:?}").replace(['[', ']'], "");
        writeln!(source, "static_assert(Sizes<{sizes}>::match({name}));").unwrap();
    }
    for (names, values) in constants() {
        let (name, value) = (names[vendor as usize], values[vendor as usize]);
        writeln!(source, "static_assert({name} == {value});").unwrap();
    }
    let file = tempfile::Builder::new().suffix(".cpp").tempfile().unwrap();
    std::fs::write(&file, source).unwrap();
    let mut compile = Command::new("c++");
    let output = compile
        .args(["-std=c++17", "-fsyntax-only"])
        .args(flags)
        .arg(file.path())
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
#[ignore = "needs CUDA's headers in CPATH"]
fn cuda_declarations_match_the_headers() {
    let own_tables = [Cuda::SIGNATURES, Nvrtc::SIGNATURES, Ptx::SIGNATURES].concat();
    let prologue = format!(
        "#include <cuda.h>
        #include <nvrtc.h>
        static_assert(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES == {});",
        cuda::MOST_LAUNCH_BYTES
    );
    check(Vendor::Cuda, &prologue, &own_tables, &[]);
}

#[test]
#[ignore = "needs HIP 5's headers"]
fn hip_declarations_match_the_headers() {
    // HIP 5.2 lacks two functions and a flag, which are declared as later releases document them.
    // hipMallocAsync has C++ overloads, from which a cast picks the library's own.
    let prologue = format!(
        "#include <hip/hip_runtime_api.h>
        #include <hip/hiprtc.h>
        extern \"C\" hipError_t hipLaunchHostFunc(hipStream_t, hipHostFn_t, void*);
        extern \"C\" hipError_t hipEventRecordWithFlags(hipEvent_t, hipStream_t, unsigned);
        #define hipEventRecordExternal 1
        #define hipMallocAsync static_cast<hipError_t (*)(void**, size_t, hipStream_t)>(hipMallocAsync)
        static_assert(offsetof(hipDeviceProp_t, gcnArchName) == {});
        static_assert(sizeof(hipDeviceProp_t) <= {});",
        hip::ARCHITECTURE_OFFSET,
        size_of::<hip::Properties>()
    );
    let flags = ["-D__HIP_PLATFORM_AMD__", "-D__HIP_DISABLE_CPP_FUNCTIONS__"];
    check(Vendor::Hip, &prologue, Hip::SIGNATURES, &flags);
}
