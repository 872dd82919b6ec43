"""The threads, memory and time that a job asks for, from the size of its table."""

import json
import os
from typing import Any

CLUSTER_THREADS = 4
START_UP_MB = 600


def threads(workflow: Any, input: Any, all_from_mb: float) -> int:
    """On a small table the time goes to imports and figures, so jobs do better side by side."""
    if _table_mb(input) < all_from_mb:
        return 1
    return (workflow.resource_settings.cores or 1) if workflow.local_exec else CLUSTER_THREADS


def memory_mb(wildcards: Any, input: Any, attempt: int) -> int:
    return round(attempt * (START_UP_MB + 6 * _table_mb(input)))


def minutes(wildcards: Any, input: Any, attempt: int) -> int:
    return round(attempt * (60 + _table_mb(input)))


def _table_mb(input: Any) -> float:
    """The size of the numeric matrix or, until `clean` has counted it, of the file."""
    if os.path.exists(input.get("clean", "")):
        with open(input.clean, encoding="utf-8") as file:
            summary = json.load(file)["summary"]
        return 8e-6 * summary["rows"]["used"] * len(summary["variables"])
    return 1e-6 * os.path.getsize(input.data) if os.path.exists(input.get("data", "")) else 0
