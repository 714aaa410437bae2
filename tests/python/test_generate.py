"""What `quasirand generate` writes, and what it refuses."""

import io
import re

import numpy as np
import pytest
from support import ROOT

from quasirand import Sobol

FLOATS = ["f16", "f32", "f64"]
DRAWS = [
    *[("raw", dtype, Sobol.raw) for dtype in ("u8", "u16", "u32", "u64")],
    *[("uniform", dtype, Sobol.uniform) for dtype in FLOATS],
    *[("uniform-open", dtype, lambda s, n, **k: s.uniform(n, open=True, **k)) for dtype in FLOATS],
    *[
        ("normal --mean -1 --stddev 1e-7", t, lambda s, n, **k: s.normal(n, -1, 1e-7, **k))
        for t in FLOATS
    ],
    *[
        ("log-normal --stddev 300", t, lambda s, n, **k: s.log_normal(n, 0, 300, **k))
        for t in FLOATS
    ],
    ("poisson --lambda 12", "u32", lambda s, n, **k: s.poisson(n, 12, **k)),
    ("brownian --horizon 5", "f32", lambda s, n, **k: s.brownian(n, [1, 2, 3, 4, 5], **k)),
    (
        "brownian --construction steps",
        "f64",
        lambda s, n, **k: s.brownian(n, np.arange(1, 6) / 5, "steps", **k),
    ),
]


@pytest.mark.parametrize(("dist", "dtype", "draw"), DRAWS)
@pytest.mark.parametrize("layout", ["point-major", "dim-major"])
def test_numpy_reads_every_type_and_layout_back(quasirand_cli, tmp_path, dist, dtype, draw, layout):
    expected = draw(
        Sobol(5, "owen", 3, 4, 64, first_dim=9),
        300,
        offset=2**40,
        dtype=f"{dtype[0]}{int(dtype[1:]) // 8}",
    )
    expected = expected.T if layout == "dim-major" else expected
    common = "generate -d 5 -n 300 --bits 64 --offset 2^40 --first-dim 9 --scramble owen --seed 3 --replicate 4"
    for name in "a.npy", "a.bin", "a.csv":
        quasirand_cli(f"{common} --dist {dist} --dtype {dtype} --layout {layout} -o {name}")
    loaded = np.load(tmp_path / "a.npy")
    assert loaded.dtype == expected.dtype and np.array_equal(loaded, expected)
    assert (tmp_path / "a.bin").read_bytes() == expected.tobytes()
    assert np.array_equal(np.loadtxt(tmp_path / "a.csv", expected.dtype, delimiter=","), expected)


def test_defaults_headers_and_delimiters(quasirand_cli, tmp_path):
    done = quasirand_cli("generate -d 2 -n 4")
    assert (done.stdout, done.stderr) == (b"0.0,0.0\n0.5,0.5\n0.75,0.25\n0.25,0.75\n", b"")
    assert quasirand_cli("generate -d 1 -n 2 --dist raw --bits 64").stdout == b"0\n%d\n" % 2**63
    assert (
        quasirand_cli("generate -d 2 -n 1 --first-dim 4 --header --delimiter ;").stdout
        == b"d4;d5\n0.0;0.0\n"
    )
    quasirand_cli("generate -d 1 -n 2 --offset 1 --header --layout dim-major -o a.tsv")
    assert (tmp_path / "a.tsv").read_text() == "p1\tp2\n0.5\t0.75\n"
    assert np.load(io.BytesIO(quasirand_cli("generate -d 3 -n 0 --format npy").stdout)).shape == (
        0,
        3,
    )


@pytest.mark.parametrize(("d", "n"), [(3, 300_001), (2000, 333), (21201, 20)])
@pytest.mark.parametrize("layout", ["point-major", "dim-major"])
@pytest.mark.parametrize("dist", ["uniform", "brownian"])
def test_many_chunks_join_up(quasirand_cli, d, n, layout, dist):
    s = Sobol(d, "shift", 1)
    expected = s.uniform(n) if dist == "uniform" else s.brownian(n, np.arange(1, d + 1) / d)
    expected = expected.T if layout == "dim-major" else expected
    common = f"generate -d {d} -n {n} --scramble shift --seed 1 --dist {dist} --layout {layout} --threads 3"
    assert quasirand_cli(f"{common} --format bin").stdout == expected.tobytes()
    assert np.array_equal(
        np.loadtxt(io.BytesIO(quasirand_cli(common).stdout), delimiter=","), expected
    )


@pytest.mark.parametrize(("layout", "axis"), [("point-major", 0), ("dim-major", 1)])
@pytest.mark.parametrize("n", [3, 1000])
def test_shards_join_to_the_whole(quasirand_cli, layout, axis, n):
    def array(shard):
        common = f"generate -d 3 -n {n} --bits 64 --offset {2**64 - n} --scramble lms --seed 1 --layout {layout}"
        return np.load(io.BytesIO(quasirand_cli(f"{common} --format npy {shard}").stdout))

    assert np.array_equal(
        np.concatenate([array(f"--shard {k}/7") for k in range(7)], axis), array("")
    )


