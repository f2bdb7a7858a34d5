"""An Octave that stays open between tests, with the MEX file built by its own script."""

import os
import queue
import re
import shutil
import signal
import subprocess
import tempfile
import threading
from functools import cache
from pathlib import Path

import pytest
from project import BUILD, ROOT, TIME_LIMIT

FOLDER = "bindings/matlab"
BINDING = ROOT / FOLDER
SCRIPTS = re.findall(r"```matlab\n(.*?)```", (ROOT / "docs" / "matlab.md").read_text(), re.DOTALL)
END = "<<end>>"
HELPERS = """
unsetenv('LD_PRELOAD');  % the compilers that it starts need no sanitizer
function varargout = search(varargin)
    [varargout{1:max(nargout, 1)}] = starling_particleswarm(varargin{:});
end
function options = quiet(varargin)
    options = struct('Display', 'off', varargin{:});
end
function value = note(value)
    global notes
    notes{end + 1} = value;
end
function list = noted()
    global notes
    [list, notes] = deal(notes, {});
end
function count = handles()
    [~, count] = starling_mex('count');
end
"""


class Octave:
    """An Octave process. It is interactive, so that Ctrl-C returns to the prompt."""

    def __init__(self, environment, *paths):
        if not (shutil.which("octave-cli") and shutil.which("mkoctfile")):
            pytest.skip("no Octave with mkoctfile")
        if preload := environment.get("STARLING_PRELOAD"):
            # The interpreter allocates too often to record a stack each time.
            options = f"{environment.get('ASAN_OPTIONS', '')}:detect_leaks=0:malloc_context_size=0"
            environment = environment | {"LD_PRELOAD": preload, "ASAN_OPTIONS": options}
        self.scripts = tempfile.TemporaryDirectory()
        self.count = 0
        self.lines = queue.Queue()
        self.process = subprocess.Popen(
            ["octave-cli", "-qfHi", "--no-line-editing", *(f"--path={path}" for path in paths)],
            env=environment | {"OPENBLAS_NUM_THREADS": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
        threading.Thread(target=self.read, daemon=True).start()
        self.type("PS1(''); crash_dumps_octave_core(false); page_output_immediately(true);")
        self(HELPERS)

    def read(self):
        for line in self.process.stdout:
            self.lines.put(line)
        self.lines.put(None)

    def type(self, line):
        self.process.stdin.write(line + "\n")
        self.process.stdin.flush()

    def read_until(self, mark):
        said = ""
        while (line := self.lines.get(timeout=TIME_LIMIT)) is not None and mark not in line:
            said += line
        assert line is not None, f"Octave ended: {said}"
        return said

    def begin(self, code):
        self.count += 1
        script = Path(self.scripts.name) / f"script_{self.count}.m"
        script.write_text(f"1;\n{code}\n")
        self.type(f"source('{script}')")

    def finish(self):
        self.type(f"disp('{END}'); fflush(stdout);")
        return self.read_until(END)

    def __call__(self, code):
        """Runs code, which must not fail or warn, and gives what it printed."""
        self.begin(code)
        said = self.finish()
        assert not any(word in said for word in ("error:", "warning:", "double:")), said
        return said

    def numbers(self, code, expression):
        return [
            float(word) for word in self(f"{code or 1};printf('%.17g\\n', {expression})").split()
        ]

    def refusal(self, code, identifier="starling:badInput"):
        self.begin(f"try\n{code};\ncatch e\nprintf('%s|%s\\n', e.identifier, e.message);\nend")
        found, _, message = self.finish().partition("|")
        assert found == identifier, found + message
        return message

    def warning(self, code):
        self.begin(code)
        said = self.finish()
        assert "warning:" in said and "error:" not in said, said
        return said

    def interrupt(self, code, mark):
        """Presses Ctrl-C once the code has printed the mark, and gives what it printed next."""
        self.begin(code)
        self.read_until(mark)
        self.process.send_signal(signal.SIGINT)
        return self.finish()

    def enter(self, project):
        self(f"cd('{project.folder}'); noted(); rng(1);")
        return self

    def leave(self):
        """Checks that the test has left no handle of the library open."""
        self("clear -variables; assert(handles(), 0)")

    def close(self):
        try:
            self.type("exit")
            assert self.process.wait(TIME_LIMIT) == 0
            assert "double:" not in "".join(iter(self.lines.get, None))
        finally:
            self.process.kill()
            self.scripts.cleanup()


def copy_binding(folder):
    """Makes a writable copy of the binding's sources, without any MEX file that was built there."""
    for path in BINDING.rglob("*.[chm]"):
        copy = folder / path.relative_to(BINDING)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)


@cache
def built_checkout():
    """Follows the manual in a copy of the binding. mkoctfile reads CC and CFLAGS, so a sanitized
    build gets a sanitized MEX file."""
    checkout = tempfile.TemporaryDirectory()
    root = Path(checkout.name)
    copy_binding(root / FOLDER)
    (root / "include").symlink_to(ROOT / "include")
    (root / "build").symlink_to(BUILD)
    flags = os.environ.get("CFLAGS", "-O1") + " -Wall -Wextra -Werror"
    builder = Octave(dict(os.environ, CFLAGS=flags))
    builder(f"cd('{root}')\n{SCRIPTS[0]}")
    builder.close()
    return checkout


def open_octave(environment):
    return Octave(environment, Path(built_checkout().name) / FOLDER)


@pytest.fixture(scope="module")
def shared_octave(environment):
    session = open_octave(environment)
    yield session
    session.close()


@pytest.fixture
def octave(shared_octave, project):
    """The module's Octave, with the project's folder as its working folder."""
    yield shared_octave.enter(project)
    shared_octave.leave()
