"""Blanks what can have no bearing on rows, since libcst takes as long over it as over the rest.

Every other character keeps its offset.
"""

import re

# No quote can follow the mark, so a line that only looks like a comment cannot end a string.
_EMPTY_LINES = re.compile(r"""\n(?<!\\\n)(?:[ \t]*(?:#[^\n'"]*)?\n)+""")
_TEXT = r"""'[^'"\n\\]*'|"[^'"\n\\]*\""""
_CALLS_NOTHING = rf"""(?:[^()'"#\n\\]|{_TEXT}|(?<=[=,(])\([\d., ]*\))*+"""
# A plot of values that are already there, and words that are shown with no value among them.
_PLOT = rf"(?:(?:plt|sns)\.\w+|ax\w*(?:\[[\w, ]+\])*\.set_\w+)\({_CALLS_NOTHING}\)"
_WORDS = rf"(?:print|(?:logg(?:er|ing)|st)\.\w+)\((?:{_TEXT}|[\d *+,])*+\)"
_SHOWS = re.compile(rf"^([ \t]*)(?:{_PLOT}|{_WORDS});?[ \t]*$", re.MULTILINE)


def thinned(code: str) -> str:
    # `_` keeps a block from being left empty. At the top level the line can go altogether.
    code = _SHOWS.sub(lambda line: (line[1] and f"{line[1]}_").ljust(len(line[0])), code)
    return _EMPTY_LINES.sub(lambda lines: "\n".rjust(len(lines[0])), code)
