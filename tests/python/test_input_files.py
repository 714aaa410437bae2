"""`--times` and `--covariance`, from files as people and their tools save them."""

import io
import resource

import numpy as np
import pytest

from quasirand import Sobol

TIMES = [0.25, 0.5, 2]
COVARIANCE = [[0.04, -0.012], [-0.012, 0.09]]
PATHS = "generate --scramble owen --seed 1 -n 8 --dist brownian"


@pytest.fixture
def run(quasirand_cli, tmp_path):
    def run(options, text, **keywords):
        (tmp_path / "f").write_bytes(text if isinstance(text, bytes) else text.encode())
        return quasirand_cli(f"{PATHS} {options}", **keywords)

    return run


def values(done):
    return np.loadtxt(io.BytesIO(done.stdout), delimiter=",", ndmin=2)


@pytest.mark.parametrize(
    "text",
    [
        "0.25\n0.5\n2\n",
        "0.25,0.5,2",
        "0.25 0.5   2 # years",
        "\ufeffFixings 2027\r\n\r\n0.25;0.5;2;;\r\n",
        "Fixings 2027\ntime in years\n0.25\n\n0.5\n2",
        "Fixings, by the desk\nt1\n0.25\n0.5\n2",
        "# saved by NumPy\n2.5e-01\n5e-01\n#0.75\n2e+00\n# end",
        "\u200b0.25\n0.5\u00a0\n2",
        "0.25\r0.5\r2",
        '"time"\n"0.25"\n"0.5"\n"2"',
        '"time\nin years"\n0.25\n0.5\n2',
        "\ttime\n\t0.25\n\t0.5\n\t2",
        ",0\n0,0.25\n1,0.5\n2,2\n",
        ",t\n0,0.25\n1,0.5\n2,2\n",
        "0,0.25\n1,0.5\n2,2\n",
        "0,1,2\n0.25,0.5,2\n",
        ",0,1,2\n0,0.25,0.5,2\n",
        "3M,6M,2Y\n0.25,0.5,2\n",
        "times,0.25,0.5,2",
        'Schedule 7\n2027-01-04\n""\ntime\n0.25\n0.5\n2',
        "Schedule\ntime\n0.25\n0.5\n2",
        "t,tenor\n0.25,3M\n0.5,6M\n2,2Y",
        "Title,\ntenor,t\n3M,0.25\n6M,0.5\n2Y,2",
        '"x"\n"1" 0.25\n"2" 0.5\n"3" 2',
        '"","V1"\n"1",0.25\n"2",0.5\n"3",2',
        "Zeit\n0,25\n0,5\n2",
        '0.25 # 3m "\n0.5 # 6m "\n2 # 2y',
        ",t\n2,0.25\n3,0.5\n7,2",
        ",0,1,2\n5,0.25,0.5,2",
        "step,time\n1,0.25\n2,0.5\n3,2",
        "#NOTE\n#N=3\nColumn 1\n0.25\n0.5\n2",
        "0,25;0,5;2",
        '"0,25","0,5","2"',
        "\ufeff0.25\r\n0.5\r\n2\r\n".encode("utf-16-le"),
        "\ufefftime\t0.25\t0.5\t2".encode("utf-16-be"),
        "Échéances\n0.25\n0.5\n2".encode("cp1252"),
    ],
)
def test_times(run, text):
    done = run("--times f", text)
    assert np.array_equal(values(done), Sobol(3, "owen", 1).brownian(8, TIMES))
    assert done.stderr == b"f: 3 times, from 0.25 to 2\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (",t\n0,0.25\n1,\n2,1", "line 3 has an empty cell"),
        (",t\n0,\n1,0.5\n2,1", "line 2 has an empty cell"),
        (",t\n0,0.25\n1,0.5\n2,", "line 4 has an empty cell"),
        ("month,t\nJan,\nFeb,0.5\nMar,1", "line 2 has an empty cell"),
        ("month,t\nJan,#REF!\nFeb,0.5\nMar,1", "line 2: `#REF!`"),
        ('t\n0.25\n""\n1', "line 3 has an empty cell"),
        ('t\n""\n0.5\n1', "line 2 has an empty cell"),
        ("a,b,c\n,0.5,1", "line 2 has an empty cell"),
        ("a,b,c\n0.25,0.5,", "line 2 has an empty cell"),
        ("0.25\n#CALC!\n1", "line 2: `#CALC!`"),
        ("#WERT!\n0.5\n1", "line 1: `#WERT!`"),
        ("t\n###\n0.5\n1", "line 2: `###`"),
        ("0.25 0.5 #N/A 1", "line 1: `#N/A`"),
        ("#N/A,0.5,1", "line 1: `#N/A`"),
        ("time\nl.5\n2\n3", "line 2: `l.5`"),
        ("time\nO.25\n2", "line 2: `O.25`"),
        ("time\ninf\n2", "line 2: `inf`"),
        ("time\nabout 1\n2", "line 2: `about 1`"),
        ("time\npending\n2", "line 2: `pending`"),
        ("tenor,t\n3M,0.25\n6M,0.5\nTotal,0.75", "line 4 is a total"),
        ("0.2x\n0.5\n", "line 1: `0.2x`"),
        ("n/a\n0.5\n1\n", "line 1: `n/a`"),
        ("-\n0.5\n1\n", "line 1: `-`"),
        ("\uff11\n2\n3\n", "line 1: `\uff11`"),
        ("0.25\nnan\n1", "line 2: `nan`"),
        ("2027-01-31\n2027-02-28", "line 1: `2027-01-31`"),
        ("0.25\r\n\r\n0.5\r\nnot fixed yet", "line 4: `not fixed yet`"),
        ("Zeit\n0,5", "comma"),
        ("0,5\n1,5", "comma"),
        ("1,000\n2,500", "comma"),
        ("500;1,000;2,500", "comma"),
        ("0.25,0.5\n1,2.5", "one row or one column"),
        ("time,sigma\n1,.2\n2,.22\n3,.25", "one row or one column"),
        ("30,60\n90,120\n150,180", "comma"),
        ("30,60\n90", "comma"),
        ("1 week\n2 months", "line 1: `week`"),
        *(
            (f"0.25\n{lost}\n1", "line 2: `#")
            for lost in ("#¡DIV/0!", "#¿NOMBRE?", "#I/T", "#Error", "#" * 14)
        ),
        *(
            (f"{lost}\n0.5\n1", "line 1: `")
            for lost in ("NaT", "Err:502", "t = 0.25", "times 0.1 0.2 0.3")
        ),
        ("ON,0.003,first\n1W,0.02\n1M,0.08", "line 1: `first`"),
        ("time\n", "no numbers"),
        ("", "no numbers"),
    ],
)
def test_a_time_is_never_dropped_or_invented(run, text, cause):
    assert cause in run("--times f", text, status=1).stderr.decode()