def test_counts_advice_and_drawn_seeds(quasirand_cli):
    forms = ["1000000", "1e6", "1_000_000", "10^6"]
    assert len({quasirand_cli(f"generate -d 1 -n 1 --offset {form}").stdout for form in forms}) == 1
    assert re.fullmatch(
        rb"advice: 1000 .*2\^9 or 2\^10.*\n", quasirand_cli("generate -d 1 -n 1e3").stderr
    )
    assert b"outlier" in quasirand_cli("generate -d 1 -n 4 --dist log-normal").stderr
    for harmless in "-n 4 --offset 4", "-n 4 --scramble shift --seed 0", "-n 5 --quiet":
        assert quasirand_cli(f"generate -d 1 --dist normal {harmless}").stderr == b""
    first, second = (quasirand_cli("generate -d 2 -n 4 --scramble owen -q") for _ in range(2))
    seed = re.fullmatch(r"seed: (\d+)\n", first.stderr.decode())[1]
    assert (
        second.stdout
        != first.stdout
        == quasirand_cli(f"generate -d 2 -n 4 --scramble owen --seed {seed}").stdout
    )


def test_advice_on_an_offset_that_breaks_the_balance(quasirand_cli):
    for offset in 1, 4, 12:
        advice = quasirand_cli(f"generate -d 1 -n 8 --offset {offset}").stderr
        assert re.fullmatch(rb"advice: --offset %d .*multiple of 8\n" % offset, advice)
    for harmless in "--offset 24", "--offset 1 --quiet", "--shard 1/3":
        assert quasirand_cli(f"generate -d 1 -n 8 {harmless}").stderr == b""


def test_a_net_ends_at_its_last_point(quasirand_cli, tmp_path):
    (tmp_path / "net.txt").write_bytes(b"# dnet\n# Montr\xe9al\n2\n1\n4\n3\n5 6\n")
    common = "generate -d 1 --directions net.txt"
    assert quasirand_cli(f"{common} -n 4").stdout == b"0.0\n0.625\n0.375\n0.75\n"
    for past in "-n 5", "-n 1 --offset 4", "-n 2^33", "-n 8 --bits 64 --shard 0/2":
        done = quasirand_cli(f"{common} {past}", 1)
        assert b"2^2 points" in done.stderr and b"--bits" not in done.stderr and not done.stdout


def test_own_direction_numbers(quasirand_cli, tmp_path):
    (tmp_path / "own.csv").write_bytes(
        b"\xef\xbb\xbfMy table\r\n\r\nd,s,a,m_i\r\n2,1,0,1,\r\n3,2,1,1,1\r\n"
    )
    values = quasirand_cli("generate -d 3 -n 4 --directions own.csv --dist raw --dtype u8").stdout
    assert values == b"0,0,0\n128,128,128\n192,64,192\n64,192,64\n"
    (tmp_path / "own.csv").write_text("2 1 0 1\n3 2 1 1 2\n")
    assert b"own.csv: line 2" in quasirand_cli("generate -d 2 -n 1 --directions own.csv", 1).stderr
    published = f"--directions {ROOT}/sobol_tables/new-joe-kuo-6.21201"
    assert (
        len(
            {
                quasirand_cli(f"generate -d 21201 -n 2 --offset 1e9 {x}").stdout
                for x in ("", published)
            }
        )
        == 1
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("-d 0 -n 1", "at least 1 dimension"),
        ("-d 1048577 -n 1", "1048576"),
        ("-d 1e15 -n 1 --dist brownian", "1048576"),
        ("-d 2 -n 1 --first-dim 1048575", "1048576"),
        ("-d 1 -n 2 --offset 4294967295", "--bits 64"),
        ("-d 1 -n 2^127 --bits 64", "pass the end"),
        ("-d 1 -n 2^64 --bits 64", "overflow"),
        ("-d 1000 -n 2^45 --bits 64", "free"),
        ("-d 1000 -n 2^45 --bits 64 --format bin", "free"),
        ("-d 1 -n -1", "whole number"),
        ("-d 1 -n 1.5", "whole number"),
        ("-d 1 -n 1 --bits 16", "32, 64"),
        ("-d 1 -n 1 --dist normal --mean NaN", "mean must be finite"),
        ("-d 1 -n 1 --dist normal --stddev -1", "stddev"),
        ("-d 1 -n 1 --dist poisson", "--lambda"),
        ("-d 1 -n 1 --dist poisson --lambda 0", "lambda"),
        ("-d 1 -n 1 --dist brownian --horizon 0", "--horizon"),
        ("-d 1 -n 1 --dist brownian --dtype f16", "f32 or f64"),
        ("-d 1 -n 1 --dist raw --dtype u64", "64 bits"),
        ("-d 1 -n 1 --dtype u8", "not u8"),
        ("-d 1 -n 1 --mean 1", "--mean needs"),
        ("-d 1 -n 1 --lambda 1", "--lambda needs"),
        ("-d 1 -n 1 --horizon 1", "--horizon needs"),
        ("-d 1 -n 1 --seed 1", "--seed needs"),
        ("-d 1 -n 1 --replicate 1", "--replicate needs"),
        ("-d 1 -n 1 --scramble owen --shard 0/2", "needs --seed"),
        ("-d 1 -n 1 --shard 2/2", "below N"),
        ("-d 1 -n 1 --format npy --header", "CSV only"),
        ("-d 1 -n 1 --delimiter .", "no part of a number"),
        ("-d 1 -n 1 --threads 0", "--threads"),
        ("-d 1 -n 1 --device tpu", "cuda:N"),
        ("-d 1 -n 1 --device cuda:99", "cuda"),
        ("-d 1 -n 1 --directions missing.txt", "missing.txt"),
    ],
)
def test_bad_arguments_touch_no_file(quasirand_cli, tmp_path, arguments, cause):
    (tmp_path / "old.csv").write_text("old")
    done = quasirand_cli(f"generate {arguments} -o old.csv", status=None)
    assert (
        cause in done.stderr.decode() and done.stderr.count(b"error:") == 1 and done.stdout == b""
    )
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("old.csv", "old")]
