"""Fails if modules import each other in a cycle, or against the order of stages and layers."""

import ast
import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1] / "src"
FOUNDATIONS = (
    "cache constants element error interrupt lock math memo runtime sheet simd system threads"
)
# A folder may import only from those before it. The files that are not named come last.
ORDER = [
    FOUNDATIONS,
    "recipe",
    "words",
    "map",
    "distributions",
    "marginals",
    "combine",
    "sink",
    "backend",
]

PACKAGE = SOURCE.parent / "python" / "quasirand"
# A Python module may import only from those before it, and no front end from another.
LAYERS = [
    "_native _checks _progress _repeats",
    "_device_array _arrays _frameworks",
    "_inverse _quantiles _families",
    "_marginals _coordinates _draw _named",
    "_cursor _sobol",
    "_estimate _settings _integral _integrate",
    "_cluster _handles _operator _xla",
]

Module = tuple[str, ...]


def module_of(file: Path) -> Module:
    parts = file.relative_to(SOURCE).with_suffix("").parts
    return parts[:-1] if parts[-1] in ("mod", "lib") else parts


def expand(tree: str) -> list[str]:
    """`a::{b, c::{d, e}}` as its three paths."""
    innermost = re.compile(r"([\w:]*)\{([^{}]*)\}")
    while innermost.search(tree):
        tree = innermost.sub(
            lambda group: ",".join(group[1] + path for path in group[2].split(",") if path), tree
        )
    return tree.split(",")


def named_paths(file: Path, modules: set[Module]) -> Iterator[Module]:
    """Each of the crate's paths that the file's code names, from the crate's root."""
    code, here = re.sub(r"//.*", "", file.read_text()), module_of(file)
    trees = [re.sub(r" as \w+|\s", "", tree) for tree in re.findall(r"\buse ([^;]+);", code)]
    inline = re.findall(r"\bcrate(?:::\w+)+", re.sub(r"\buse [^;]+;", "", code))
    for path in [path for tree in trees for path in expand(tree)] + inline:
        first, *rest = path.split("::")
        if first == "crate":
            yield tuple(rest)
        elif first == "super":
            yield (*here[:-1], *rest)
        elif (*here, first) in modules:
            yield (*here, first, *rest)


def stage(module: Module) -> int:
    stages = (k for k, names in enumerate(ORDER) if module and module[0] in names.split())
    return next(stages, len(ORDER))


def check_python() -> None:
    order = " ".join(LAYERS).split()
    for file in PACKAGE.glob("*.py"):
        if file.stem not in order and file.stem.startswith("_") and file.stem != "__init__":
            sys.exit(f"{file} is in no layer")
        earlier = order[: order.index(file.stem)] if file.stem in order else order
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.ImportFrom) and node.level:
                for name in [node.module] if node.module else [alias.name for alias in node.names]:
                    if name not in earlier:
                        sys.exit(f"{file} imports {name}, which is of a later layer")


def check_rust() -> None:
    files = {module_of(file): file for file in SOURCE.rglob("*.rs")}
    imports: dict[Module, set[Module]] = {module: set() for module in files}
    for module, file in files.items():
        for path in named_paths(file, set(files)):
            imported = max((other for other in files if path[: len(other)] == other), key=len)
            if stage(imported) > stage(module):
                sys.exit(f"{file} imports {files[imported]}, which is of a later stage")
            imports[module] |= {imported} - {module}
    try:
        graphlib.TopologicalSorter(imports).prepare()
    except graphlib.CycleError as error:
        sys.exit("these import each other: " + ", ".join(str(files[m]) for m in error.args[1][1:]))


if __name__ == "__main__":
    check_rust()
    check_python()
