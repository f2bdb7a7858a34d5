"""What the tests of reports share."""

import json
import re
from pathlib import Path

STORED = Path(__file__).parent / "results"
CHROMIUM_FLAGS = [
    "--headless=new",
    "--no-sandbox",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
SETTLE = "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))"


def stored(name):
    """A result as an earlier release printed it. These files never change."""
    return json.loads((STORED / f"{name}.json").read_text())


def embedded_result(page):
    """The result that is embedded in a report's page."""
    return json.loads(re.search(r'id="result">\n(.*)\n</script>', page.read_bytes().decode())[1])


def draw(project, result, status=0):
    project.write("result.json", json.dumps(result))
    return project.call("report", "result.json", "-o", "page.html", "--json", status=status)
