"""A pytest plugin that writes one line of TAP for each test to file descriptor 3.

tests/program/run loads it, and prints the plan after the last session."""

import os

TAP_DESCRIPTOR = 3


class TapReport:
    def __init__(self):
        self.reports = {}  # of the phases so far, by test

    def write(self, reports):
        """A test's setup, call and teardown have a report each. The worst is its outcome."""
        failed = [report for report in reports if report.failed]
        skipped = [report for report in reports if report.skipped]
        line = f"{'not ok' if failed else 'ok'} - {reports[0].nodeid.replace('#', '')}"
        if skipped and not failed:
            line += f" # SKIP {skipped[0].longrepr[2].removeprefix('Skipped: ')}"
        details = "\n".join(str(report.longrepr) for report in failed) or reports[-1].capstdout
        text = "\n# ".join([line, *details.splitlines()]) + "\n"
        os.write(TAP_DESCRIPTOR, text.encode(errors="replace"))

    def pytest_runtest_logreport(self, report):
        self.reports.setdefault(report.nodeid, []).append(report)
        if report.when not in ("setup", "call"):  # the teardown, or the crash of a worker
            self.write(self.reports.pop(report.nodeid))

    def pytest_collectreport(self, report):
        if not report.passed:
            self.write([report])


def pytest_configure(config):
    if not hasattr(config, "workerinput"):  # xdist's workers report to the main process
        config.pluginmanager.register(TapReport())
