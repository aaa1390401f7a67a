"""Finds where each token is, as the lowering meets it.

libcst's own positions cost three more parses. The lowering meets every name, keyword and literal
in source order, so the next one is simply the next match that is not inside a comment.
"""


class Cursor:
    def __init__(self, text: str) -> None:
        self._text = text
        self._next_hash = -1
        self.end = 0  # of the last token taken

    def take(self, token: str) -> int:
        """Moves past the token, and returns where it starts."""
        text, position = self._text, self.end
        start = text.find(token, position)
        while start > self._next_hash:
            if self._next_hash >= position:
                position = text.find("\n", self._next_hash) + 1 or len(text)
                start = text.find(token, position)
            self._next_hash = text.find("#", position)
            if self._next_hash < 0:
                self._next_hash = len(text)
        if start < 0:
            return self.end
        self.end = start + len(token)
        return start


class Pinned(Cursor):
    """For code inside a string, all of which is reported at that string."""

    def __init__(self, start: int, end: int) -> None:
        self._start, self.end = start, end

    def take(self, token: str) -> int:
        return self._start
