"""The report's tables as a LaTeX document. Scripts other than Latin need LuaLaTeX to show."""

import re
import unicodedata
from collections.abc import Iterator

from stats.charts.markup import printable
from stats.documents.blocks import Document, Table, Text

_ROWS = 200
_ROWS_PER_TABLE = 40
_LONG_CELL = 50
_PREAMBLE = r"""% Each table stands alone, and needs only booktabs and graphicx.
\documentclass{article}
\usepackage{booktabs,graphicx}
\usepackage[a4paper,margin=2cm]{geometry}
\setlength{\parindent}{0pt}
\setlength{\parskip}{1ex}"""
_LATIN_FONTS = r"""\usepackage[T1]{fontenc}
\usepackage{lmodern}"""
# Each letter is taken from the first of these fonts that the machine has and that has the letter.
_OTHER_FONTS = {
    **dict.fromkeys(("Noto Serif", "DejaVu Serif", "Noto Serif CJK SC"), "dflt"),
    **dict.fromkeys(("Noto Naskh Arabic", "DejaVu Sans"), "arab"),
    "Noto Sans Devanagari": "dev2",
    "Noto Sans Thai": "thai",
    **dict.fromkeys(("Noto Sans CJK SC", "Arial Unicode MS", "Droid Sans Fallback"), "dflt"),
    **dict.fromkeys(("FreeSerif", "Noto Color Emoji"), "dflt"),
}
_RIGHT_TO_LEFT = re.compile("[\u0590-\u065f\u066e-\u06ef]+(?: [\u0590-\u065f\u066e-\u06ef]+)*")
_ANY_FONTS = r"""\usepackage{iftex}
\ifPDFTeX %% It has no fonts for these letters, and marks their places.
%s
\else
\RequireLuaTeX
\usepackage{fontspec}
\def\others{}
\newcommand{\other}[2]{\IfFontExistsTF{#1}{\edef\others{\others"#1:mode=harf;script=#2",}}{}}
%s
\directlua{luaotfload.add_fallback("others", {\others})}
\setmainfont{Latin Modern Roman}[RawFeature={fallback=others}]
\fi"""
_SIGNS = {
    **{sign: f"\\{sign}" for sign in "#$%&_{}"},
    # After a row's end, a bracket or a star would be read as its argument.
    **{sign: f"{{{sign}}}" for sign in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\textquotedbl{}",
    "`": r"\textasciigrave{}",
    "−": "$-$",
    "–": "--",
    "—": "---",
    "…": r"\dots{}",
    "“": "``",
    "”": "''",
    "‘": "`",
    "’": "'",
    "·": r"$\cdot$",
    "→": r"$\rightarrow$",
}
# The signs and accented letters that pdflatex has.
_LATIN = set(map(chr, range(0x100))) | set(
    "€ĂăĄąĆćČčĎďĐđĘęĚěĞğİıĹĺĽľŁłŃńŇňŐőŒœŔŕŘřŚśŞşŠšŢţŤťŮůŰűŸŹźŻżŽž"
)


def escaped(text: str) -> str:
    letters = unicodedata.normalize("NFC", printable(text))
    signs = "".join(_SIGNS.get(letter, letter) for letter in letters)
    signs = _RIGHT_TO_LEFT.sub(r"{\\ifdefined\\textdir\\textdir TRT\\fi{}\g<0>}", signs)
    return re.sub("-(?=-)", "-{}", signs) if "--" in text else signs


def as_latex(document: Document) -> bytes:
    """The words come first, and then every table."""
    lines = [rf"\section*{{{escaped(document.caption(document.title))}}}"]
    for section in document.sections:
        texts = [block.text for block in section.shown if isinstance(block, Text)]
        if texts := [section.lead] * (section.key in ("verdict", "exclusions")) + texts:
            lines.append(rf"\subsection*{{{escaped(section.title)}}}")
            lines += [f"{escaped(text)}\n" for text in texts]
    tables = (block for block in document.exhibits() if isinstance(block, Table))
    floats = (each for table in tables for each in _floats(table, document.caption(table.title)))
    for number, table in enumerate(floats, 1):
        # LaTeX can hold only so many tables that wait for a page.
        lines += [table, r"\clearpage" * (number % 15 == 0)]
    body = "\n".join([r"\begin{document}", *lines, r"\end{document}", ""])
    return f"{_preamble(sorted(set(body) - _LATIN))}\n{body}".encode()


def _preamble(others: list[str]) -> str:
    if not others:
        return f"{_PREAMBLE}\n{_LATIN_FONTS}"
    codes = (f"{ord(letter):04X}" for letter in others)
    marks = (rf"\DeclareUnicodeCharacter{{{code}}}{{{{[}}U+{code}{{]}}}}" for code in codes)
    fonts = (rf"\other{{{font}}}{{{script}}}" for font, script in _OTHER_FONTS.items())
    choice = _ANY_FONTS % ("\n".join([_LATIN_FONTS, *marks]), "\n".join(fonts))
    return f"% !TeX program = lualatex\n{_PREAMBLE}\n{choice}"


def _floats(table: Table, title: str) -> Iterator[str]:
    cells, note = table.printed(_ROWS)
    texts = cells.texts
    wordy = [max(map(len, column)) > _LONG_CELL for column in zip(*texts, strict=True)]
    width = 0.6 / max(sum(wordy), 1)
    columns = "".join(
        "r" if numeric else rf"p{{{width:.2f}\linewidth}}" if long else "l"
        for numeric, long in zip(cells.numeric, wordy, strict=True)
    )
    for start in range(0, len(texts), _ROWS_PER_TABLE):
        caption = f"{title}, continued." if start else f"{title}. {note}"
        lines = (
            r"\begin{table}[!htbp]\centering\small",
            rf"\caption[]{{{escaped(caption.strip())}}}\smallskip",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{columns}}}",
            r"\toprule",
            _row(cells.header),
            r"\midrule",
            *map(_row, texts[start : start + _ROWS_PER_TABLE]),
            r"\bottomrule",
            r"\end{tabular}}",
            r"\end{table}",
        )
        yield "\n".join(lines)


def _row(texts: list[str]) -> str:
    return " & ".join(map(escaped, texts)) + r" \\"
