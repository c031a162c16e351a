"""The colours and sizes that all figures share. Lengths are in inches and type in points."""

# From Okabe and Ito's palette for colour-blind readers, with the strongest on white first.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
# A second cue beside colour, for print in black and white.
DASHES = ("solid", (0, (5, 1.6)), (0, (1, 1.3)), (0, (6, 1.5, 1, 1.5)))
INK = "#1c2127"
MUTED = "#66707a"
GRID = "#e3e6ea"
BAND_OPACITY = 0.16

WIDTH = 5.2
"""At this width the type can still be read when the figure is shrunk to fit a phone."""
FULL_WIDTH = 6.6
"""A printed page's text width. On a phone, a figure this wide scrolls sideways."""
FONT_SIZE = 10.0
SMALL_FONT_SIZE = 9.5
