"""The native side of quasirand.jax, against the header of XLA's interface that jaxlib ships."""

import re
import shutil
import sys

import pytest
from support import PROGRAMS, ROOT, sh

jax = pytest.importorskip("jax")

DECLARATIONS = ROOT / "python/src/xla/api.rs"
INCLUDE = f"-I{jax.ffi.include_dir()}"
# The header's names, where they are not ours with a prefix. Version 0.4 renamed the extension.
C_STRUCTS = {
    "Extension": ["decltype(XLA_FFI_Metadata_Extension::extension_base)"],
    "ApiVersion": ["XLA_FFI_Api_Version"],
    "MetadataExtension": ["XLA_FFI_Metadata_Extension"],
    "ErrorCreateArgs": ["XLA_FFI_Error_Create_Args"],
    "StreamGetArgs": ["XLA_FFI_Stream_Get_Args"],
    "Buffers": ["XLA_FFI_Args", "XLA_FFI_Rets"],
}
C_FIELDS = {
    ("XLA_FFI_Api", "error_create"): "XLA_FFI_Error_Create",
    ("XLA_FFI_Api", "stream_get"): "XLA_FFI_Stream_Get",
    ("XLA_FFI_Args", "buffers"): "args",
    ("XLA_FFI_Rets", "buffers"): "rets",
}
C_CONSTANTS = {
    "API_MAJOR": "XLA_FFI_API_MAJOR",
    "EXTENSION_METADATA": "XLA_FFI_Extension_Metadata",
    "ERROR_CODE_INVALID_ARGUMENT": "XLA_FFI_Error_Code_INVALID_ARGUMENT",
    "ERROR_CODE_RESOURCE_EXHAUSTED": "XLA_FFI_Error_Code_RESOURCE_EXHAUSTED",
    "ERROR_CODE_INTERNAL": "XLA_FFI_Error_Code_INTERNAL",
    "ATTR_TYPE_STRING": "XLA_FFI_AttrType_STRING",
    "TRAIT_FIT_FOR_GRAPHS": "XLA_FFI_HANDLER_TRAITS_COMMAND_BUFFER_COMPATIBLE",
    **{f"DATA_TYPE_{name}": f"XLA_FFI_DataType_{name}" for name in ("S32", "S64", "U32", "U64")},
}


def facts():
    """Pairs of a Rust and a C++ expression that must be equal."""
    source = DECLARATIONS.read_text()
    for name in set(re.findall(r"pub const (\w+)", source)) - {"NEWEST_MINOR"}:
        yield name, C_CONSTANTS[name]
    for name, body in re.findall(r"(?s)pub struct (\w+) \{(.*?)\n\}", source):
        for c_name in C_STRUCTS.get(name, [f"XLA_FFI_{name}"]):
            for field in re.findall(r"pub ([\w#]+):", body):
                c_field = C_FIELDS.get((c_name, field), field.removeprefix("r#"))
                yield f"std::mem::offset_of!({name}, {field})", f"offsetof({c_name}, {c_field})"
                yield f"size(|s: &{name}| &s.{field})", f"sizeof({c_name}::{c_field})"


def test_the_declarations_match_the_header(tmp_path):
    if not shutil.which("rustc"):
        pytest.skip("rustc is missing")
    ours, theirs = zip(*facts(), strict=True)
    assert len(ours) > 100
    (tmp_path / "ours.rs").write_text(
        f'#[path = "{DECLARATIONS}"] mod api; use api::*;'
        "fn size<S, F>(_: fn(&S) -> &F) -> usize { size_of::<F>() }"
        f"""fn main() {{ {"".join(f'println!("{{}}", {fact});' for fact in ours)} }}"""
    )
    sh("rustc", "--edition=2024", "-Awarnings", "ours.rs", "-o", "ours", cwd=tmp_path)
    values = sh(tmp_path / "ours").split()
    checks = [f"static_assert({c} == {value});" for c, value in zip(theirs, values, strict=True)]
    source = "\n".join(['#include "xla/ffi/api/c_api.h"', *checks])
    sh(
        "c++",
        "-std=c++17",
        "-fsyntax-only",
        "-w",
        "-fpermissive",
        INCLUDE,
        "-xc++",
        "-",
        input=source,
    )


def test_the_gpu_handler_on_the_double(on_double, tmp_path):
    caller = tmp_path / "caller.so"
    sh("cc", "-shared", "-fPIC", INCLUDE, PROGRAMS / "xla_caller.c", "-o", caller)
    tests = ROOT / "tests/python/on_double/xla.py"
    report = sh(
        sys.executable, "-m", "pytest", "-q", tests, env=on_double | {"XLA_CALLER": str(caller)}
    )
    assert " passed" in report and "skipped" not in report
