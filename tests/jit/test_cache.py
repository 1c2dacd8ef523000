import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest

from rasterpipe.jit import cache, compiler, host


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("RASTERPIPE_CACHE_DIR", str(tmp_path / "cache é"))
    return tmp_path / "cache é"


def test_an_entry_is_made_once_and_kept_private(folder):
    assert cache.remember("a", lambda: 1) == 1
    assert cache.remember("a", lambda: 2) == 1
    assert cache.remember("b", lambda: 3) == 3
    assert {path.stat().st_mode & 0o077 for path in [folder, *folder.iterdir()]} == {0}


@pytest.mark.parametrize("damage", [lambda b: b[:-1], lambda b: b[:-2] + b"\1.", lambda b: b""])
def test_a_damaged_entry_is_made_again(folder, damage):
    cache.remember("a", lambda: 7)
    (path,) = folder.iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert cache.remember("a", lambda: 8) == 8
    assert cache.remember("a", lambda: 9) == 8


def test_a_folder_that_others_can_write_to_is_not_used(folder):
    folder.mkdir()
    folder.chmod(0o777)
    assert [cache.remember("a", lambda n=n: n) for n in (1, 2)] == [1, 2]
    assert not list(folder.iterdir())


def test_a_folder_that_cannot_be_made_only_costs_time(folder):
    folder.write_text("a file")
    assert cache.remember("a", lambda: 1) == 1


def test_trimming_drops_the_entries_used_longest_ago(folder):
    paths = []
    for number in range(4):
        cache.remember(str(number), lambda: bytes(1000))
        (new,) = set(folder.iterdir()) - set(paths)
        os.utime(new, (number, number))
        paths.append(new)
    cache.trim(folder, 10_000)
    assert set(folder.iterdir()) == set(paths[2:])


def test_the_size_stays_near_the_limit(folder, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 2**20)
    for number in range(200):
        cache.remember(str(number), lambda: bytes(30_000))
    assert 2**19 < sum(path.stat().st_size for path in folder.iterdir()) <= 2**20


def test_an_entry_under_another_name_is_not_taken_for_it(folder):
    cache.remember("a", lambda: "a")
    cache.remember("b", lambda: "b")
    first, second = folder.iterdir()
    both = first.read_bytes(), second.read_bytes()
    second.write_bytes(both[0])
    first.write_bytes(both[1])
    assert [cache.remember(name, lambda: "new") for name in "ab"] == ["new", "new"]


def link(path):
    path.symlink_to(path.rename(path.with_name("elsewhere")))


def pipe(path):
    path.unlink()
    os.mkfifo(path, 0o600)


@pytest.mark.parametrize(
    "change", [link, pipe, lambda path: path.chmod(0o666), lambda path: path.parent.chmod(0o770)]
)
def test_an_entry_that_someone_else_could_have_put_there_is_not_read(folder, change):
    cache.remember("a", lambda: 1)
    change(*folder.iterdir())
    assert cache.remember("a", lambda: 2) == 2


def test_another_users_folder_is_not_used(folder, monkeypatch):
    cache.remember("a", lambda: 1)
    monkeypatch.setattr(os, "geteuid", lambda: folder.stat().st_uid + 1)
    assert cache.remember("a", lambda: 2) == 2
    assert cache.distrust(folder) == "it belongs to another user"


def test_a_folder_that_is_deleted_comes_back(folder):
    cache.remember("a", lambda: 1)
    shutil.rmtree(folder)
    assert [cache.remember("a", lambda n=n: n) for n in (2, 3)] == [2, 2]


@pytest.mark.parametrize("code", [errno.EROFS, errno.ENOSPC, errno.EACCES])
def test_a_disk_that_takes_no_writes_is_still_read(folder, monkeypatch, code):
    cache.remember("old", lambda: 1)
    real = os.open

    def refusing(path, flags, *rest, **options):
        if flags & (os.O_WRONLY | os.O_RDWR):
            raise OSError(code, os.strerror(code))
        return real(path, flags, *rest, **options)

    monkeypatch.setattr(os, "open", refusing)
    assert [cache.remember(name, lambda: 2) for name in ("old", "new")] == [1, 2]
    assert len(list(folder.iterdir())) == 1


def test_a_file_system_without_nameless_files_works_too(folder, monkeypatch):
    monkeypatch.setattr(os, "O_TMPFILE", os.O_DIRECTORY)  # As a kernel without it sees the flag.
    assert [cache.remember("a", lambda n=n: n) for n in (1, 2)] == [1, 1]
    assert [path.stat().st_mode & 0o777 for path in folder.iterdir()] == [0o600]


RACER = """
import random, sys
from rasterpipe import settings
from rasterpipe.jit import cache
choose = random.Random(sys.argv[1]).randrange
for _ in range(600):
    number = choose(20)
    assert cache.remember(str(number), lambda: bytes([number]) * 50_000) == bytes([number]) * 50_000
    if not choose(20):
        cache.trim(settings.cache_dir(), 200_000)
"""


def test_many_processes_may_read_write_and_trim_at_once(folder):
    racers = [subprocess.Popen([sys.executable, "-c", RACER, str(seed)]) for seed in range(8)]
    assert [racer.wait(120) for racer in racers] == [0] * 8
    assert {path.suffix for path in folder.iterdir()} <= {".entry"}


def test_every_source_file_of_the_compiler_is_in_the_key(tmp_path, monkeypatch):
    package = Path(cache.__file__).parent.parent
    copy = shutil.copytree(package, tmp_path / "copy", ignore=shutil.ignore_patterns("*.pyc"))
    monkeypatch.setattr(cache, "__file__", str(copy / "jit" / "cache.py"))
    names = ["limits.py", "jit/emit.py", "shader/builtins/bits.py", "glsl/parse.py"]
    names += ["pipeline/sampler/cube.py", "device/workers.py"]
    digests = {cache._source_digest.__wrapped__()}
    for name in names:
        (copy / name).write_text((copy / name).read_text() + "\n")
        digests.add(cache._source_digest.__wrapped__())
    assert len(digests) == len(names) + 1


@pytest.mark.parametrize("field", host.Target.__struct_fields__)
def test_every_part_of_the_target_is_in_the_key(folder, monkeypatch, field):
    def write():
        raise LookupError("it was not in the cache")

    compiler.build("nothing", lambda: compiler.Source("define void @f() { ret void }", ["f"]))
    compiler.finish()
    assert compiler.build("nothing", write).name == "f"
    other = msgspec.structs.replace(host.host_target(), **{field: "another"})
    monkeypatch.setattr(host, "host_target", lambda: other)
    with pytest.raises(LookupError):
        compiler.build("nothing", write)
