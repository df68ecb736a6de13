"""Reads what a PNG shows."""

import itertools

import numpy
from PIL import Image

PAPER, INK, BLANK = 0xffffff, 0x1c2128, 0xf6f7f9
SERIES = (0x4477aa, 0xee7733)


def pixel_rows(source):
    """The (red, green, blue) of a file's pixels, row by row."""
    return [list(map(tuple, row)) for row in numpy.asarray(Image.open(source).convert("RGB")).tolist()]


def colors_of(source):
    """An array of 0xRRGGBB, by row and column."""
    return numpy.asarray(Image.open(source).convert("RGB")) @ numpy.array([1 << 16, 1 << 8, 1])


def stretches(flags, shortest):
    """The slices over which `flags` holds for at least `shortest` places."""
    grouped = itertools.groupby(range(len(flags)), flags.__getitem__)
    groups = (list(group) for holds, group in grouped if holds)
    return [slice(group[0], group[-1] + 1) for group in groups if len(group) >= shortest]


def bar_lengths(colors, color):
    """The widths of a colour's horizontal bars, from the top. A legend's squares are too low to count."""
    widths = (colors == color).sum(axis=1)
    return [int(widths[rows].max()) for rows in stretches(widths > 0, 18)]


def heat_cells(colors, rows, columns):
    """The colour of each cell of a heat map, which is the largest block that is not paper."""
    def longest(flags):
        return max(stretches(flags, 1), key=lambda found: found.stop - found.start)

    band = colors[longest((colors != PAPER).mean(axis=1) > 0.4)]
    plot = band[:, longest((band != PAPER).mean(axis=0) > 0.95)]
    down, across = (((numpy.arange(count) + 0.5) * size / count).astype(int)
                    for count, size in zip((rows, columns), plot.shape))
    return plot[numpy.ix_(down, across)]