@pytest.mark.parametrize(
    "text",
    [
        "0.04,-0.012\n-0.012,0.09\n",
        "# C\n 4e-02  -1.2e-02\n-1.2e-02 9e-02 # last\n",
        "Risk\r;A;B\rA;0.04;-0.012\r;;\rB;-0.012;0.09",
        "Risk, by desk, in 2027, 4\nA,B\n0.04,-0.012\n-0.012,0.09\nSource: desk",
        "Risk,,,\n,,A,B\n,A,0.04,\u22120.012\n,B,\u22120.012,0.09",
        ";A;B\nA;0,04;-0,012\nB;-0,012;0,09",
        'name,A,B\n"A, Inc.",0.04,-0.012\nB,-0.012,0.09',
        ",0,1\n0,0.04,-0.012\n1,-0.012,0.09\n",
        "0,1\n0.04,-0.012\n-0.012,0.09\n",
        "0,0.04,-0.012\n1,-0.012,0.09\n",
        ",9984,4502\n9984,0.04,-0.012\n4502,-0.012,0.09",
        "tenor,0.5,1.5\n0.5,0.04,-0.012\n1.5,-0.012,0.09",
        "Curve,5Y,30Y\n5Y,0.04,-0.012\n30Y,-0.012,0.09",
        ",Book #1,Book #2\nBook #1,0.04,-0.012\nBook #2,-0.012,0.09",
        ",name,A,B\n0,A,0.04,-0.012\n1,B,-0.012,0.09",
        ",A,B\nB,-0.012,0.09\nA,0.04,-0.012",
        '"V1" "V2"\n"1" 0.04 -0.012\n"2" -0.012 0.09',
        "       0      1\n0  0.040 -0.012\n1 -0.012  0.090",
        "\ufeff0.04\t-0.012\r\n-0.012\t0.09".encode("utf-16-le"),
    ],
)
def test_covariances(run, text):
    done = run("-d 2 --covariance f", text)
    expected = Sobol(2, "owen", 1).brownian(8, [1], covariance=COVARIANCE)
    assert np.array_equal(values(done), expected[:, :, 0])
    assert done.stderr == b"f: 2 by 2, with variances from 0.04 to 0.09\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (",0.5,0\n0.5,1,0\n0,0,1", "line 1 has an empty cell"),
        (",0,0\n0,1,0\n0,0,1", "line 1 has an empty cell"),
        (",A,B,C\nA,,1,2\nB,1,5,0\nC,2,0,6", "line 2 has an empty cell"),
        ("A,,1,2\nB,1,5,0\nC,2,0,6", "line 1 has an empty cell"),
        ("inf,0.5,0.2\n0.5,1,0\n0.2,0,1", "line 1: `inf`"),
        ("1,,0\n0,1,0\n0,0,1", "line 1 has an empty cell"),
        ("A,B,C\n,,\n,2,1\n,1,2", "line 3 has an empty cell"),
        ("A,B,C\n2,1,\n1,2,\n,,", "line 2 has an empty cell"),
        (",A,B,C\nA,,,\nB,,2,1\nC,,1,2", "line 3 has an empty cell"),
        ("#N/A,#N/A\n#N/A,1", "line 1: `#N/A`"),
        ("1,#DIV/0!\n#DIV/0!,#DIV/0!", "`#DIV/0!`"),
        ("-,-,-\n-,1,0.5\n-,0.5,1", "line 1: `-`"),
        ("Err:502,Err:502,Err:502\nErr:502,1,0.5\nErr:502,0.5,1", "line 1: `Err:502`"),
        ("1\n0.5,1\n", "not square"),
        ("1,0.5,0\n0.5,1,0", "not square"),
        ("1,0,0.5\n2,0.5,1\n4,1,1\n4,1,1", "not square"),
        ("A,B,C\n1,0,0\n0,1,0", "not square"),
        (",A,B\nB,1,0\nC,0,1", "names differ"),
        (",A,B\nA,100%,60%\nB,60%,100%", "line 2: `60%` is no number"),
    ],
)
def test_an_entry_is_never_dropped_or_invented(run, text, cause):
    assert cause in run("-d 6 --covariance f", text, status=1).stderr.decode()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (",A,B\nA,1,0.5\nB,0.4,1", "entry [`A`][`B`] is 0.5, but [`B`][`A`] is 0.4"),
        (",1,0\n0,0.4,1\n1,1,0.5", "entry [`1`][`0`] is 0.5, but [`0`][`1`] is 0.4"),
        ("1,0.5\n0.4,1", "entry [0][1] is 0.5, but [1][0] is 0.4; rows and columns count from 0"),
    ],
)
def test_an_impossible_matrix_is_refused_in_its_files_terms(run, text, cause):
    message = run("-d 2 --covariance f", text, status=1).stderr.decode()
    assert f"f: the covariance is not symmetric: {cause}" in message


def test_sizes_must_agree(run):
    assert b"need 2 dimensions" in run("-d 3 --times f", "1 2", status=1).stderr
    assert b"no multiple of 2" in run("-d 5 --factors 2", "", status=1).stderr


def test_an_error_shows_only_the_start_of_a_cell_and_no_control_character(run):
    message = run("--times f", "1\n\x1b[2J\u202e" + "x" * 10**6 + "\n2", status=1).stderr.decode()
    assert len(message) < 120 and message[:-1].isprintable()


@pytest.mark.parametrize(
    ("options", "separator", "count", "cause"),
    [
        ("--times f", "\n", 7_000_000, "more than 1048576 times"),
        ("--times f", ",", 7_000_000, "2^20 cells"),
        ("-d 2 --covariance f", "\n", 7_000_000, "at most 1024 rows"),
        ("--times f --factors 3000", "\n", 21_201, "too many dimensions"),
    ],
)
def test_sizes_are_refused_before_they_take_memory(run, options, separator, count, cause):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (256 << 20, 256 << 20))

    text = separator.join(map(str, range(1, count + 1)))
    assert cause in run(options, text, status=1, preexec_fn=cap).stderr.decode()
