"""Block capitals as geometry, for liveries and signs."""

import re

from fishtail.view.geometry.mesh import UP, MeshBuilder, Point, cross, plus, scaled
from fishtail.view.palette import Colour

# Five rows from the top. Each octal digit is a row of three cells.
_GLYPHS = {
    **{"A": "75755", "B": "65656", "C": "74447", "D": "65556", "E": "74647", "F": "74644", "G": "74557"},
    **{"H": "55755", "I": "72227", "K": "55655", "L": "44447", "M": "57755", "N": "75555", "O": "75557"},
    **{"P": "75744", "R": "75655", "S": "74717", "T": "72222", "U": "55557", "X": "55255", "Y": "55722"},
    " ": "00000",
}


def write(
    mesh: MeshBuilder, text: str, at: Point, facing: Point, height: float, colour: Colour, up: Point = UP
) -> None:
    """Centred on `at`, and read from the side that `facing` points to."""
    cell, right = height / 5, cross(up, facing)
    start = -(4 * len(text) - 1) / 2

    def corner(column: float, row: float) -> Point:
        return plus(at, plus(scaled(right, (start + column) * cell), scaled(up, (2.5 - row) * cell)))

    for place, letter in enumerate(text):
        for rows in re.finditer(r"(.)\1*", _GLYPHS[letter]):
            top, bottom = rows.span()
            for run in re.finditer("1+", f"{int(rows[1]):03b}"):
                left, end = (4 * place + column for column in run.span())
                corners = (left, bottom), (end, bottom), (end, top), (left, top)
                mesh.face([corner(*each) for each in corners], colour)
