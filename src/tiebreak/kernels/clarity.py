"""The E step of the clarity model, which `ranking/fitting.py` defines.

Tables are laid out as in `votes.py`, so an item is also a row number. A row has a column for each
class and level, 2 × class + level, and is padded to whole vectors. `log_chance` holds that of this
rater giving this answer there, and `counts` how often they are expected to have.
"""

import numpy as np

from tiebreak.arrays import Bools, Floats, Ints
from tiebreak.kernels.jit import inline, kernel
from tiebreak.kernels.simd import floor, load_lanes, pack, store
from tiebreak.kernels.skills import REACH, STEPS
from tiebreak.kernels.votes import GRID, on_grid

_EXP = np.append(np.exp(-np.arange(REACH * STEPS) / STEPS), 0.0)
_BATCH = 16  # cases take each step together, so that none waits for the one before


@kernel
def expect(
    by_case: tuple[Ints, Ints],
    cases: tuple[int, int],
    shared: Bools,
    log_prior: Floats,
    log_chance: Floats,
    most_votes: float,
    lanes: tuple[int, ...],
    belief: Floats,
    counts: Floats,
    sums: Floats,
    sure: Floats,
) -> float:
    """For a range of cases, set `belief[case, class]`. A vector has as many lanes as `lanes`.

    The shared cases are added to `counts` and to `sums[table]`, and their beliefs squared to
    `sure[table]`. Gives the belief that moved in them.
    """
    (start, item), classes, width = by_case, belief.shape[1], log_chance.shape[1]
    states, scale, moved = np.zeros((_BATCH, width)), np.zeros(_BATCH), 0.0
    each_table, begin = len(belief) // len(sums), cases[0]
    while begin < cases[1]:
        table = begin // each_table
        size = min(min(cases[1], (table + 1) * each_table) - begin, _BATCH)
        for row in range(size):
            first, last = _answers(start, begin + row)
            trust = 1.0 if last - first <= most_votes else most_votes / (last - first)
            for block in range(0, width, len(lanes)):
                prior = load_lanes(log_prior, table, block, lanes)
                evidence = prior * 0.0
                for i in range(first, last):
                    evidence += load_lanes(log_chance, item[i], block, lanes)
                store(states, row, block, evidence * trust + prior)
        for row in range(size):
            scale[row] = GRID / _exponentiate(states, row, 2 * classes)
        for row in range(size):
            first, last = _answers(start, begin + row)
            for block in range(0, width, len(lanes)):
                state = load_lanes(states, row, block, lanes)
                chances = floor(state * scale[row] + 0.5) * (1 / GRID)
                store(states, row, block, chances)
                if shared[begin + row] and pack(chances > 0.0):
                    store(sums, table, block, load_lanes(sums, table, block, lanes) + chances)
                    for i in range(first, last):
                        before = load_lanes(counts, item[i], block, lanes)
                        store(counts, item[i], block, before + chances)

        squared = 0.0
        for row in range(size):
            case, change, squares = np.uint64(begin + row), 0.0, 0.0
            for t in range(classes):
                chance = states[row, np.uint64(2 * t)] + states[row, np.uint64(2 * t + 1)]
                change += abs(chance - belief[case, t])
                squares += chance * chance
                belief[case, t] = chance
            moved += shared[case] * change / 2
            squared += shared[case] * on_grid(squares)
        sure[table] += squared
        begin += size
    return moved


@inline
def _answers(start: Ints, case: int) -> tuple[np.uint64, np.uint64]:
    """Unsigned, which spares Numba's test for an index from the end."""
    return np.uint64(start[np.uint64(case)]), np.uint64(start[np.uint64(case + 1)])


@inline
def _exponentiate(states: Floats, row: int, columns: int) -> float:
    """Turn the logs in a row's first columns into numbers of at most 1, and give their sum."""
    peak, total = -np.inf, 0.0
    for column in range(columns):
        peak = max(peak, states[row, column])
    for column in range(columns):
        below = min(peak - states[row, column], REACH)
        states[row, column] = _EXP[np.uint64(int(below * STEPS + 0.5))]
        total += states[row, column]
    return total
