"""The manual's examples and links. `cargo test` runs its Rust examples."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def read(page: str) -> str:
    return (ROOT / "docs" / page).read_text()


RECIPES = dict(re.findall(r"(?ms)^## ([^\n]*)(.*?)(?=^## |\Z)", read("recipes.md")))
# Only one of CI's environments has the frameworks.
FRAMEWORKS_RECIPE = RECIPES.pop("Feed PyTorch or JAX")


def blocks(text: str, language: str) -> str:
    return "\n".join(re.findall(rf"(?ms)^```{language}\n(.*?)^```", text))


def run_python(script: str, folder: Path | None = None) -> None:
    """Runs it, and requires what its comments say that it prints."""
    environment = os.environ | {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
    output = subprocess.check_output(
        [sys.executable, "-c", script], env=environment, cwd=folder, text=True
    )
    lines = iter(output.splitlines())
    for expected in re.findall(r"# prints (.*)", script):
        assert expected in lines, output


def run_shell(script: str, program: Path, folder: Path) -> str:
    """Runs it in `folder`, which stands for both the repository's root and the home folder."""
    (folder / "examples").symlink_to(ROOT / "examples")
    script = script.replace("capi/install", f"'{ROOT}/capi/install'").replace("~/", f"{folder}/")
    path = f"{program.parent}:{Path(sys.executable).parent}:{os.environ['PATH']}"
    command = ["bash", "-eo", "pipefail", "-c", script]
    return subprocess.check_output(command, cwd=folder, env=os.environ | {"PATH": path}, text=True)


@pytest.mark.parametrize("page", ["cli.md", "paths.md"])
def test_shell_examples(program, tmp_path, page):
    script = blocks(read(page), "sh")
    assert "quasirand generate" in script
    run_shell(script, program, tmp_path)


@pytest.mark.parametrize(
    "page",
    ["../README.md", "tutorial.md", "python.md", "distributions.md", "paths.md", "integration.md"],
)
def test_python_examples(page):
    script = blocks(read(page), "python")
    assert "quasirand" in script
    run_python(script)


@pytest.mark.parametrize("title", RECIPES)
def test_recipes(program, tmp_path, title):
    recipe = RECIPES[title]
    assert any(blocks(recipe, language) for language in ("python", "sh", "rust"))
    run_python(blocks(recipe, "python"), tmp_path)
    assert blocks(recipe, "text") in run_shell(blocks(recipe, "sh"), program, tmp_path)


@pytest.mark.parametrize("text", [read("frameworks.md"), FRAMEWORKS_RECIPE], ids=["page", "recipe"])
def test_the_frameworks_page(text):
    for framework in "jax", "torch":
        pytest.importorskip(framework)
    script = blocks(text, "python")
    assert "quasirand.jax" in script and "quasirand.torch" in script
    run_python(script)


def test_a_derivative_in_pytorch():
    pytest.importorskip("torch")
    run_python("import numpy as np, quasirand\n" + blocks(read("integration.md"), "python torch"))


def test_the_quantile_recipes_interval_covers():
    script = blocks(RECIPES["Estimate a quantile"], "python")

    def run(n, seed):
        names = {"print": len}
        exec(script.replace("seed=1", f"seed={seed}").replace("4096", str(n)), names)
        return names

    exact = run(2**19, 1000)["at_risk"]
    runs = [run(4096, seed) for seed in range(200)]
    assert sum(names["low"] <= exact <= names["high"] for names in runs) >= 184


@pytest.mark.parametrize("page", ["python.md", "integration.md", "kernels.md", "sampler.md"])
def test_gpu_examples(cuda, page):
    for framework in "cupy", "jax", "torch":
        pytest.importorskip(framework)
    run_python("import quasirand\n" + blocks(read(page), "python gpu"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?ms)^```.*?^```", "", page.read_text())
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
            assert anchor.replace("-", " ") in headings, f"{path}#{anchor}"
