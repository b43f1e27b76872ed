"""A graph of elements and its dual. Read `dual` and then `walk`: the rest is their bookkeeping."""
