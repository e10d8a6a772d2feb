"""The samplers one number at a time, taking their streams' words in the same order."""

import math
from itertools import islice

import numpy as np
from naive_sweeps import MASK, splitmix64, xoshiro256pp

GAMMA = 0x9E3779B97F4A7C15


def naive_streams(key, block, purpose):
    """Sixteen generators."""
    start = 0
    for part in key, block * GAMMA, purpose * GAMMA:
        start = next(splitmix64((start + part - GAMMA) & MASK))
    seeds = splitmix64(start)
    return [xoshiro256pp(list(islice(seeds, 4))) for _ in range(16)]


def as_uniform(word):
    return ((word >> 12) + 0.5) / 2**52


def naive_betas(lanes, alpha, beta):
    """A variate for each lane. All the lanes make attempts until the last has succeeded."""
    shapes, gammas = (alpha, beta), np.full((len(lanes), 2), np.nan)
    while np.isnan(gammas).any():
        for pair, lane in zip(gammas, lanes, strict=True):
            radius, turn = math.sqrt(-2 * math.log(as_uniform(next(lane)))), next(lane)
            angle = (as_uniform(turn) - 0.5) * math.pi
            normals = radius * math.sin(angle), radius * math.cos(angle) * (-1) ** (turn & 1)
            for i, (shape, x) in enumerate(zip(shapes, normals, strict=True)):
                d, u = shape + (shape < 1) - 1 / 3, as_uniform(next(lane))
                v = (1 + x / math.sqrt(9 * d)) ** 3
                accepted = v > 0 and math.log(u) < x * x / 2 + d - d * v + d * math.log(v)
                if accepted and np.isnan(pair[i]):
                    pair[i] = d * v
    if min(shapes) < 1:
        for pair, lane in zip(gammas, lanes, strict=True):
            pair *= [as_uniform(next(lane)) ** ((shape < 1) / shape) for shape in shapes]
    return gammas[:, 0] / gammas.sum(axis=1)


def naive_coins(lanes, chances):
    """Whether each of a block's trials, which have these chances, comes up. Whole vectors only."""

    def toss():
        words = np.array([next(lane) for lane in lanes], np.uint64)
        return np.unpackbits(words.view(np.uint8), bitorder="little") == 1

    def tosses_to_a_head():
        needed, count = np.zeros(1024, int), 0
        while not needed.all() or count < 12:
            count += 1
            needed[toss() & (needed == 0)] = count
        return needed

    places, spent = [tosses_to_a_head()], np.ones(1024, bool)
    while len(places) * 1024 < len(chances):
        place = np.zeros(1024, int)
        for digit in range(8, 0, -1):
            place[toss()] = digit
        headless = place == 0
        if (headless & spent).any():
            reserve, spent = 8 + tosses_to_a_head(), np.zeros(1024, bool)
        if headless.any():
            place[headless] = reserve[headless]
        spent |= headless
        places.append(place)
    return np.floor(chances * 2.0 ** np.concatenate(places)) % 2 == 1
