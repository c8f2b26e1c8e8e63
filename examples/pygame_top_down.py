"""A Fishtail car from above in pygame. The arrow keys drive, and space is the handbrake."""

import pygame

import fishtail as ft
from fishtail.view import to_screen

SCALE = 9  # pixels to the metre

world = ft.World("town")
car = world.spawn("muscle")
blocks = [part for part in world.level.parts if isinstance(part, ft.Box | ft.Wedge)]
colours = {
    "building": "salmon3",
    "lawn": "palegreen4",
    "field": "palegreen4",
    "ramp": "gold",
    "tree": "darkgreen",
}
outlines = [
    (colours.get(b.name, "gray70"), b.geometry()[0][:4, :2] * (SCALE, -SCALE))
    for b in sorted(blocks, key=lambda b: b.size[2])
    if b.at[2] < 1
]

pygame.display.init()
pygame.display.set_caption("Fishtail in pygame")
screen, clock = pygame.display.set_mode((960, 640)), pygame.time.Clock()
sprite = pygame.Surface((car.spec.length * SCALE, car.spec.width * SCALE), pygame.SRCALPHA)
sprite.fill("darkorange")
sprite.fill("gray15", (car.spec.length * SCALE * 0.5, 2, 6, car.spec.width * SCALE - 4))
marks = []

while not pygame.event.get(pygame.QUIT) and not pygame.key.get_pressed()[pygame.K_ESCAPE]:
    pygame.event.clear()
    keys = pygame.key.get_pressed()
    car.drive(
        throttle=keys[pygame.K_UP] - keys[pygame.K_DOWN],
        steer=keys[pygame.K_LEFT] - keys[pygame.K_RIGHT],
        handbrake=keys[pygame.K_SPACE],
    )
    world.advance(clock.tick(60) / 1000)
    marks = marks[-800:] + [to_screen(w.render_pose, SCALE)[0] for w in car.wheels if w.slip > 0.3]

    pixel, angle = to_screen(car.render_pose, SCALE)
    scroll = pygame.Vector2(screen.get_rect().center) - pixel
    screen.fill("gray40")
    for colour, outline in outlines:
        pygame.draw.polygon(screen, colour, (outline + scroll).tolist())
    for mark in marks:
        pygame.draw.circle(screen, "gray20", scroll + mark, 2)
    turned = pygame.transform.rotate(sprite, angle)
    screen.blit(turned, turned.get_rect(center=scroll + pixel))
    pygame.display.flip()
