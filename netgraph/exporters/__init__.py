"""A network's tape, written as a formula or as a program."""
