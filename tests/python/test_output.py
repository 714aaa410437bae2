"""Files, pipes, terminals and signals under `quasirand generate`."""

import os
import pty
import resource
import signal
import stat
import struct
import subprocess
import sys
import termios
import time

import pytest

FOUR_POINTS = b"0.0\n0.5\n0.75\n0.25\n"
ENDLESS = ["generate", "-d", "8", "-n", "2^32"]


@pytest.fixture
def old_file(tmp_path):
    """A file that must be all that its folder holds afterwards."""
    (tmp_path / "old.csv").write_text("old")
    yield
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("old.csv", "old")]


@pytest.mark.parametrize(
    "name", ["INT", "TERM", "HUP", "PWR", "PROF", "VTALRM", "IO", "STKFLT", "RTMIN", "RTMAX"]
)
def test_a_signal_leaves_the_old_file(program, tmp_path, old_file, name):
    number = getattr(signal, f"SIG{name}", None) or pytest.skip(f"there is no SIG{name}")
    command = [program, "generate", "-d", "1", "-n", "2^27", "--threads", "1", "-o", "old.csv"]
    child = subprocess.Popen(
        command, cwd=tmp_path, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)
    )
    while not any(path.stat().st_size > 100 for path in tmp_path.iterdir()):
        assert child.poll() is None
        time.sleep(0.001)
    child.send_signal(number)
    assert child.wait() == -number


def test_a_file_size_limit_leaves_the_old_file(quasirand_cli, old_file):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6))

    done = quasirand_cli("generate -d 8 -n 2^20 -o old.csv", 1, preexec_fn=limit)
    assert b"cannot write old.csv: File too large" in done.stderr
    spooled = "generate -d 8 -n 2^20 --dist brownian --layout dim-major"
    assert b"File too large" in quasirand_cli(spooled, 1, preexec_fn=limit).stderr


def test_a_full_disk_leaves_the_old_file(program, quasirand_cli, tmp_path):
    arguments = "generate -d 8 -n 2^16 --scramble owen --seed 1"
    # Too little, by less than the estimate that refuses a request at once.
    size = len(quasirand_cli(arguments).stdout) * 99 // 100
    script = f"""mount -t tmpfs -o size={size} none {tmp_path} && cd {tmp_path} || exit
        echo old > old.csv; {program} {arguments} -o old.csv; echo $? $(ls -A) $(cat old.csv)"""
    done = subprocess.run(["unshare", "-rm", "sh", "-c", script], capture_output=True, text=True)
    if done.returncode:
        pytest.skip(f"cannot mount a small disk: {done.stderr}")
    assert done.stdout == "1 old.csv old\n" and "No space left" in done.stderr


def test_permissions_are_ordinary_or_kept(quasirand_cli, tmp_path):
    quasirand_cli("generate -d 1 -n 4 -o a.csv", umask=0o022)
    assert stat.S_IMODE((tmp_path / "a.csv").stat().st_mode) == 0o644
    (tmp_path / "a.csv").chmod(0o600)
    quasirand_cli("generate -d 1 -n 4 -o a.csv")
    assert stat.S_IMODE((tmp_path / "a.csv").stat().st_mode) == 0o600


def access_list(*entries):
    """Linux's form of (kind, permissions, id) entries."""
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


def test_a_replaced_file_keeps_its_access_list_and_gains_none(quasirand_cli, tmp_path):
    owner, user, group, mask, others = 1, 2, 4, 16, 32
    one_user = access_list(
        (owner, 6, -1), (user, 6, 1234), (group, 0, -1), (mask, 6, -1), (others, 0, -1)
    )
    for name in "listed.csv", "plain.csv":
        (tmp_path / name).touch(0o640)
    try:
        os.setxattr(tmp_path / "listed.csv", "system.posix_acl_access", one_user)
    except OSError:
        pytest.skip("the file system has no access lists")
    os.setxattr(tmp_path, "system.posix_acl_default", one_user.replace(b"\xd2\x04", b"\xd3\x04"))
    for name in "listed.csv", "plain.csv":
        quasirand_cli(f"generate -d 1 -n 4 -o {name}")
    assert os.getxattr(tmp_path / "listed.csv", "system.posix_acl_access") == one_user
    assert "system.posix_acl_access" not in os.listxattr(tmp_path / "plain.csv")
    assert stat.S_IMODE((tmp_path / "plain.csv").stat().st_mode) == 0o640


