"""Runs a program unchanged, and after each `World.advance` or drawn frame writes what a driver could see.

python probe.py STATUS.json fishtail ARGS...     or     python probe.py STATUS.json SCRIPT.py
"""

import json
import runpy
import sys
from pathlib import Path

import fishtail as ft

status_file, program, *arguments = sys.argv[1:]
status = {"frames": 0}


def after(owner, method, note):
    original = getattr(owner, method)

    def noted(self, *args, **kwargs):
        result = original(self, *args, **kwargs)
        status.update(note(self, result), frames=status["frames"] + 1)
        draft = Path(status_file + ".tmp")
        draft.write_text(json.dumps(status))
        draft.replace(status_file)
        return result

    setattr(owner, method, noted)


def of_world(world):
    car = world.vehicles[0]
    facts = {name: getattr(car, name) for name in ("speed", "heading", "boosting", "siren")}
    return facts | {"tick": world.tick, "name": car.spec.name, "mass": car.spec.mass, "x": car.position[0]}


def of_screen(screen, audio):
    return {
        "banner": screen.hud.banner.text,
        "error": screen.hud.error.text,
        "log": screen.hud.logged,
        "help": screen.hud.help_shown,
        "camera": screen.scene.rig.mode,
        "horn": audio.loops.get("horn", (0,))[0] > 0,
    }


def of_player(game):
    facts = {name: getattr(game.player, name) for name in ("act", "weapon", "ammo", "ground_speed")}
    return facts | {"facing": game.player.heading, "prompt": game.screen.city_hud.prompt.text}


if program == "fishtail":
    from fishtail.cli.main import main
    from fishtail.play.gallery import Gallery
    from fishtail.play.game import Game
    from fishtail.play.replay import Replay

    after(
        Game,
        "frame",
        lambda game, audio: of_world(game.city) | of_screen(game.screen, audio) | of_player(game),
    )
    after(Replay, "frame", lambda replay, audio: {"time": replay.time} | of_screen(replay.screen, audio))
    after(Gallery, "frame", lambda gallery, _: {"title": gallery.title})
    sys.argv = [program, *arguments]
    main()
else:
    after(ft.World, "advance", lambda world, _: of_world(world))
    sys.argv = [program]
    runpy.run_path(program, run_name="__main__")
