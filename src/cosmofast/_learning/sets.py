"""Several data sets, used as one."""

import os
from collections.abc import Callable, Collection, Sequence

from ..datasets import Sample, load_samples
from ..datasets.labels import of_classes
from ..datasets.table import read_column
from ..errors import DataError

SET_COLUMN = "set"


class Sets:
    """A subject id that two sets share is taken for one person: the reverse could be a leak."""

    def __init__(
        self,
        names: Sequence[str],
        classes: Collection[str] | None = None,
        on_skip: Callable[[str], object] | None = None,
    ) -> None:
        self.names, self.title = list(dict.fromkeys(names)), " and ".join(names)
        self.homes: dict[str, str] = {}  # the set of each sample's path
        found: dict[str, Sample] = {}
        for name in self.names:
            for sample in load_samples(name, on_skip=on_skip):
                first = found.setdefault(os.path.abspath(sample.path), sample)
                if (first.label, first.subject) != (sample.label, sample.subject):
                    raise DataError(f"{self.title} give {sample.path} two labels or subjects")
                self.homes.setdefault(first.path, name)
        self.samples = of_classes(list(found.values()), classes, self.title)

    def column(self, name: str) -> dict[str, str]:
        """The group of each sample's path, empty if it has none. Case does not divide a group."""
        tables = [read_column(table, name) for table in self.names if not os.path.isdir(table)]
        cells = {path: cell for table in tables for path, cell in (table or {}).items()}
        if name.casefold() in ("label", "subject"):
            cells = {sample.path: getattr(sample, name.casefold()) or "" for sample in self.samples}
        if not cells and name.casefold() == SET_COLUMN:
            return self.homes
        if not cells:
            raise DataError(f"{self.title}: no table has a column named {name!r}")
        spellings: dict[str, str] = {}
        own = ((sample.path, cells.get(sample.path, "")) for sample in self.samples)
        return {path: spellings.setdefault(cell.casefold(), cell) for path, cell in own}
