"""Planning the draws of pools: their keys, their time, and how many a precision needs."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tiebreak.arrays import Floats, Ints, Words
from tiebreak.errors import InputError
from tiebreak.kernels.lanes import POOLS
from tiebreak.kernels.pools import CASES, COUPLING, RATERS
from tiebreak.kernels.streams import cell_keys, mix
from tiebreak.sweeps.config import Config
from tiebreak.sweeps.grid import Tile
from tiebreak.sweeps.simulators.base import Pilot, Work
from tiebreak.sweeps.simulators.pool_options import MAX_POOLS, PoolOptions

PILOT_BATCHES, PILOT_POOLS = 16, 128
_TILE_CELLS = 4096

Sums = Callable[[Floats, Ints, Ints], Floats]
"""From cells' inputs, pools and tallies: the count, sum and sum of squares of each score whose
error `precision` bounds, as [term, score, cell]."""


def tile_cells(config: Config) -> int:
    if config.options.precision is None:
        return _TILE_CELLS
    # A tile's pilot is not checkpointed, so keep it to seconds.
    dearest = _seconds_a_pool([config.grid.values[name].max() for name in PoolOptions.DOMAINS])
    return int(np.clip(2 / (PILOT_BATCHES * PILOT_POOLS * dearest), 1, _TILE_CELLS))


def pool_work(
    config: Config, tile: Tile, pilot: Pilot | None, sums: Sums, drawn: Any = True
) -> Work:
    """The work of the cells that are to be `drawn`. Only a pool's own parameters key it."""
    options = config.options
    of_the_pool = [tile.parameters[name] for name in PoolOptions.DOMAINS]
    keys = tile.flat(cell_keys(options.seed or 0, of_the_pool))
    inputs = tile.rows(list(tile.parameters.values()))
    if options.precision is None or pilot is None:
        return _work(keys, inputs, drawn * options.draws)
    work, new = _work(keys, inputs, 0), drawn & ~pilot.settled
    work.pilot_seconds = work.seconds(new * PILOT_BATCHES * PILOT_POOLS).sum()
    if new.any():
        work.target[new] = _pools_needed(keys[new], inputs[:, new], options.precision, pilot, sums)
    return work


def _seconds_a_pool(inputs: Any) -> Any:
    an_answer = np.where(inputs[COUPLING] > 0, 1.6e-10, 7e-11)
    return inputs[RATERS] * (inputs[CASES] * an_answer + 2e-9 * np.log2(inputs[RATERS]))


def _work(keys: Words, inputs: Floats, count: Any) -> Work:
    group = np.r_[0, np.cumsum(keys[1:] != keys[:-1])]  # neighbours with one key share their pools
    a_pool = _seconds_a_pool(inputs) / np.bincount(group)[group]
    return Work(
        keys,
        inputs,
        lambda draws: np.ceil(draws / POOLS) * POOLS * a_pool,
        np.full(len(keys), count, np.int64),
    )


def _pools_needed(keys: Words, inputs: Floats, precision: float, pilot: Pilot, sums: Sums) -> Any:
    """From a pilot on streams of its own, with room for its error and the run's own."""
    batches, each = (1, POOLS) if pilot.rough else (PILOT_BATCHES, PILOT_POOLS)
    streams = mix(keys + np.arange(1, batches + 1, dtype=np.uint64)[:, None]).ravel()
    work = _work(streams, np.tile(inputs, batches), each)
    terms = sums(work.inputs, work.target, pilot.run(work))
    counts, totals, squares = terms.reshape(3, -1, batches, len(keys)).swapaxes(1, 2)
    size, defined = batches * each, np.maximum(sum(counts), 1)
    mean = sum(totals) / defined
    # What each batch alone would ask for: its variance over the square of the precision.
    spread = (squares - 2 * mean * totals + mean**2 * counts) / each
    asked = spread * (size / defined / precision) ** 2
    needed = np.maximum(sum(asked) / batches, 1)
    error = np.sqrt(sum((asked - needed) ** 2) / max(batches * (batches - 1), 1))
    needed = np.fmax.reduce(needed + 4 * error * np.sqrt(1 + size / needed), initial=PILOT_POOLS)
    if needed.max() > MAX_POOLS:
        raise InputError(
            f"precision = {precision:g} needs {needed.max():,.0f} pools in a cell, "
            f"and the limit is {MAX_POOLS:,}. Ask for a larger standard error."
        )
    return np.ceil(needed)
