"""One description of a picture, written in each format."""
