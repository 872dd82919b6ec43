"""Opens a page in headless Chromium as on a desk, a phone and paper, and reports what is wrong with it."""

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
    const onPaper = frame.name === "print";
    for (const rule of onPaper ? [...page.styleSheets].flatMap(sheet => [...sheet.cssRules]) : []) {
      if (rule.media) rule.media.mediaText = rule.media.mediaText === "print" ? "all" : "not all";
    }
    const width = page.documentElement.clientWidth, box = element => element.getBoundingClientRect();
    const titleOf = table => `${frame.name}: ${table.parentElement.ariaLabel}`;
    const rowsOf = table => [...table.querySelectorAll("tbody tr:not(.band)")];
    // Paper must show every column. A screen shows the rows' names and the next column, and the names after scrolling.
    const hides = table => {
      const holder = table.parentElement, edge = box(holder);
      if (onPaper) return box(table).right > width + 0.5;
      const cut = rowsOf(table).some(row => box(row.cells[1]).right > edge.right + 0.5);
      holder.scrollLeft = holder.scrollWidth;
      return cut || rowsOf(table).some(row => box(row.cells[0]).left < edge.left - 0.5);
    };
    // A figure's text is 8 pt, which is 10.7 px at the figure's own width.
    const textSize = image => 10.7 * box(image).width / image.naturalWidth;
    return {
      wide: all("body *:not(.scroll *)")
        .filter(element => element.getBoundingClientRect().right > width + 0.5).map(element => element.tagName)
        .concat(page.documentElement.scrollWidth > width ? ["the page"] : []),
      tables: all("table").filter(hides).map(titleOf),
      small: all("img").filter(image => textSize(image) < 9).map(image => image.alt),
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
WIDTHS = {"desk": 1280, "phone": 390, "small phone": 360, "print": 673}  # the last is A4 less its margins
FLAGS = [
    "--hide-scrollbars",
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


def faults(page, scratch):
    """The faults by kind, with only the kinds that have any."""
    frames = "".join(
        f'<iframe name="{name}" width="{width}" height="800" src="{page.as_uri()}"></iframe>'
        for name, width in WIDTHS.items()
    )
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
