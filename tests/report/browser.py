"""Opens a page in headless Chromium at given widths, and reports what is wrong with it."""

import json
import os
import re
import shutil
import subprocess
from html import unescape
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pytest

# The page has no script of its own, so this one inspects it from outside, in a frame of each width.
HARNESS = """<!DOCTYPE html><meta charset="utf-8"><body>%s<pre></pre><script>
addEventListener("load", () => {
  const found = [...document.querySelectorAll("iframe")].map(frame => {
    const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)];
    all("details").forEach(details => details.open = true);
    const width = page.documentElement.clientWidth;
    return {
      wide: all("body *:not(.scroll *)")
        .filter(element => element.getBoundingClientRect().right > width + 0.5).map(element => element.tagName)
        .concat(page.documentElement.scrollWidth > width ? ["the page"] : []),
      requests: frame.contentWindow.performance.getEntriesByType("resource").map(entry => entry.name)
        .concat(all("[src], link").map(element => element.src || element.href))
        .filter(address => !address.startsWith("data:")),
      images: all("img").filter(image => !image.naturalWidth).map(image => image.alt),
      anchors: all("a[href^='#']").map(link => link.hash).filter(hash => !page.getElementById(hash.slice(1))),
      links: all("a").map(link => link.href),
    };
  });
  document.querySelector("pre").textContent = JSON.stringify(found);
});
</script>"""
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--allow-file-access-from-files",
    "--enable-logging=stderr",
]


def chromium():
    found = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH")
    return found


def faults(page, scratch, widths=(1280, 360)):
    """The faults by kind, with only the kinds that have any."""
    frames = "".join(f'<iframe width="{width}" height="800" src="{page.as_uri()}"></iframe>' for width in widths)
    harness = scratch / "harness.html"
    harness.write_text(HARNESS % frames, encoding="utf-8")
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [chromium(), *FLAGS, *as_root, f"--user-data-dir={scratch / 'profile'}", "--dump-dom", harness.as_uri()]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", timeout=180, check=True)
    seen = json.loads(unescape(re.search(r"<pre>(.*?)</pre>", done.stdout, re.S)[1]))
    found = {kind: sorted({item for frame in seen for item in frame[kind]}) for kind in seen[0]}
    found["links"] = [link for link in found["links"] if not _is_file(link)]
    found["console"] = [line for line in done.stderr.splitlines() if ":CONSOLE" in line]
    return {kind: items for kind, items in found.items() if items}


def _is_file(link):
    address = urlsplit(link)
    return address.scheme == "file" and Path(url2pathname(address.path)).is_file()
