"""The store of a sweep into a file. It verifies each tile as it writes it.

The file appears, or is replaced, only by renaming a finished draft.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np

from tiebreak.arrays import Ints
from tiebreak.errors import InputError, option
from tiebreak.output.files import put_in_place
from tiebreak.output.terminal import note
from tiebreak.sweeps.config import Config
from tiebreak.sweeps.grid import Tile
from tiebreak.sweeps.simulators.base import Summary
from tiebreak.sweeps.storage.drafts import Draft, State
from tiebreak.sweeps.storage.plan import Plan
from tiebreak.sweeps.storage.stored import Stored
from tiebreak.sweeps.verification import Verification


class Output:
    """Making one only reads. `writing()` starts to change the disk."""

    waits = True
    verification: Verification
    stored: bool
    """Whether the result became the target. One that fails verification replaces nothing."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._sweep = plan, plan.sweep
        self._events = plan.sweep.labels["event"]
        self.finished = plan.resumed.state.finished if plan.resumed else 0
        if plan.up_to_date:
            self.finished = plan.sweep.config.size

    @property
    def may_shrink(self) -> bool:
        """Whether only a look at each cell can tell that none would get fewer draws than it has."""
        configs = [self._sweep.config, *(stored.config for stored in self._plan.sources)]
        return len({config.options.precision is None for config in configs}) > 1

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Take tiles. If the block ends normally, set `verification` and put the file in place."""
        plan, workspace = self._plan, self._plan.workspace
        self._verifier = plan.audit()
        if plan.strays:
            note(f"Discarding the unfinished run of another config in {workspace.folder}.")
        for stray in plan.strays:
            stray.close()
        workspace.discard(keep=[draft.path for draft in plan.drafts])
        resumed = plan.resumed
        self.finished = resumed.state.finished if resumed else 0
        if resumed:
            resumed.close()  # HDF5 cannot have it open both to read and to write
        self._draft = Draft(resumed.path if resumed else workspace.new_draft(), plan.layout)
        try:
            yield
        except BaseException:
            with suppress(OSError):
                self._draft.close()
            raise
        self._draft.close()
        for stored in plan.sources:
            stored.close()
        self._conclude()

    def recall(self, tile: Tile, done: Ints, tallies: Ints) -> None:
        for stored in filter(self._has_every_event, self._plan.sources):
            draws, counts = stored.recall(self._sweep.parts[tile.part], tile)
            rows = [stored.sweep.labels["event"].index(event) for event in self._events]
            more = draws > done
            np.copyto(tallies, counts[rows], where=more)
            np.copyto(done, draws, where=more)

    def settled(self, tile: Tile) -> Ints:
        result = self._plan.result
        if result and _promise(result.config) == _promise(self._sweep.config):
            return result.recall(self._sweep.parts[tile.part], tile)[0]
        return np.zeros(tile.size, np.int64)

    def checkpoint(self, tile: Tile, done: Ints, tallies: Ints) -> None:
        self._draft.checkpoint(State(tile.offset, done, tallies))

    def take(self, tile: Tile, summary: Summary) -> None:
        if (result := self._plan.result) and not self._has_every_event(result):
            self._require_unchanged(result, tile, summary)
        self._verifier.test(tile, summary)
        self._draft.write(tile, summary)

    def finish(self, tile: Tile) -> None:
        self._draft.checkpoint(State(tile.end))

    def _has_every_event(self, stored: Stored) -> bool:
        """If not, as when a rule is added, the same draws are made again to count the others."""
        return set(self._events) <= set(stored.sweep.labels["event"])

    def _require_unchanged(self, result: Stored, tile: Tile, summary: Summary) -> None:
        had, counts = result.recall(self._sweep.parts[tile.part], tile)
        draws, tallies = summary[self._sweep.config.options.DRAWS][1], summary["tally"][1]
        changed = draws < had
        for event, old in zip(result.sweep.labels["event"], counts, strict=True):
            if event in self._events:
                changed |= (draws == had) & (old != tallies[self._events.index(event)])
        if changed.any():
            raise InputError(
                f"This config would change numbers that {result.path} holds. Choose another "
                f"output, or use {option('overwrite', True)} to replace it."
            )

    def _conclude(self) -> None:
        workspace, target = self._plan.workspace, self._plan.target
        self.verification = self._verifier.report()
        self.stored = self.verification.passed or not target.exists()
        if self.stored:
            put_in_place(self._draft.path, target)
            workspace.failed.unlink(missing_ok=True)
        else:
            self._draft.path.replace(workspace.failed)
            self.verification.notes += (
                f"{target} is unchanged. The result that failed is {workspace.failed}.",
            )
        workspace.discard()


def _promise(config: Config) -> tuple[float | None, set[str]]:
    """The precision, and the rules that must reach it."""
    return config.options.precision, set(config.options.contents().get("rules", ()))
