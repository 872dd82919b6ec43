"""Build a pinned environment under .envs/ and work in it. Needs only Python 3.15 or later.

  python envs/bootstrap.py examples [ARGS]   run the bundled examples, without R; ARGS go to `mvflow run`
  python envs/bootstrap.py test [ARGS]       run every test, with R from conda-forge; ARGS go to pytest
  python envs/bootstrap.py run COMMAND ...   run any command in the environment of the tests

Commands run in the project's root. An environment is built again when a pin changes.
"""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import venv
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PINS = ROOT / "envs"
ENVS = ROOT / ".envs"

FETCH_MICROMAMBA = """
import asyncio, sys
import rattler

async def fetch():
    machine = rattler.VirtualPackage.detect()
    packages = await rattler.solve(["conda-forge"], ["micromamba=2"], virtual_packages=machine)
    await rattler.install(packages, sys.argv[1], show_progress=False)

asyncio.run(fetch())
"""


def call(*command: object) -> None:
    # The user's own R and Python packages must not stand in for the pinned ones.
    foreign = {"PYTHONPATH", "R_HOME", "R_LIBS", "R_LIBS_SITE"}
    dropped = foreign | {"PYTHONDONTWRITEBYTECODE"}  # which would make every job compile mvflow again
    variables = {name: value for name, value in os.environ.items() if name not in dropped}
    variables.update(PYTHONNOUSERSITE="1", R_LIBS_USER="NULL")
    variables.setdefault("MAMBA_ROOT_PREFIX", str(ENVS / "mamba"))  # where micromamba keeps its downloads
    subprocess.run([str(word) for word in command], cwd=ROOT, env=variables, check=True)


def pins(operator: str, *files: str) -> list[str]:
    """The pins in conda files: with "=" those from conda-forge, with "==" those from PyPI."""
    text = "\n".join((PINS / name).read_text(encoding="utf-8") for name in files)
    return sorted(set(re.findall(rf"^ +- ([\w.-]+{operator}\d\S*)", text, re.MULTILINE)))


def pip_install(prefix: Path, *packages: str) -> None:
    python = prefix / "bin" / "python"
    call(python, "-m", "pip", "install", "--quiet", "--constraint", PINS / "constraints.txt", *packages)


def environment(name: str, build: Callable[[Path], None]) -> Path:
    """The folder of an environment, built first unless it is complete and up to date."""
    prefix = ENVS / name
    sources = [ROOT / "pyproject.toml", PINS / "constraints.txt", *sorted(PINS.glob("*.yaml"))]
    # An environment holds absolute paths, so it is also stale once the checkout has moved.
    wanted = hashlib.sha256(bytes(ROOT) + b"".join(path.read_bytes() for path in sources)).hexdigest()
    stamp = prefix / "built-from"
    if not stamp.exists() or stamp.read_text() != wanted:
        print(f"Building {prefix}. This can take a few minutes.", file=sys.stderr, flush=True)
        shutil.rmtree(prefix, ignore_errors=True)
        build(prefix)
        stamp.write_text(wanted)
    return prefix


def build_examples(prefix: Path) -> None:
    venv.create(prefix, with_pip=True, symlinks=True)
    pip_install(prefix, *pins("==", "mvflow.yaml"), "--editable", ".")


def build_micromamba(prefix: Path) -> None:
    venv.create(prefix / "fetcher", with_pip=True, symlinks=True)
    pip_install(prefix / "fetcher", "py-rattler")
    call(prefix / "fetcher" / "bin" / "python", "-c", FETCH_MICROMAMBA, prefix)


def micromamba() -> object:
    return shutil.which("micromamba") or environment("micromamba", build_micromamba) / "bin" / "micromamba"


def build_test(prefix: Path) -> None:
    files = "mvflow.yaml", "r.yaml", "test.yaml"
    channel = "--override-channels", "--channel", "conda-forge"
    call(micromamba(), "create", "--yes", "--quiet", "--prefix", prefix, *channel, *pins("=", *files))
    pip_install(prefix, *pins("==", *files), "--editable", ".[dev]")


def run_with_r(*command: str) -> None:
    # Activated, since rpy2 would otherwise pick up a system R.
    call(micromamba(), "run", "--prefix", environment("test", build_test), *command)


def main(arguments: list[str]) -> None:
    action, *rest = arguments or ["--help"]
    if action == "examples":
        call(environment("examples", build_examples) / "bin" / "mvflow", "run", "config/config.yaml", *rest)
    elif action == "test":
        # A file's tests stay on one worker, where they share its fixtures.
        run_with_r("pytest", "--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile", *rest)
    elif action == "run" and rest:
        run_with_r(*rest)
    elif action in ("-h", "--help"):
        print(__doc__)
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    if sys.version_info < (3, 15):  # noqa: UP036 (this script is the first thing that a user runs)
        sys.exit("mvflow needs Python 3.15 or later.")
    try:
        main(sys.argv[1:])
    except subprocess.CalledProcessError as failure:  # the command has said why
        sys.exit(failure.returncode)
    except KeyboardInterrupt:
        sys.exit(130)
