"""Long loads show progress. A preloaded library makes small files slow to read."""

import os
import pty
import re
import subprocess

import numpy as np
import pytest
from project import LIBRARIES, ROOT, STARLING, scalars

pytestmark = pytest.mark.usefixtures("unsanitized")

MIB = 1 << 20

SLOW_DISK = """
#define _GNU_SOURCE
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t pread(int file, void *to, size_t bytes, off_t offset)
{
    usleep(1e6 * bytes / atof(getenv("BYTES_A_SECOND")));
    return syscall(SYS_pread64, file, to, bytes, offset);
}

ssize_t pread64(int file, void *to, size_t bytes, off_t offset) __attribute__((alias("pread")));
"""

CALLER = r"""
#include <pthread.h>
#include <starling/starling.h>
#include <stdio.h>

static pthread_t caller;

static int stop(const starling_progress *p, void *context)
{
    printf("%d %d %lld %lld %s\n", pthread_equal(caller, pthread_self()), p->is_loading,
           (long long)p->loaded_bytes, (long long)p->load_bytes, p->notice);
    return 1;
}

int main(void)
{
    starling_job *job;
    starling_pool *pool;
    starling_problem *problem;
    starling_error error;
    double point = 1, cost = 0;
    caller = pthread_self();
    if (starling_job_read("job.json", &job, 0) || starling_pool_open(job, &pool, 0))
        return 1;
    starling_pool_watch(pool, stop, 0);
    int status = starling_problem_create(pool, job, &problem, &error);
    printf("%d %s\n", status, error.message);
    starling_pool_watch(pool, 0, 0);
    status = starling_problem_create(pool, job, &problem, 0) ||
             starling_evaluate(problem, &point, 1, &cost, 0);
    printf("%.0f\n", cost);
    return status;
}
"""


@pytest.fixture(scope="module")
def slow_disk(tmp_path_factory):
    library = tmp_path_factory.mktemp("slow") / "slow.so"
    words = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", library]
    subprocess.run(words, input=SLOW_DISK, text=True, check=True)

    def slow_down(project, bytes_a_second):
        project.environment.update(
            LD_PRELOAD=str(library), BYTES_A_SECOND=str(bytes_a_second), OMP_NUM_THREADS="1"
        )

    return slow_down


def write_job(project):
    """16 MiB, in few rows so that the double is quick."""
    rows = project.rows(y=np.ones((4096, 512)))
    swarm = {"algorithm": "classic", "size": 4, "seed": 1}
    project.job(
        variables=scalars("a"), rows=rows, cost="a*y[0]", swarm=swarm, stop={"iterations": 1}
    )


@pytest.mark.parametrize(
    "words", ["run", "eval --at 1", "bench --sizes 4 --seeds 0 --seconds 0.05"]
)
def test_plain_lines_in_a_pipe(project, slow_disk, words):
    write_job(project)
    slow_disk(project, 12 * MIB)
    done = project.call(*words.split(), "job.json", "--json")
    pattern = r"loading  \S+ s  (\d+) MiB of 16 MiB  (\d+)%\n"
    loaded, percent = map(int, re.match(pattern, done.stderr).groups())
    assert percent == 100 * loaded // 16
    assert "error" not in done.json


@pytest.mark.parametrize("placement", ["replicate", "shard"])
def test_the_total_is_the_data_however_many_devices_hold_it(double, slow_disk, placement):
    write_job(double)
    slow_disk(double, (12 if placement == "replicate" else 6) * MIB)
    words = ["--devices", "cuda:0,cuda:1", "--set", f"memory.placement={placement}"]
    assert " of 16 MiB " in double.call("eval", "job.json", "--at", 1, *words).stderr


def test_tables_show_progress_too(project, slow_disk):
    tables = project.rows(big=np.ones((4096, 512)))
    project.job(variables=scalars("a"), tables=tables, cost="a*big[1][2]")
    slow_disk(project, 12 * MIB)
    assert " of 16 MiB " in project.call("eval", "job.json", "--at", 1).stderr


def test_a_text_table_shows_what_has_been_read(project, slow_disk):
    project.write("y.csv", "y\n" + "1.00000000000000\n" * 300000)
    project.job(variables=scalars("a"), rows="y.csv", cost="a*y")
    slow_disk(project, 3.5 * MIB)
    done = project.call("eval", "job.json", "--at", 2)
    assert re.match(r"loading  \S+ s  [1-4][.\d]* MiB read\n", done.stderr)
    assert done.stdout == "cost = 600000\n"


def test_a_live_line_on_a_terminal_is_cleared(project, slow_disk):
    write_job(project)
    slow_disk(project, 12 * MIB)
    ours, theirs = pty.openpty()
    environment = {**project.environment, "TERM": "xterm"}
    words = [STARLING, "eval", "job.json", "--at", "1"]
    subprocess.run(words, cwd=project.folder, env=environment, stderr=theirs, check=True)
    assert re.fullmatch(rb"(\rloading [^\r\n]*)+\r\x1b\[K", os.read(ours, 4096))


def test_short_and_quiet_loads_show_nothing(project, slow_disk):
    write_job(project)
    assert not project.call("eval", "job.json", "--at", 1).stderr
    slow_disk(project, 12 * MIB)
    assert not project.call("eval", "job.json", "--at", 1, "--quiet").stderr


def test_a_callback_runs_on_the_callers_thread_and_can_stop_a_load(project, slow_disk):
    write_job(project)
    words = ["cc", project.write("caller.c", CALLER), f"-I{ROOT}/include", f"-L{LIBRARIES}"]
    words += [f"-Wl,-rpath,{LIBRARIES}", "-lstarling", "-pthread", "-o", "caller"]
    subprocess.run(words, cwd=project.folder, check=True)
    slow_disk(project, 12 * MIB)
    heard, stopped, cost = project.call(program="./caller").stdout.splitlines()
    assert re.fullmatch(rf"1 1 [1-9]\d+ {16 * MIB} loading the data", heard)
    assert stopped == "3 stopped while loading the data"
    assert cost == "4096"
