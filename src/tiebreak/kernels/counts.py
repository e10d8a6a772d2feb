"""Drawing how often each outcome occurs: binomial splits of the trials, with cells across lanes."""

import numpy as np

from tiebreak.arrays import Floats, Ints, Words
from tiebreak.kernels.binomials import binomial
from tiebreak.kernels.jit import kernel
from tiebreak.kernels.simd import LANES, load, repeat, store
from tiebreak.kernels.streams import stream_a_lane

NO_DRAW = -1


@kernel
def split_trials(
    bins: Floats,
    splits: Ints,
    routes: Ints,
    keys: Words,
    chances: Floats,
    trials: Ints,
    tallies: Ints,
) -> None:
    """Pour each cell's trials through a network of bins, and write the first bins to `tallies`.

    The trials start in the bin after those. A split (bin, chance) divides a bin by a row of
    `chances`; its noes and its yeses are added to the bins that routes[split, 0 or 1] list.
    """
    events = len(tallies)
    lane_keys = np.zeros((1, LANES), np.uint64)
    lane_chances = np.zeros((len(chances), LANES))
    for first in range(0, len(keys), LANES):
        width = min(LANES, len(keys) - first)
        for row in range(len(bins)):
            store(bins, row, 0, repeat(0.0))
        for lane in range(width):
            lane_keys[0, lane], bins[events, lane] = keys[first + lane], trials[first + lane]
            for row in range(len(chances)):
                lane_chances[row, lane] = chances[row, first + lane]
        generator = stream_a_lane(load(lane_keys, 0, 0))
        for split in range(len(splits)):
            n, yeses = load(bins, splits[split, 0], 0), repeat(0.0)
            if splits[split, 1] != NO_DRAW:
                yeses, generator = binomial(n, load(lane_chances, splits[split, 1], 0), generator)
            for i in range(routes.shape[2]):
                no, yes = routes[split, 0, i], routes[split, 1, i]
                store(bins, no, 0, load(bins, no, 0) + (n - yeses))
                store(bins, yes, 0, load(bins, yes, 0) + yeses)
        for event in range(events):
            for lane in range(width):
                tallies[event, first + lane] = bins[event, lane]
