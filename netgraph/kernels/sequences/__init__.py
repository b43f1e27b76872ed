"""Running tapes whose rows depend on each other: one row at a time, or many sequences abreast."""
