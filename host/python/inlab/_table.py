"""Tables of results."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas

# A workload may be called `2048`.
_NAMES = {"workload", "target", "config", "group", "site", "caller", "callee", "place"}
_READERS: list[Callable[[str], Any]] = [int, float, {"true": True, "false": False}.__getitem__]


class Table(list[dict[str, Any]]):
    """A list of rows, each a dict by the columns of the command's CSV file. An empty cell is `None`."""

    def __init__(self, columns: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
        self.columns = list(columns)
        typed = [_typed(name, [row[at] for row in rows]) for at, name in enumerate(columns)]
        super().__init__(dict(zip(columns, row, strict=True)) for row in zip(*typed, strict=True))

    def to_pandas(self) -> "pandas.DataFrame":
        """The table as `pandas.read_csv` would give it."""
        import pandas

        empty = {name: float for name in self.columns if all(row[name] is None for row in self)}
        return pandas.DataFrame(self, columns=self.columns).astype(empty)


def _typed(name: str, cells: list[str]) -> list[Any]:
    """The cells of a column, as values of the first type that suits them all."""
    for read in [] if name in _NAMES else _READERS:
        with suppress(ValueError, KeyError):
            return [read(cell) if cell else None for cell in cells]
    return [cell or None for cell in cells]
