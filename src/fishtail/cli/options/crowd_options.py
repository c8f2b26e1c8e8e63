"""The flags that fill a city, for `drive` and `serve`."""

import math
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from fishtail.common.errors import InputError

if TYPE_CHECKING:
    from fishtail.city.city import City

_CROWD, _LARGE_CROWD = (32, 120), (160, 500)  # cars of traffic, and pedestrians
_LARGE_STREETS = 10_000.0  # m in all
_MAX_CROWD = 5000
_CITY = "The city"

TrafficOption = Annotated[
    int | None,
    typer.Option(help="Cars of traffic: 160 in the city, and 32 in the town.", rich_help_panel=_CITY),
]
PedestriansOption = Annotated[
    int | None,
    typer.Option(help="People on foot: 500 in the city, and 120 in the town.", rich_help_panel=_CITY),
]
ChasersOption = Annotated[int | None, typer.Option(help="Pursuers in muscle cars.", rich_help_panel=_CITY)]
PoliceOption = Annotated[
    int | None, typer.Option(help="Police on patrol, who pursue the wanted.", rich_help_panel=_CITY)
]
ArmedFlag = Annotated[bool, typer.Option("--armed", help="The pursuers shoot.", rich_help_panel=_CITY)]
PeacefulFlag = Annotated[
    bool, typer.Option("--peaceful", help="Nothing is damaged or burns.", rich_help_panel=_CITY)
]


class CrowdOptions(NamedTuple):
    traffic: int | None
    pedestrians: int | None
    chasers: int | None
    police: int | None
    armed: bool

    def check(self, is_alone: bool) -> None:
        from fishtail.common import checks

        for name, count in zip(self._fields, self[:4], strict=False):
            checks.whole_number(f"--{name}", count or 0, 0, _MAX_CROWD)
            if count and is_alone:
                raise InputError(f"--director drives the route alone, so it cannot go with --{name}")
        if self.armed and not (self.chasers or self.police):
            raise InputError("--armed arms the pursuers; give --chasers or --police too")

    def add_to(self, city: "City", by_default: bool) -> None:
        from fishtail.level.fixtures import Street

        streets = sum(math.dist(each.at, each.to) for each in city.level.fixtures if isinstance(each, Street))
        usual = (
            (0, 0) if not (by_default and streets) else _LARGE_CROWD if streets > _LARGE_STREETS else _CROWD
        )
        traffic = usual[0] if self.traffic is None else self.traffic
        pedestrians = usual[1] if self.pedestrians is None else self.pedestrians
        if by_default or traffic or pedestrians or self.chasers or self.police:
            city.populate(traffic, pedestrians, self.chasers or 0, self.police or 0, armed=self.armed)
