"""Working through a sweep's tiles on a few threads, for work that draws nothing."""

from collections.abc import Callable
from itertools import takewhile

from tiebreak.resources import cores, in_order, reuse_freed_memory
from tiebreak.sweeps.grid import Tile
from tiebreak.sweeps.parts import Part, Sweep

MOST_THREADS = 4  # more would only wait for the GIL


def for_each_tile(
    sweep: Sweep[Part], action: Callable[[Part, Tile], None], cells: int | None = None
) -> None:
    """Call `action` on every tile, or on those within the first `cells`."""
    reuse_freed_memory()
    tiles = takewhile(lambda both: cells is None or both[1].end <= cells, sweep.tiles())
    if sweep.config.size <= sweep.parts[0].tile_cells:  # not worth a thread
        for part, tile in tiles:
            action(part, tile)
        return
    for _ in in_order(lambda both: action(*both), tiles, min(cores(), MOST_THREADS)):
        pass
