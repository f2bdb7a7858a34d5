"""Compiled kernels on disk."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from project import scalars


@pytest.fixture
def cached(project):
    """Counts compilations in the file `calls`."""
    compiler = project.folder / project.write(
        "counting-cc", '#!/bin/sh\necho >>calls\nexec cc "$@"\n'
    )
    compiler.chmod(0o700)
    project.environment.update(
        STARLING_CC=str(compiler), STARLING_CACHE=str(project.folder / "cache")
    )
    project.write("height.h", "#define HEIGHT 1\n")
    code = '#include "height.h"\nreal cost(const real *x) { return HEIGHT + x[0]; }'
    project.job(variables=scalars("a"), cost={"code": code})
    return project


def compilations(project):
    return len((project.folder / "calls").read_text())


def test_a_kernel_is_compiled_once_until_its_source_changes(cached):
    assert [cached.eval(1)["cost"], cached.eval(2)["cost"], compilations(cached)] == [2, 3, 1]
    cached.write("height.h", "#define HEIGHT 5\n")
    assert [cached.eval(1)["cost"], compilations(cached)] == [6, 2]


@pytest.mark.parametrize(
    "damage", [lambda b: b[:-100], lambda b: b[:-99] + b"?" * 99, lambda b: b""]
)
def test_a_damaged_entry_is_only_a_miss(cached, damage):
    cached.eval(1)
    (entry,) = (cached.folder / "cache").iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert [cached.eval(1)["cost"], cached.eval(1)["cost"], compilations(cached)] == [2, 2, 2]


def test_runs_may_share_the_cache(cached):
    with ThreadPoolExecutor(6) as threads:
        assert [found["cost"] for found in threads.map(cached.eval, range(6))] == [1, 2, 3, 4, 5, 6]
    assert len(list((cached.folder / "cache").iterdir())) == 1


def test_a_folder_that_others_can_write_is_not_used(cached):
    cached.eval(1)
    (cached.folder / "cache").chmod(0o777)
    assert [cached.eval(1)["cost"], compilations(cached)] == [2, 2]


def test_the_folder_and_its_entries_are_private_whatever_the_umask(cached):
    cached.environment["STARLING_CACHE"] = "new/cache"
    cached.wrapper = ["sh", "-c", 'umask 0; exec "$@"', "sh"]
    cached.eval(1)
    made = [cached.folder / "new", *(cached.folder / "new").rglob("*")]
    assert [path.stat().st_mode & 0o777 for path in made] == [0o700, 0o700, 0o600]


def give_away(path):
    if os.geteuid():
        pytest.skip("only root can give a file to another user")
    os.lchown(path, 12345, -1)


def move_behind_link(path):
    path.rename(path.parent.parent / "moved")
    path.symlink_to(path.parent.parent / "moved")


def make_pipe(path):
    path.unlink()
    os.mkfifo(path)


@pytest.mark.parametrize(
    "tamper", [lambda p: p.chmod(0o664), give_away, move_behind_link, make_pipe]
)
def test_an_entry_that_another_could_have_written_is_replaced(cached, tamper):
    cached.eval(1)
    (entry,) = (cached.folder / "cache").iterdir()
    tamper(entry)
    assert [cached.eval(1)["cost"], cached.eval(1)["cost"], compilations(cached)] == [2, 2, 2]
    assert entry.lstat().st_mode == 0o100600


@pytest.mark.parametrize("given", ["cache", "link"])
def test_a_link_to_the_folder_serves_unless_either_is_another_users(cached, given):
    cached.eval(1)
    (cached.folder / "link").symlink_to("cache")
    cached.environment["STARLING_CACHE"] = "link/"
    assert [cached.eval(1)["cost"], compilations(cached)] == [2, 1]
    give_away(cached.folder / given)
    assert [cached.eval(1)["cost"], compilations(cached)] == [2, 2]


def test_a_full_cache_loses_its_oldest_entry_and_no_other_file(cached):
    (cached.folder / "cache").mkdir(0o700)
    names = ["kernel-notes.txt", *(f"kernel-{age:016x}" for age in range(500))]
    for age, name in enumerate(names):
        os.utime(cached.folder / cached.write(f"cache/{name}", ""), (age, age))
    cached.eval(1)
    assert set(names) - set(os.listdir(cached.folder / "cache")) == {names[1]}


def test_a_missing_compiler_is_status_3(cached):
    cached.environment["STARLING_CC"] = "no-such-cc"
    assert '"no-such-cc" was not found' in cached.refusal(status=3)