@pytest.mark.skipif(os.geteuid() != 0, reason="only root may give a file away")
def test_a_replaced_file_keeps_its_owner(quasirand_cli, tmp_path):
    (tmp_path / "a.csv").write_text("old")
    os.chown(tmp_path / "a.csv", 1234, 5678)
    assert quasirand_cli("generate -d 1 -n 4 -o a.csv").stderr == b""
    new = (tmp_path / "a.csv").stat()
    assert (new.st_uid, new.st_gid, new.st_size) == (1234, 5678, len(FOUR_POINTS))


@pytest.mark.parametrize(
    "name",
    [
        "/dev/stdout",
        "/dev/stderr",
        "/dev/fd/7",
        "/proc/self/fd/1",
        "/proc/thread-self/fd/7",
        "link",
    ],
)
def test_a_descriptors_name_acts_as_the_descriptor(program, tmp_path, name):
    (tmp_path / "link").symlink_to("/dev/fd/7")
    script = f"{{ echo title; {program} generate -d 1 -n 4 -o {name}; echo end; }} > f 2>&1 7>&1"
    subprocess.run(["sh", "-c", script], cwd=tmp_path, check=True)
    assert (tmp_path / "f").read_bytes() == b"title\n" + FOUR_POINTS + b"end\n"


@pytest.mark.parametrize("arguments", ["generate -d 8 -n 2^14", "completions bash", "devices"])
def test_a_full_non_blocking_pipe_is_waited_for(program, quasirand_cli, arguments):
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    filled = os.write(writer, bytes(1 << 20))
    child = subprocess.Popen([program, *arguments.split()], stdout=writer)
    os.close(writer)
    time.sleep(0.3)
    with open(reader, "rb") as pipe:
        assert pipe.read()[filled:] == quasirand_cli(arguments).stdout
    assert child.wait() == 0


def test_links_pipes_and_devices_are_written_through(program, quasirand_cli, tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "link.csv").symlink_to("folder/target")
    for _ in "dangling", "existing":
        quasirand_cli("generate -d 1 -n 4 -o link.csv")
        assert (tmp_path / "link.csv").is_symlink() and (
            tmp_path / "folder/target"
        ).read_bytes() == FOUR_POINTS

    os.mkfifo(tmp_path / "pipe")
    reader = subprocess.Popen(["cat", tmp_path / "pipe"], stdout=subprocess.PIPE)
    quasirand_cli("generate -d 1 -n 4 -o pipe")
    assert reader.communicate()[0] == FOUR_POINTS and (tmp_path / "pipe").is_fifo()

    quasirand_cli("generate -d 1 -n 4 -o /dev/null")
    assert b"No space left" in quasirand_cli("generate -d 1 -n 4 -o /dev/full", 1).stderr
    (tmp_path / "log").write_text("kept\n")
    with (tmp_path / "log").open("a") as log:
        subprocess.run([program, "generate", "-d1", "-n4", "-o/dev/stdout"], stdout=log, check=True)
    assert (tmp_path / "log").read_bytes() == b"kept\n" + FOUR_POINTS


