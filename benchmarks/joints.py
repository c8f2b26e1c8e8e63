"""Ragdolls on stairs, and trucks with trailers and cargo, beside the same bodies and joints on the peers.

Each scene is five seconds from a fresh start, and the engines take turns. Run it on a quiet machine.
"""

import argparse

import numpy as np
from engines import installed_peers
from joint_engines import PEERS, FishtailJoints, FishtailPeople
from joint_scenes import COUNT, RISE, STEPS, TRUCK_STARTS
from scenes import compare_from_start

TICKS = 300


def fallen(places: np.ndarray) -> str:
    limbs = places.reshape(COUNT, -1, 3)
    reach = np.linalg.norm(limbs - limbs[:, :1], axis=2).max()
    return f"half are {np.median(RISE * STEPS - limbs[:, 0, 2]):.1f} m down; limbs are within {reach:.2f} m"


def hauled(places: np.ndarray) -> str:
    rigs = places.reshape(COUNT, -1, 3)
    aboard = (np.linalg.norm(rigs[:, 2:] - rigs[:, :1], axis=2) < 2.8) & (rigs[:, 2:, 2] > 0.6)
    way = np.median(np.hypot(*(rigs[:, 0, :2] - TRUCK_STARTS).T))
    return f"{way:.0f} m on, with {aboard.sum()} of {aboard.size} crates"


OUTCOMES = {"ragdolls": fallen, "trucks": hauled}


def compare(scene: str, rounds: int) -> None:
    peers = {name: PEERS[name] for name in installed_peers()}
    own = (
        {"People": FishtailPeople, "Props": FishtailJoints}
        if scene == "ragdolls"
        else {"Fishtail": FishtailJoints}
    )
    compare_from_start(f"{COUNT} {scene}", scene, own, peers, OUTCOMES[scene], TICKS, rounds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="*", default=list(OUTCOMES))
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    for scene in options.scenes:
        compare(scene, options.rounds)


if __name__ == "__main__":
    main()
