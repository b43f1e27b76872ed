"""An SVG diagram as TikZ. Starting from the SVG serves class diagrams and edited DOT as well."""

from __future__ import annotations

import re
import xml.etree.ElementTree as ET

from netgraph.exporters.formats.latex import NAME_CHOICE, as_text
from netgraph.visual.lettering import text_width

_LONGEST_SIDE = 5_000  # TeX's lengths end at 16,383 points, so a vast picture shrinks.
_FONT = 10  # Every font has this size. Others are scaled from it.
_NUMBER = r"-?[\d.]+(?:e[-+]?\d+)?"
_PAIR = rf"({_NUMBER})[ ,]({_NUMBER})"
_ANCHORS = {"start": "base west", "middle": "base", "end": "base east"}
_FACES = {("font-weight", "bold"): r"\bfseries", ("font-style", "italic"): r"\slshape"}
_SIGNS = {  # What a formula's typewriter text lacks, or sans-serif text sets as something else.
    "−": "$-$",
    "–": "{--}",
    "∘": r"$\circ$",
    "⋮": r"$\vdots$",
    "∛": r"$\sqrt[3]{\ }$",
    " ": r"\ ",
    **{sign: f"${sign}$" for sign in "<>|"},
    **{sign: as_text(sign) for sign in "\\^~\"`'_{}"},
}
_RUN = re.compile(rf"[^{re.escape(''.join(_SIGNS))}]{{1,30}}|.")
_OPENING = r"""% Drawn by netgraph. Compile it by itself, or \input it after \usepackage{tikz}.
\expandafter\ifx\csname @nodocument\endcsname\relax % The document has begun.
  \def\netgraphend{}%
\else
  \documentclass{article}
  \usepackage[papersize={PAPER}, margin=0pt]{geometry}
  \usepackage{tikz}
  \pagestyle{empty}
  \def\netgraphend{\end{document}}
  \begin{document}\noindent
\fi
\begin{tikzpicture}[x=1bp, y=-1bp, inner sep=0pt, outer sep=0pt]
\def\netgraphfit#1#2{\resizebox{\ifdim\width>#1 #1\else\width\fi}{\height}{#2}}"""


def as_tikz(svg: str) -> str:
    picture = _Picture(root := ET.fromstring(svg))
    body = [line for element in root.iter() if (line := picture.line(element))]
    width, height = picture.size
    lines = [
        _OPENING.replace("PAPER", f"{width + 0.1:.1f}bp,{height + 0.1:.1f}bp"),
        NAME_CHOICE,
        *(rf"\definecolor{{ng{code}}}{{HTML}}{{{code}}}" for code in sorted(picture.colours)),
        rf"\useasboundingbox (0,0) rectangle ({width:.1f},{height:.1f});",
        *body,
        r"\end{tikzpicture}\netgraphend%",
    ]
    return "\n".join(lines) + "\n"


class _Picture:
    def __init__(self, root: ET.Element) -> None:
        width, height = map(float, root.attrib["viewBox"].split()[2:])
        shrink = min(1.0, _LONGEST_SIDE / max(width, height))
        self.size = width * shrink, height * shrink
        moves = {
            move: (float(x), float(y))
            for move, x, y in re.findall(rf"(\w+)\({_PAIR}\)", root[0].attrib["transform"])
        }
        self.scale, self.shift = shrink * moves.get("scale", (1, 1))[0], moves["translate"]
        self.colours: set[str] = set()

    def line(self, element: ET.Element) -> str:
        tag, given = element.tag.rpartition("}")[2], element.attrib
        if tag == "text":
            return self._node(given, element.text or "")
        if tag == "ellipse":
            radii = (f"{float(given[axis]) * self.scale:.2f}" for axis in ("rx", "ry"))
            course = f"{self._point(given['cx'], given['cy'])} ellipse ({' and '.join(radii)})"
        elif tag == "path":
            course = self._course(given["d"])
        elif tag in ("polygon", "polyline"):
            course = self._course("M" + given["points"] + "Z" * (tag == "polygon"))
        else:
            return f"% {given['id']}" if re.fullmatch(r"[\w-]+", given.get("id", ""), re.A) else ""
        look = [*self._ink("fill", given, "fill"), *self._ink("draw", given, "stroke")]
        look.append(f"line width={float(given.get('stroke-width', 1)) * self.scale:.2f}bp")
        if "stroke-dasharray" in given:
            on, off = (float(step) * self.scale for step in given["stroke-dasharray"].split(","))
            look.append(f"dash pattern=on {on:.2f}bp off {off:.2f}bp")
        return rf"\path[{', '.join(look)}] {course};"

    def _point(self, x: str, y: str) -> str:
        across, down = float(x) + self.shift[0], float(y) + self.shift[1]
        return f"({across * self.scale:.1f},{down * self.scale:.1f})"

    def _course(self, path: str) -> str:
        pieces = []
        for command, numbers in re.findall("([MLCZ])([^MLCZ]*)", path):
            points = [self._point(*pair) for pair in re.findall(_PAIR, numbers)]
            if command == "C":
                bends = zip(points[::3], points[1::3], points[2::3], strict=True)
                pieces += [f".. controls {a} and {b} .. {end}" for a, b, end in bends]
            else:
                pieces.append("-- " * (command != "M") + (" -- ".join(points) or "cycle"))
        return " ".join(pieces)

    def _ink(self, role: str, given: dict[str, str], attribute: str) -> list[str]:
        colour = given.get(attribute, "black")
        if colour in ("none", "transparent"):
            return []
        if colour not in ("black", "white"):
            self.colours.add(code := _hex(colour)[1:].upper())
            colour = f"ng{code}"
        opacity = given.get(f"{attribute}-opacity")
        return [f"{role}={colour}", *[f"{role} opacity={opacity}"] * bool(opacity)]

    def _node(self, given: dict[str, str], text: str) -> str:
        faces = "".join(face for (key, value), face in _FACES.items() if given.get(key) == value)
        look = [
            f"anchor={_ANCHORS[given.get('text-anchor', 'start')]}",
            f"scale={float(given['font-size']) * self.scale / _FONT:.3f}",
            rf"font=\normalfont\fontsize{{{_FONT}}}{{{_FONT}}}\sffamily{faces}",
            *self._ink("text", given, "fill"),
        ]
        words = "".join(_SIGNS.get(run) or _words(run) for run in _RUN.findall(text))
        return rf"\node[{', '.join(look)}] at {self._point(given['x'], given['y'])} {{{words}}};"


def _words(run: str) -> str:
    """A stand-in for what no font has is squeezed into the room that the layout left."""
    words = as_text(run, "textsf")
    if words.startswith(r"\textsf"):
        return words
    return rf"\netgraphfit{{{text_width(run, _FONT)}pt}}{{{words}}}"


def _hex(colour: str) -> str:
    if colour.startswith("#"):
        return colour
    from matplotlib.colors import to_hex  # Only an edited DOT graph names its colours.

    return to_hex(colour)
