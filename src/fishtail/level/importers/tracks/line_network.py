"""Finding a circuit or a road among the loose lines of a map."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fishtail.compute.complex_plane import angle_between, as_complex, modulus
from fishtail.compute.records import Floats

TOUCHING = 2.0  # m between ends that are the same place
WIDEST_GAP = 25.0  # m from a loose end to the next line

_MAX_GAPS = 4  # tried from one loose end
_REVERSAL = math.radians(135)
_TURN_COST = 100.0  # m of length for each radian by which a way is not the straightest at a fork
_GAP_AS_TURN = 10.0  # m of gap that count as a radian
_STEPS_FOR_EACH, _MAX_STEPS = 20_000, 400_000  # of one search, and of all


class Chain(NamedTuple):
    score: float
    ways: list[int]  # way 2i is line i forwards, and way 2i + 1 the same line backwards
    is_loop: bool


def length_of(line: Floats) -> float:
    return float(np.linalg.norm(np.diff(line[:, :2], axis=0), axis=1).sum())


def longest_chain(lines: list[Floats]) -> tuple[list[Floats], bool]:
    """Lines that join end to end, and whether they close. A loop beats a chain of up to twice its length."""
    network = _Network(lines)
    best, seen = Chain(-1.0, [], False), set[int]()
    for line in np.argsort(np.negative(network.lengths), kind="stable").tolist():
        # Once the thorough searches are spent, only the parts of the map that none reached get one.
        if line not in (seen if network.steps_left > 0 else network.reached):
            chain = network.extended([2 * line])
            if not chain.is_loop:
                chain = network.extended(_reversed(chain.ways))
            seen |= {way // 2 for way in chain.ways}
            best = chain if chain.score > best.score else best
    # The longest line keeps its direction, and a loop starts with it.
    lead = max(sorted(best.ways), key=lambda way: network.lengths[way // 2])
    ways = _reversed(best.ways) if lead % 2 else best.ways
    first = ways.index(lead & ~1) * best.is_loop
    return [lines[way // 2][:: -1 if way % 2 else 1] for way in ways[first:] + ways[:first]], best.is_loop


def _reversed(ways: list[int]) -> list[int]:
    return [way ^ 1 for way in reversed(ways)]


class _Network:
    def __init__(self, lines: list[Floats]) -> None:
        self.lengths = [length_of(line) for line in lines]
        ways = [as_complex(line)[::step] for line in lines for step in (1, -1)]
        self._starts = np.array([way[0] for way in ways])
        self._headings = [way[(modulus(way - way[0]) > TOUCHING).argmax() or -1] - way[0] for way in ways]
        self.steps_left, self.reached = _MAX_STEPS, set[int]()
        self._onward: list[dict[int, float]] = [{} for _ in ways]  # the ways on from each, with their turns
        for way in range(len(ways)):
            for other, turn in self._joins(way):
                self._onward[way][other] = self._onward[other ^ 1][way ^ 1] = turn
        for way, turns in enumerate(self._onward):
            self._onward[way] = dict(sorted(turns.items(), key=lambda pair: pair[1]))

    def _joins(self, way: int) -> list[tuple[int, float]]:
        """The ways that start where this one ends, or else across a gap."""
        gaps = modulus(self._starts - self._starts[way ^ 1])
        gaps[way ^ 1] = math.inf
        near = np.flatnonzero(gaps <= WIDEST_GAP)
        touching, apart = [], []
        for other in near[np.argsort(gaps[near], kind="stable")].tolist():
            turn = abs(angle_between(self._headings[way ^ 1], -self._headings[other]))
            if other == way and 10 * gaps[other] > self.lengths[way // 2]:
                continue
            if gaps[other] < TOUCHING:
                touching.append((other, turn))
            elif turn < _REVERSAL:
                apart.append((other, turn + gaps[other] / _GAP_AS_TURN))
        # A hairpin may be split at its tip. But at a fork, turning back leads into the other branch.
        ahead = [(other, turn) for other, turn in touching if turn < _REVERSAL]
        is_hairpin = len(touching) == 1 and not apart
        return ahead or (touching if is_hairpin else apart[:_MAX_GAPS])

    def extended(self, first: list[int]) -> Chain:
        """The best chain that starts with these ways, or the best loop that one of them runs into."""
        ways, places = list(first), {way // 2: i for i, way in enumerate(first)}
        scores = [0.0]  # up to each way, and last of all with it
        for i, way in enumerate(first):
            scores.append(scores[-1] + self.lengths[way // 2] - (self._cost(first[i - 1], way) if i else 0.0))
        best = Chain(scores[-1], first, False)
        choices: list[Iterator[int]] = [iter(self._onward[ways[-1]])]
        for _ in range(_STEPS_FOR_EACH if self.steps_left > 0 else 2 * len(self.lengths)):
            self.steps_left -= 1
            if (onward := next(choices[-1], None)) is None:
                choices.pop()
                if not choices:
                    break
                del places[ways.pop() // 2], scores[-1]
                continue
            score = scores[-1] - self._cost(ways[-1], onward)
            if (place := places.get(onward // 2)) is None:
                places[onward // 2] = len(ways)
                ways.append(onward)
                self.reached.add(onward // 2)
                scores.append(score + self.lengths[onward // 2])
                choices.append(iter(self._onward[onward]))
                if scores[-1] > best.score:
                    best = Chain(scores[-1], ways.copy(), False)
            elif ways[place] == onward:
                lap = score - scores[place + 1] + self.lengths[onward // 2]
                if 2 * lap > best.score:
                    best = Chain(2 * lap, ways[place:], True)
        return best

    def _cost(self, way: int, onward: int) -> float:
        """A circuit runs straight on where a pit lane forks off it or merges into it."""
        leaving, merging = self._onward[way], self._onward[onward ^ 1]
        return _TURN_COST * (2 * leaving[onward] - min(leaving.values()) - min(merging.values()))
