"""Keeps users' file names and source as text, wherever they are shown."""


def printable(text: str) -> str:
    """Spells out what a terminal would act on: escapes, newlines, changes of direction."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def clipped(text: str, room: int) -> str:
    return text if len(text) <= room else text[: room - 3] + "..."
