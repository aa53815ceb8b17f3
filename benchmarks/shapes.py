"""Groups of odd shapes. Each function takes a generator, and returns a function that draws n rows of each."""

import numpy as np

TURN = 2 * np.pi


def ball(rng, centre, spread):
    return lambda n: centre + rng.normal(size=(n, len(centre))) * spread


def box(rng, low, high):
    return lambda n: rng.uniform(low, high, (n, len(low)))


def disc(rng, centre, radius):
    def draw(n):
        turns = rng.uniform(0, TURN, n)
        return centre + radius * np.sqrt(rng.random((n, 1))) * np.c_[np.cos(turns), np.sin(turns)]

    return draw


def curve(rng, trace, width):
    """`trace` maps 0..1 to coordinates. Half of all curves are drawn at even steps, as by hand."""
    even = rng.random() < 0.5

    def draw(n):
        points = np.column_stack(trace(np.linspace(0, 1, n) if even else rng.random(n)))
        return points + rng.normal(size=points.shape) * width

    return draw


def arc(rng, centre, radius, width, start=0.0, length=TURN):
    def trace(t):
        return centre[0] + radius * np.cos(start + length * t), centre[1] + radius * np.sin(
            start + length * t
        )

    return curve(rng, trace, width)


def rings(rng):
    width = rng.uniform(0.03, 0.12)
    core = [ball(rng, [0, 0], 1.5 * width)] * (rng.random() < 0.5)
    return core + [arc(rng, [0, 0], 1 + at, width) for at in range(rng.integers(2, 4) - len(core))]


