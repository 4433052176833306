"""A table of our figures beside a paper's, and how the two rank the methods."""

from dataclasses import dataclass, field
from itertools import combinations, groupby

from shaftline.papers.published import Cells


@dataclass(frozen=True)
class Table:
    """Cells are fractions, shown as percentages, except in the columns `plain`. `paper` may cover only some."""

    title: str
    ours: Cells
    paper: Cells = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    plain: tuple[str, ...] = ()
    data: str = "simulated"

    @property
    def heading(self) -> str:
        return f"{self.title}: {self.data} data" + (", with the paper's figures in brackets" if self.paper else "")

    @property
    def grid(self) -> list[list[str]]:
        columns = list(next(iter(self.ours.values())))
        return [["", *columns]] + [[row, *(self._cell(row, column) for column in columns)] for row in self.ours]

    def _cell(self, row: str, column: str) -> str:
        values = [cells[row][column] for cells in (self.ours, self.paper) if row in cells]
        ours, *paper = (f"{round(value, 4):g}" if column in self.plain else f"{100 * value:.2f}" for value in values)
        return ours + "".join(f" ({value})" for value in paper)


def ranking(ours: Cells, paper: Cells, column: str) -> str:
    """Both orders by one column, and whether they differ."""
    theirs = {row: cells[column] for row, cells in paper.items()}
    mine = {row: round(ours[row][column], 9) for row in theirs}
    pairs = list(combinations(sorted(theirs, key=theirs.__getitem__, reverse=True), 2))
    swapped = [f"{worse} beats {better}" for better, worse in pairs if mine[worse] > mine[better]]
    if swapped:
        verdict = f"The ranking differs: here {', '.join(swapped)}."
    elif any(mine[worse] == mine[better] for better, worse in pairs):
        verdict = "The ranking differs: methods that the paper tells apart are tied here."
    else:
        verdict = "The ranking is the same."
    return f"By {column}, the paper has {_order(theirs)}. We have {_order(mine)}. {verdict}"


def _order(scores: dict[str, float]) -> str:
    best_first = sorted(scores, key=scores.__getitem__, reverse=True)
    return " > ".join(" = ".join(tied) for _, tied in groupby(best_first, key=scores.__getitem__))
