"""The rules of a game, as systems on a world: people, seats, damage, fire, weapons and traffic."""
