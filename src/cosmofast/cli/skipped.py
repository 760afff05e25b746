"""Counting the files in folders that are no images."""

import collections
from pathlib import Path

from .._imaging.kinds import may_show_people
from .terminal import DONE, SOME_UNJUDGED, say


class Skipped:
    """Call it with each one's path."""

    def __init__(self) -> None:
        self._kinds = collections.Counter[str]()
        self._media = False

    def __call__(self, path: str) -> None:
        self._kinds[Path(path).suffix.lower() or "without an extension"] += 1
        self._media = self._media or may_show_people(path)

    def report(self) -> int:
        """Say how many there were. Only photos, videos and PDFs change the exit status."""
        if total := self._kinds.total():
            kinds = ", ".join(f"{count:,} {kind}" for kind, count in self._kinds.most_common())
            advice = "; a video is judged only if it is named itself" if self._media else ""
            files = "1 file" if total == 1 else f"{total:,} files"
            say(f"skipped {files} that cannot be read as images: {kinds}{advice}")
        return SOME_UNJUDGED if self._media else DONE
