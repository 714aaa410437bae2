"""plot, check, devices, help and completions, and the program on the test double's GPUs."""

import os
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from conftest import existing

SVG = "{http://www.w3.org/2000/svg}"
ON_GPU = "generate -d 3 -n 64 --dist normal --scramble owen --seed 1 --device"


def test_svg_has_the_points_and_labelled_axes(quasirand_cli, tmp_path):
    quasirand_cli("plot -n 64 --pair 4,9 --compare -o a.svg")
    root = ElementTree.parse(tmp_path / "a.svg").getroot()
    texts = [text.text.strip() for text in root.iter(f"{SVG}text")]
    assert (
        texts.count("dimension 4") == texts.count("dimension 9") == 2
        and "64 pseudo-random points" in texts
    )
    centres = np.array(
        [[float(c.get("cx")), -float(c.get("cy"))] for c in root.iter(f"{SVG}circle")]
    )
    points = np.loadtxt(quasirand_cli("generate -d 10 -n 64").stdout.splitlines(), delimiter=",")[
        :, [4, 9]
    ]
    assert len(centres) == 128
    assert all(np.corrcoef(centres[:64, axis], points[:, axis])[0, 1] > 0.9999 for axis in (0, 1))
    quasirand_cli("plot -n 16 -d 4 --dist brownian -o grid.svg")
    assert (tmp_path / "grid.svg").read_text().count("<circle") == 6 * 16


def test_png_has_text_without_any_font_file(quasirand_cli, program, tmp_path):
    image = pytest.importorskip("matplotlib.image")
    quasirand_cli("plot -n 256 -o a.png", env={})
    pixels = image.imread(tmp_path / "a.png")
    assert pixels.shape[:2] == (644, 600) and (pixels[:40].max(axis=2) < 0.3).sum() > 200
    assert not re.search(b"libfontconfig|/usr/share/fonts", program.read_bytes())


@pytest.mark.parametrize(
    "odd",
    [
        "-n 1",
        "-n 4 --dist normal --stddev 0",
        "-n 4 --dist raw --bits 64",
        "-n 4 --dist poisson --lambda 1e-9",
    ],
)
def test_degenerate_points_still_plot(quasirand_cli, tmp_path, odd):
    quasirand_cli(f"plot {odd} -o a.png")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("-n 4 -o a.jpg", ".png or .svg"),
        ("-n 2^17 -o a.png", "65536"),
        ("-n 4 -d 9 -o a.png", "--pair"),
        ("-n 4 -d 3 --pair 0,3 -o a.png", "0 to 2"),
        ("-n 4 --dist log-normal --mean 700 --stddev 99 -o a.png", "infinite"),
    ],
)
def test_bad_plots_are_refused(quasirand_cli, tmp_path, arguments, cause):
    assert cause in quasirand_cli(f"plot {arguments}", 1).stderr.decode() and not os.listdir(
        tmp_path
    )


def test_help_examples_run_and_completions_name_the_options(quasirand_cli):
    for command in "", "generate", "plot":
        examples = re.findall(
            r"(?m)^  quasirand ((?:generate|plot) .*)",
            quasirand_cli(f"{command} --help").stdout.decode(),
        )
        assert len(examples) >= 3
        for example in examples:
            quasirand_cli(example.replace("2^20", "2^10"))
    for shell in "bash", "zsh", "fish":
        assert b"first-dim" in quasirand_cli(f"completions {shell}").stdout


def test_check_passes_on_the_cpu(quasirand_cli):
    report = quasirand_cli("check").stdout.decode()
    assert report.endswith("PASSED\n") and len(re.findall(r"\d\d passed, 0 failed", report)) == 3


def test_check_passes_on_a_right_kernel(quasirand_cli, on_double):
    report = quasirand_cli("check --device hip:0", env=on_double).stdout.decode()
    assert "checking hip:0: Test double" in report and report.endswith("PASSED\n")
    assert report.count(" passed, 0 failed") == 5 and "SKIPPED" not in report


def test_check_fails_on_a_wrong_kernel(quasirand_cli, on_double):
    # The last vector of a point-major fill is stored whole, past the buffer's end.
    fault = {"DOUBLE_FAULT": "count - at < LANES ? (int)(count - at) : LANES=>LANES"}
    report = quasirand_cli("check --device hip:0", 1, env=on_double | fault).stdout.decode()
    assert report.endswith("FAILED\n") and re.search(
        r"PointMajor: 401 x 125 .*: value 50125 is", report
    )


@pytest.mark.parametrize("device", ["gpu", "cuda:1", "hip:0"])
@pytest.mark.parametrize("layout", ["point-major", "dim-major"])
def test_a_gpu_writes_the_cpus_bytes(quasirand_cli, on_double, device, layout):
    on_gpu = quasirand_cli(f"{ON_GPU} {device} --layout {layout}", env=on_double)
    assert on_gpu.stdout == quasirand_cli(f"{ON_GPU} cpu --layout {layout}").stdout


def test_the_kernel_cache_only_saves_compiling(quasirand_cli, on_double, tmp_path):
    expected, no_compiler = (
        quasirand_cli(f"{ON_GPU} cpu").stdout,
        on_double | {"QUASIRAND_NVRTC": "/missing.so"},
    )
    assert (
        b"QUASIRAND_NVRTC cannot be loaded"
        in quasirand_cli(f"{ON_GPU} cuda", 1, env=no_compiler).stderr
    )
    for environment in (
        on_double,
        no_compiler,
        on_double | {"QUASIRAND_CACHE_DIR": "/dev/null/cache"},
    ):
        assert quasirand_cli(f"{ON_GPU} cuda", env=environment).stdout == expected
    (entry,) = (tmp_path / "cache").iterdir()
    for damaged in b"", entry.read_bytes()[:-1], b"x" + entry.read_bytes()[1:]:
        entry.write_bytes(damaged)
        assert quasirand_cli(f"{ON_GPU} cuda", env=on_double).stdout == expected


def test_devices_says_what_is_missing(quasirand_cli, double_folder):
    listed = quasirand_cli("devices", env={"LD_LIBRARY_PATH": str(double_folder)}).stdout.decode()
    assert listed.startswith("cpu ") and re.search(r"(?m)^cuda:1 .*Test double", listed)
    if "libnvrtc.so.13" not in os.popen("/sbin/ldconfig -p").read():
        assert "pip install 'nvidia-cuda-nvrtc==13.*'" in listed


def test_a_real_hip_runtime_with_no_card_is_a_clean_error(quasirand_cli):
    existing("/usr/include/hip/hip_runtime.h", "libamdhip64-dev")
    if os.path.exists("/dev/kfd"):
        pytest.skip("this machine has an AMD GPU")
    done = quasirand_cli("generate -d 1 -n 1 --device hip:0", 1)
    assert done.stdout == b"" and re.fullmatch(
        rb"error: AMD's driver found no usable GPU.*rocminfo.*\n", done.stderr
    )


def test_check_passes_on_cuda(cuda, quasirand_cli):
    assert quasirand_cli("check --device cuda").stdout.endswith(b"PASSED\n")
    for layout in "point-major", "dim-major":
        common = f"generate -d 7 -n 1e6 --dist log-normal --format npy --layout {layout} --device"
        assert quasirand_cli(f"{common} gpu").stdout == quasirand_cli(f"{common} cpu").stdout
    hidden = quasirand_cli(f"{ON_GPU} cuda", 1, env=os.environ | {"CUDA_VISIBLE_DEVICES": ""})
    assert b"nvidia-smi" in hidden.stderr
