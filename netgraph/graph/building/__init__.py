"""Making and changing a graph: assembly, then editing, then composites such as layers."""
