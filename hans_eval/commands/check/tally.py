"""What a report needs of all the checked answers, without the answers themselves."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from hans_eval.commands.check.checked_rows import Row, rows_of
from hans_eval.grounding.verdicts import VERDICTS, Findings
from hans_eval.models.long_inputs.by_sentence import token_usage
from hans_scoring import Rule

WORST_KEPT = 1000


class Tally:
    def __init__(self, keeps_all: bool) -> None:
        self._most_kept = None if keeps_all else WORST_KEPT
        self._kept: list[tuple[tuple[float, ...], int, Row]] = []  # each with its rank and its position
        self.n = 0
        self.verdicts = dict.fromkeys(VERDICTS, 0)
        self.skipped: Counter[str] = Counter()
        self.notes: Counter[str] = Counter()
        self.first_ids: dict[str, Any] = {}  # by note
        self.usage: Counter[str] = Counter()
        self.is_scored = True  # unlike a model that only says yes or no

    def add(self, ids: Sequence[Any], findings: Sequence[Findings], rule: Rule) -> list[Row]:
        """Returns their rows."""
        rows = rows_of(ids, findings, rule)
        for row in rows:
            self._kept.append((row.rank, self.n, row))
            self.n += 1
            self.verdicts[row.verdict] += 1
            self.skipped.update(part.reason for part in row.skipped)
            self.notes[row.note] += 1
            self.first_ids.setdefault(row.note, row.id)
        self.usage.update(token_usage(findings))
        self.is_scored &= all(found.is_scored for found in findings)
        if self._most_kept:
            self._kept = sorted(self._kept)[: self._most_kept]
        return rows

    @property
    def worst(self) -> list[Row]:
        return [row for _, _, row in sorted(self._kept)[:WORST_KEPT]]

    @property
    def all_rows(self) -> list[Row] | None:
        """In the data's order, if they were kept."""
        return (
            [row for _, _, row in sorted(self._kept, key=lambda kept: kept[1])] if len(self._kept) == self.n else None
        )
