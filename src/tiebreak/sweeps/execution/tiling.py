"""Working through a sweep's tiles on a few threads, for work that draws nothing."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, wait

from tiebreak.resources import cores, reuse_freed_memory, threads
from tiebreak.sweeps.grid import Tile
from tiebreak.sweeps.parts import Part, Sweep

MOST_THREADS = 4  # more would only wait for the GIL


def for_each_tile(
    sweep: Sweep[Part], action: Callable[[Part, Tile], None], cells: int | None = None
) -> None:
    """Call `action` on every tile, or on those within the first `cells`."""
    count = min(cores(), MOST_THREADS)
    reuse_freed_memory()
    ahead: deque[Future[None]] = deque()
    with threads(count) as pool:
        try:
            for part, tile in sweep.tiles():
                if cells is not None and tile.end > cells:
                    break
                if tile.size == sweep.config.size:
                    action(part, tile)
                    continue
                ahead.append(pool.submit(action, part, tile))
                if len(ahead) > 2 * count:
                    ahead.popleft().result()
            while ahead:
                ahead.popleft().result()
        except Exception:
            wait(ahead)  # the caller is about to close the file that they read
            raise
