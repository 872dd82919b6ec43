"""The command line that starts a job."""

import json
import sys
from pathlib import Path

from mvflow.jobs.job import Job
from mvflow.jobs.server import private_folder

LAUNCH = str(Path(__file__).with_name("launch.py"))


def command_for(job: Job, server: str, is_deployed: bool) -> list[str]:
    """`server` is an address, or empty. A job that is deployed, as with conda, takes its environment's Python."""
    text = json.dumps(vars(job))  # too long for an argument, if it lists a wide table's variables
    file = Path(private_folder().name, f"{abs(hash(text))}.json")
    if not file.exists():
        file.write_text(text, encoding="utf-8")
    if server:
        return [sys.executable, "-I", "-S", LAUNCH, server, str(file)]
    return ["python" if is_deployed else sys.executable, "-P", LAUNCH, str(file)]
