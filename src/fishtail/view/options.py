"""A viewer's choices, which change what is drawn and nothing else."""

from typing import NamedTuple


class ViewOptions(NamedTuple):
    camera: str = "chase"
    blood: bool = True
    shake: bool = True  # of the camera
