"""Plays a game frame by frame, with input given as values."""

from fishtail.play.devices import Input

FRAME = 1 / 30


def play(game, seconds, *held, press=(), pointer=None):
    for frame in range(round(seconds / FRAME)):
        game.frame(Input(set(held), [(name, 0.0) for name in press if frame == 0], pointer=pointer), FRAME)
