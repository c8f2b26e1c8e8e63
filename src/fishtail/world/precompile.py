"""Run as a module, this compiles the contacts, while the process that started it compiles the rest."""

from fishtail.engine.linking import link_contacts
from fishtail.level.loading import load_level
from fishtail.world.simulation import Simulation

if __name__ == "__main__":
    simulation = Simulation(load_level("flat"), 60.0, 0.0)
    model, terrain, state, _, scene = simulation.tables()
    link_contacts(model, terrain, state, scene)
