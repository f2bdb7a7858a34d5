"""Measures the processor time and peak memory of a command."""

import sys

from project import skip_if_sanitized

# A child's peak memory starts at its parent's size, so a small process starts the program.
METER = """
import os, sys
_, status, used = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
open("used", "w").write(f"{used.ru_utime + used.ru_stime} {used.ru_maxrss * 1024}")
sys.exit(os.waitstatus_to_exitcode(status))
"""


def measure(project, *words, status):
    """Gives what was printed, the seconds, and the peak in bytes."""
    skip_if_sanitized()
    project.wrapper = [sys.executable, "-S", "-c", METER]
    done = project.call(*words, status=status)
    seconds, peak = (project.folder / "used").read_text().split()
    return done.stderr + done.stdout, float(seconds), int(peak)
