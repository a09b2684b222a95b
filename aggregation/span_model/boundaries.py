"""Classes of span width, and classes of slip: the ways in which a mark's boundaries can be wrong."""

import numpy as np

from aggregation.arrays import Floats, Ints

EXACT, SHORT, LONG, MISSED = range(4)  # The outcomes: what a player can do with a true span.

# Players err differently on a word and on a long phrase, so rates are kept for each class of width.
WIDTH_STARTS = np.array([1, 2, 3, 4, 5, 7, 10, 15, 25])
WIDTHS = len(WIDTH_STARTS)
WIDTHS_IN_CLASS = np.diff(WIDTH_STARTS, append=45)
# The players' error rates group the classes into fewer, broader bands.
BAND_OF_WIDTH = np.array([0, 1, 2, 2, 3, 3, 4, 4, 4])
BANDS = 5

# A slip class is how far inward each edge moved (-2 or less, -1, 0, 1, 2 or more), and if the head changed.
OTHER_HEAD, SAME_HEAD, NO_PARSE = range(3)
_LEFT, _RIGHT, _HEAD = (axis.ravel() for axis in np.mgrid[-2:3, -2:3, :3])
SLIPS = len(_LEFT)
KIND_OF_SLIP = np.where((_LEFT >= 0) & (_RIGHT >= 0), SHORT, LONG)
# Probabilities sum to one within a group: the classes of one kind, either with a parse or without.
GROUP_OF_SLIP = KIND_OF_SLIP * 2 + (_HEAD == NO_PARSE)
# Before any data: mostly one edge moves, and mostly the head stays.
PRIOR_SLIPS = 0.3 ** ((_LEFT != 0).astype(int) + (_RIGHT != 0)) * np.array([0.3, 0.7, 1])[_HEAD]
PRIOR_SLIPS[(_LEFT == 0) & (_RIGHT == 0)] = 0


def width_class(width: Ints) -> Ints:
    return np.digitize(width, WIDTH_STARTS) - 1


def slip_of(left: Ints, right: Ints, head: Ints, width: Ints) -> tuple[Ints, Floats]:
    """Return the class of a slip whose edges moved inward this far, and its probability within that class."""

    def share(moved: Ints) -> Floats:
        inward, outward = np.maximum(width - 2, 1), np.maximum(moved * (moved + 1), 1)
        return np.where(moved >= 2, 1 / inward, np.where(moved <= -2, 1 / outward, 1))

    shares = share(left) * share(right) * np.where((left >= 2) & (right >= 2), 2, 1)
    return ((np.clip(left, -2, 2) + 2) * 5 + np.clip(right, -2, 2) + 2) * 3 + head, np.minimum(shares, 1)
