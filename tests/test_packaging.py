import ast
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import nbformat
import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from analysis.cli import main
from tests.support import ROOT

# The package's own install brings these. env.yml does not take them from conda-forge.
FROM_PIP = {
    "pycocoevalcap",
    "genai-prices",
    "decord",
    "decord2",
    "simplemma",
    "datasets",
    "huggingface_hub",
    "peft",
    "transformers",
}
CONDA_NAMES = {"matplotlib": "matplotlib-base", "torch": "pytorch-cpu"}


def bounds(requirements):
    return dict(re.match(r"([\w-]+)([^;]*)", line).groups() for line in requirements)


def test_env_yml_and_pyproject_agree():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    *conda, pip = yaml.safe_load((ROOT / "env.yml").read_text())["dependencies"]
    extras = project["optional-dependencies"]
    wanted = bounds(project["dependencies"] + extras["local"] + extras["cluster"])
    expected = {CONDA_NAMES.get(name, name): bound for name, bound in wanted.items() if name not in FROM_PIP}
    assert {name: bound for name, bound in bounds(conda).items() if name not in ("python", "pip")} == expected
    assert pip == {"pip": ["-e .[local]"]}


@pytest.mark.parametrize(
    ("system", "machine", "expected"),
    [
        ("linux", "x86_64", ["decord"]),
        ("win32", "AMD64", ["decord"]),
        ("linux", "aarch64", ["decord2"]),
        ("darwin", "arm64", ["decord2"]),
        ("darwin", "x86_64", []),
    ],
)
def test_decord_is_asked_for_only_where_it_has_a_wheel(system, machine, expected):
    needed = map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
    here = {"sys_platform": system, "platform_machine": machine}
    assert [one.name for one in needed if "decord" in one.name and one.marker.evaluate(here)] == expected


def imported_modules(folder):
    """The top-level name of every module that a file under `folder` imports, also inside a function."""
    names = set()
    for path in folder.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                names.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.level == 0:
                names.add(node.module)
    return {name.partition(".")[0] for name in names}


@pytest.mark.slow
def test_every_library_that_the_package_imports_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [line for name, lines in project["optional-dependencies"].items() if name != "dev" for line in lines]
    declared = {canonicalize_name(name) for name in bounds(project["dependencies"] + extras)}
    modules = imported_modules(ROOT / "analysis") - sys.stdlib_module_names - {"analysis"}
    providers = packages_distributions()
    undeclared = [
        module for module in modules if declared.isdisjoint(map(canonicalize_name, providers.get(module, [module])))
    ]
    assert undeclared == [] and {"PIL", "torch"} <= modules


@pytest.mark.slow
def test_a_wheel_lays_out_a_workspace_on_its_own():
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", Path("dist").absolute()], cwd=ROOT, check=True
    )
    [wheel] = Path("dist").glob("*.whl")
    zipfile.ZipFile(wheel).extractall("site")
    script = """
import analysis.cli, analysis.benchmarks
print(analysis.__file__, len(analysis.benchmarks.get("exact").published()))
analysis.cli.main(["init", "../new"])
"""
    printed = subprocess.run(
        [sys.executable, "-c", script], cwd="site", capture_output=True, text=True, check=True
    ).stdout
    assert "site/analysis/__init__.py 12" in printed and Path("site/analysis/report/page.html").exists()
    assert {path.name for path in Path("new/notebooks").iterdir()} == {
        path.name for path in ROOT.glob("notebooks/*.ipynb")
    }


def test_init_keeps_an_edited_notebook():
    main(["init"])
    Path("notebooks/exact.ipynb").write_text("mine")
    assert main(["init"]) == 0 and Path("notebooks/exact.ipynb").read_text() == "mine"


def contents(folder="notebooks"):
    return {path.name: path.read_bytes() for path in Path(folder).glob("*.ipynb")}


def run_and_save(path, last_cell=""):
    """As JupyterLab leaves a notebook: with outputs, its own metadata, and a new cell after the last."""
    notebook = nbformat.read(path, 4)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.update(execution_count=1, outputs=[nbformat.v4.new_output("stream", text="done")])
    notebook.cells.append(nbformat.v4.new_code_cell(last_cell))
    notebook.metadata["language_info"] = {"name": "python", "version": "3.12.1"}
    nbformat.write(notebook, path)


def test_each_update_sets_an_edited_notebook_aside_and_loses_none():
    main(["init"])
    run_and_save("notebooks/exact.ipynb", "mine = 1")
    Path("notebooks/own.ipynb").write_text("own")
    first = contents()["exact.ipynb"]
    assert main(["init", "--update"]) == 0
    Path("notebooks/exact.ipynb").write_text("<<<<<<< a conflict")
    assert main(["init", "--update"]) == main(["init", "--update"]) == 0
    kept = {"own.ipynb": b"own", "exact-edited-1.ipynb": first, "exact-edited-2.ipynb": b"<<<<<<< a conflict"}
    assert contents() == contents(ROOT / "notebooks") | kept


@pytest.mark.needs("git")
@pytest.mark.parametrize("release", ["9893582", "62de0b7"])
def test_an_update_replaces_the_unedited_notebooks_of_a_release(release):
    if subprocess.run(["git", "archive", "-o", Path("old.zip").absolute(), release, "notebooks"], cwd=ROOT).returncode:
        pytest.skip("this checkout lacks the release's commit")
    zipfile.ZipFile("old.zip").extractall()
    run_and_save("notebooks/fitaqa.ipynb")
    assert main(["init", "--update"]) == 0 and contents() == contents(ROOT / "notebooks")


def test_a_later_version_knows_what_init_wrote(monkeypatch):
    main(["init", "study"])
    run_and_save("study/notebooks/exact.ipynb")
    shutil.copytree(ROOT / "notebooks", "later")
    run_and_save("later/exact.ipynb", "new = 1")
    monkeypatch.setattr("analysis.cli.notebooks.shipped", lambda: Path("later"))
    assert main(["init", "study"]) == 0 and contents("study/notebooks") != contents("later")
    assert main(["init", "study", "--update"]) == 0 and contents("study/notebooks") == contents("later")
