"""The one writer. Nobody sees half a file, and only tiebreak's own files are ever replaced."""

import glob
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from tiebreak.errors import InputError
from tiebreak.output.seals import is_sealed, seal

PathLike = str | os.PathLike[str]
Ours = Callable[[Path], bool]
"""Tells whether a file that is there already is tiebreak's, with nothing of the user's in it."""


class NotOurs(InputError):
    """An output would replace a file that tiebreak did not write, or that has been edited since."""


def expand(path: PathLike) -> Path:
    """A path as the user means it. Python leaves `~` alone, as a shell does in `--output=~/x`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111, since pathlib raises on `~$book.xlsx`


def anything(path: Path) -> bool:
    """For a file that the user has said to overwrite, or one in tiebreak's own working folder."""
    return True


def check(target: PathLike, ours: Ours) -> None:
    """Refuse a target that `replacing` would refuse, before any work is spent on it."""
    path = expand(target)
    if path.exists() and not path.is_file():
        raise NotOurs(f"{path} is not an ordinary file. Choose another output.")
    if path.exists() and path.stat().st_size and not ours(path):
        raise NotOurs(
            f"{path} was not written by tiebreak, or has been edited since, so it is not replaced. "
            "Move it, or choose another output."
        )


@contextmanager
def replacing(target: PathLike, ours: Ours) -> Iterator[Path]:
    """Yield the path of a draft, which becomes `target` if the block succeeds."""
    check(target, ours)
    path = expand(target).resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned_drafts(path)
    draft = path.with_name(f"{_draft_prefix(path)}{os.getpid()}-{uuid4().hex[:8]}{path.suffix}")
    try:
        # The draft of a private file is private from the start.
        draft.touch(path.stat().st_mode & 0o777 | 0o600 if path.exists() else 0o666)
        yield draft
        put_in_place(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def put_in_place(draft: Path, target: Path) -> None:
    """Make a finished file `target`, or the file that it links to, with the mode that it had."""
    path = target.resolve()
    if draft.stat().st_dev != path.parent.stat().st_dev:  # a link to another disk
        with replacing(path, anything) as near:
            shutil.copyfile(draft, near)
        draft.unlink()
        return
    with draft.open("r+b") as file:
        os.fsync(file)
    if path.exists():
        with suppress(OSError, AttributeError):  # not a member of the group, or Windows
            os.chown(draft, -1, path.stat().st_gid)
        shutil.copymode(path, draft)
    draft.replace(path)


def write(target: PathLike, content: bytes, ours: Ours = is_sealed) -> None:
    """Write a whole file, sealed if its format allows. An equal file is left alone."""
    path = expand(target)
    content = seal(content, path.suffix)
    if not holds(path, content):
        with replacing(path, ours) as draft:
            draft.write_bytes(content)


def holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content


def protect(inputs: Iterable[Path], targets: Iterable[Path]) -> None:
    """Refuse to write over a file that was read, even if tiebreak wrote it."""
    existing = [target for target in targets if target.exists()]
    for source in inputs:
        if source.exists() and any(target.samefile(source) for target in existing):
            raise InputError(f"the output would replace the input {source}. Choose another output.")


def _draft_prefix(path: Path) -> str:
    return f".{path.stem[:50]}.tiebreak-draft-"


def _remove_abandoned_drafts(path: Path) -> None:
    """Those of a writer that was killed."""
    prefix = _draft_prefix(path)
    for draft in path.parent.glob(f"{glob.escape(prefix)}[0-9]*-*"):
        import psutil  # only where there is a draft, which is seldom

        writer = draft.name.removeprefix(prefix).partition("-")[0]
        if writer.isdigit() and not psutil.pid_exists(int(writer)):
            draft.unlink(missing_ok=True)