def test_impossible_paths_are_named(quasirand_cli, tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    for path, cause in (
        ("no/a.csv", "No such file"),
        (".", "directory"),
        ("new/", "directory"),
        ("loop", "symbolic"),
        ("/dev/fd/99", "Bad file descriptor"),
        ("a.h5", "--format"),
    ):
        assert cause in quasirand_cli(f"generate -d 1 -n 4 -o {path}", 1).stderr.decode()
    assert os.listdir(tmp_path) == ["loop"]


@pytest.mark.parametrize("output", [[], ["-o/dev/stdout"], ["-o/dev/fd/1"]])
def test_head_ends_it_quietly(program, output):
    command = [program, *ENDLESS, *output]
    child = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    child.stdout.readline()
    child.stdout.close()
    assert (child.stderr.read(), child.wait(60)) == (b"", 0)


def test_binary_is_not_written_to_a_terminal(program):
    ours, terminal = pty.openpty()
    done = subprocess.run(
        [program, *ENDLESS, "--format=bin"], stdout=terminal, stderr=subprocess.PIPE, timeout=60
    )
    assert done.returncode == 1 and b"terminal" in done.stderr
    os.close(ours)


@pytest.mark.parametrize("quiet", [[], ["--quiet"]])
def test_long_work_shows_progress_on_a_terminal(program, quiet):
    ours, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    command = [program, "generate", "-d8", "-n2^18", *quiet]
    child = subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=terminal, env=os.environ | {"TERM": "xterm"}
    )
    # A slow reader makes the work long.
    child.stdout.read(1)
    time.sleep(0.7)
    child.communicate()
    os.write(terminal, b"end")
    assert (b"%" in os.read(ours, 1 << 16)) == (not quiet)


@pytest.mark.parametrize(
    "arguments",
    [
        "-d 4 -n 2^25 --format bin",
        "-d 4 -n 2^25 --format npy --layout dim-major --dist poisson --lambda 4e9",
        "-d 21201 -n 2^11 --bits 64 --scramble owen --seed 1",
        "-d 1 -n 2^25 --layout dim-major --header",
        "-d 64 -n 2^20 --dist brownian --layout dim-major --format bin",
    ],
)
def test_memory_is_bounded(program, arguments):
    # A small parent, since a child's peak starts from its parent's size.
    measure = (
        "import os, sys; print(os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[1:])"
    )
    command = [program, "generate", *arguments.split(), "--threads=64", "-q", "-o/dev/null"]
    report = subprocess.check_output([sys.executable, "-c", measure, *command], text=True)
    print(report)
    assert report.startswith("(0,") and int(report.split("ru_maxrss=")[1].split(",")[0]) < 250_000


@pytest.fixture(scope="module", params=["soboljk", "dnet"])
def largest_table(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("table") / "largest.txt"
    if request.param == "dnet":
        path.write_text("100000\n64\n30\n" + ("123456789 " * 64 + "\n") * 100_000)
    else:
        path.write_text("".join(f"{d} 1 0 1\n" for d in range(2, 100_001)))
    return path


@pytest.mark.parametrize("options", ["", "--format bin", "--layout dim-major"])
def test_memory_is_bounded_with_the_largest_table(program, largest_table, options):
    paths = "--dist brownian -d 100000 -n 128 --bits 64 --scramble owen --seed 1"
    test_memory_is_bounded(program, f"{paths} --directions {largest_table} {options}")


def test_workers_do_not_compile_side_by_side(quasirand_cli, on_double, tmp_path):
    record = tmp_path / "compilations"
    draw = "generate -d 2 -n 2^17 --dist [normal,uniform] --layout dim-major --threads 8"
    quasirand_cli(f"{draw} --device cuda", env=on_double | {"DOUBLE_COMPILATIONS": str(record)})
    # One for the whole list, which checks the draw, and one for each dimension's band.
    assert len(record.read_text().split()) == 3


@pytest.mark.parametrize("options", ["--format bin", "--layout dim-major --dist normal"])
def test_memory_is_bounded_from_a_gpu(cuda, program, options, tmp_path, monkeypatch):
    monkeypatch.setenv("QUASIRAND_CACHE_DIR", str(tmp_path))
    for _ in "compiling", "cached":
        test_memory_is_bounded(program, f"-d 32 -n 2^22 --device cuda {options}")
