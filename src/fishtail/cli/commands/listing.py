"""`fishtail list`"""

from rich.table import Column, Table

from fishtail.cli.output import JsonFlag, console, print_json


def list_vehicles(as_json: JsonFlag = False) -> None:
    """List the built-in vehicles and levels."""
    from fishtail.level.loading import level_names
    from fishtail.spec.loading import load_vehicle, vehicle_names

    specs = [load_vehicle(name) for name in vehicle_names()]
    if as_json:
        vehicles = [
            {
                "name": spec.name,
                "model": spec.model,
                "mass_kg": spec.mass,
                "top_speed_kmh": round(spec.top_speed * 3.6, 1),
                "drivetrain": spec.drivetrain,
                "seats": len(spec.seats),
                "description": spec.description,
            }
            for spec in specs
        ]
        print_json({"vehicles": vehicles, "levels": level_names()})
        return
    numbers = (Column(title, justify="right") for title in ("kg", "km/h", "Seats"))
    table = Table(Column("Vehicle", no_wrap=True), *numbers, "Drive", "Character", box=None, pad_edge=False)
    for spec in specs:
        figures = f"{spec.mass:,.0f}", f"{spec.top_speed * 3.6:.0f}", str(len(spec.seats))
        table.add_row(spec.name, *figures, spec.drivetrain, spec.description)
    console().print(table)
    print(f"\nLevels: {', '.join(level_names())}")