def hoops(rng):
    count, step = rng.integers(3, 6), rng.uniform(2.3, 3)
    return [arc(rng, [step * (at // 2), step * (at % 2)], 1, 0.03) for at in range(count)]


def moons(rng):
    width, drop = rng.uniform(0.04, 0.1), rng.uniform(0.3, 0.55)
    return [arc(rng, [0, 0], 1, width, 0, np.pi), arc(rng, [1, drop], 1, width, np.pi, np.pi)]


def spirals(rng):
    arms, turns, width = rng.integers(2, 4), rng.uniform(0.8, 1.5), rng.uniform(0.003, 0.015)

    def arm(phase):
        def trace(t):
            reach = np.sqrt(0.04 + t)
            return reach * np.cos(TURN * turns * reach + phase), reach * np.sin(TURN * turns * reach + phase)

        return curve(rng, trace, width)

    return [arm(TURN * at / arms) for at in range(arms)]


def waves(rng):
    height, bends, width = rng.uniform(0, 1.2), rng.uniform(3, 12), rng.uniform(0.03, 0.11)
    return [
        curve(rng, lambda t, at=at: (6 * t, at + height * np.sin(bends * t) / 2), width)
        for at in range(rng.integers(2, 5))
    ]


def chain(rng):
    width = rng.uniform(0.04, 0.13)
    return [
        curve(rng, lambda t: (np.cos(TURN * t), np.sin(TURN * t), 0 * t), width),
        curve(rng, lambda t: (1 + np.cos(TURN * t), 0 * t, np.sin(TURN * t)), width),
    ]


def shell(rng):
    def hull(n):
        rows = rng.normal(size=(n, 3))
        return rows / np.linalg.norm(rows, axis=1, keepdims=True) + 0.03 * rng.normal(size=(n, 3))

    return [hull, ball(rng, [0, 0, 0], rng.uniform(0.05, 0.18))]


def face(rng):
    eyes = [ball(rng, [side, 0.35], rng.uniform(0.03, 0.07)) for side in (-0.4, 0.4)]
    mouth = arc(rng, [0, 0], 0.6, rng.uniform(0.01, 0.04), 3.7, 2)
    return [
        *eyes,
        mouth,
        arc(rng, [0, 0], 1.1, 0.025) if rng.random() < 0.6 else ball(rng, [0, 0], [0.03, 0.1]),
    ]


def cradle(rng):
    """Touching balls in an arc."""
    spread, count = rng.uniform(0.1, 0.16), rng.integers(1, 3)
    balls = [ball(rng, [0.7 * at - 0.35 * (count - 1), 0], spread) for at in range(count)]
    return [*balls, arc(rng, [0, 0], 0.5 + 0.3 * count, rng.uniform(0.03, 0.09), 2.6, rng.uniform(3, 5))]


def slabs(rng):
    gap, height = rng.uniform(0.08, 0.4), rng.uniform(0.7, 4)
    return [box(rng, [at * (1 + gap), 0], [at * (1 + gap) + 1, height]) for at in range(rng.integers(2, 5))]


def discs(rng):
    """Each nearly touches an earlier one, or lies a little apart."""
    centres, radii, count = [np.zeros(2)], [1.0], rng.integers(2, 8)
    while len(radii) < count:
        radius, beside, turn = rng.uniform(0.4, 1.2), rng.integers(len(radii)), rng.uniform(0, TURN)
        reach = radius + radii[beside] + rng.choice([0.02, 0.15, 0.6])
        centre = centres[beside] + reach * np.array([np.cos(turn), np.sin(turn)])
        if (np.linalg.norm(centres - centre, axis=1) > np.add(radii, radius)).all():
            centres.append(centre)
            radii.append(radius)
    return [disc(rng, *each) for each in zip(centres, radii, strict=True)]


def cigars(rng):
    slant, length = rng.uniform(0, 1), rng.uniform(1, 3)
    return [
        ball(rng, [at, slant * rng.normal()], [rng.uniform(0.08, 0.2), length * rng.uniform(0.4, 1)])
        for at in range(rng.integers(2, 5))
    ]


def medley(rng):
    """Balls, boxes and arcs in the cells of a grid."""

    def piece(centre):
        kind, half = rng.integers(4), rng.uniform(0.1, 0.45, 2)
        if kind == 0:
            return ball(rng, centre, half / 2.2)
        if kind == 1:
            return box(rng, centre - half, centre + half)
        if kind == 2:
            return disc(rng, centre, half[0])
        return arc(rng, centre, 0.38, 0.025, rng.uniform(0, TURN), rng.uniform(2, 5))

    return [piece(np.array(divmod(cell, 3))) for cell in rng.permutation(9)[: rng.integers(3, 10)]]


def blobs(rng):
    """Round ones in two or three features, from touching to far apart."""
    width, count, room = rng.integers(2, 4), rng.integers(2, 8), rng.uniform(3.5, 7)
    return [ball(rng, centre, rng.uniform(0.6, 1.2)) for centre in scatter(rng, count, width, room)]


def overlap(rng):
    """Stretched groups that run into each other."""
    centres = scatter(rng, rng.integers(2, 6), 2, rng.uniform(2.8, 4))
    return [ball(rng, centre, rng.uniform(0.5, 1.4, 2)) for centre in centres]


def star(rng):
    """Arms that meet at a hub."""
    arms, hub, width = rng.integers(3, 6), rng.uniform(0, 0.25), rng.uniform(0.03, 0.1)
    return [
        curve(rng, lambda t, turn=TURN * at / arms: np.outer([np.cos(turn), np.sin(turn)], hub + t), width)
        for at in range(arms)
    ]


def halo(rng):
    """A dense group inside a thin one, and some apart."""
    others = [ball(rng, [2 + 1.1 * at, rng.normal()], 0.22) for at in range(rng.integers(4))]
    return [disc(rng, np.zeros(2), rng.uniform(0.15, 0.4)), arc(rng, [0, 0], 0.9, 0.2), *others]


def scatter(rng, count, width, room):
    """Centres that lie at least `room` apart, and few much further from the next."""
    centres, side = np.empty((0, width)), room * count ** (1 / width)
    while len(centres) < count:
        centre = rng.uniform(0, side, width)
        if (np.linalg.norm(centres - centre, axis=1) >= room).all():
            centres = np.vstack([centres, centre])
        else:
            side *= 1 + 0.02 / count
    return centres


SHAPES = (
    *(rings, hoops, moons, spirals, waves, chain, shell, face, cradle),
    *(slabs, discs, cigars, medley, blobs, overlap, star, halo),
)
