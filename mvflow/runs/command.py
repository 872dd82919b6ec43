"""The command that starts a job."""

import hashlib
import json
import sys
from pathlib import Path
from typing import Any

from mvflow.runs import server

LAUNCH = str(Path(__file__).with_name("launch.py"))


def command(workflow: Any, job: dict[str, Any], threads: int) -> list[str]:
    """The job is described in a file, since Snakemake prints a command that fails. The rule adds the log's path."""
    text = json.dumps(job).encode()
    file = server.private_folder() / f"{hashlib.sha256(text).hexdigest()[:16]}.json"
    if not file.exists():
        file.write_bytes(text)
    if threads == 1 and (address := start_server(workflow)):
        return [sys.executable, "-I", "-S", LAUNCH, f"--server={address}", str(file)]
    python = "python" if workflow.deployment_settings.deployment_method else sys.executable
    return [python, "-P", LAUNCH, "--server=", str(file)]


def start_server(workflow: Any) -> str | None:
    """Its address, if jobs run on this machine and in Snakemake's own environment."""
    is_local = is_executing(workflow) and workflow.is_main_process and workflow.local_exec and not workflow.touch
    return server.start() if is_local and not workflow.deployment_settings.deployment_method else None


def is_executing(workflow: Any) -> bool:
    return workflow.executor_plugin is not None and not workflow.dryrun
