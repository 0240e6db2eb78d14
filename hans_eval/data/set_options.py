"""How to read a labelled set, where its own names do not say."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, TypeAlias, TypeVar

from hans_errors import HansError
from hans_eval.common.advice import with_all_options

GoldLabels: TypeAlias = str | Sequence[Any] | Mapping[Any, Any]
_T = TypeVar("_T")


@dataclass(frozen=True)
class SetOptions:
    """`hans_eval.score` says what each one means. Every command has the first four in this order, for each set."""

    premise_column: str | None = None
    hypothesis_column: str | None = None
    label_column: str | None = None
    gold_labels: GoldLabels | None = None
    _: KW_ONLY
    group_column: str | None = None
    encoding: str | None = None
    role: str = "data"  # the option that names the set

    @property
    def columns(self) -> dict[str, str | None]:
        return {"premise": self.premise_column, "hypothesis": self.hypothesis_column, "label": self.label_column}

    @property
    def given(self) -> list[str]:
        return [name for name, value in vars(self).items() if name not in ("role", "encoding") and value is not None]

    def option(self, name: str) -> str:
        """The option's keyword for this set, such as eval_label_column. A command's main set has no prefix."""
        return name if self.role in ("data", "train") else f"{self.role}_{name}"

    def advising(self, read: Callable[["SetOptions"], _T]) -> _T:
        """What `read` gives with these options, or a refusal that names all the missing ones."""

        def attempt(settled: Mapping[str, Any]) -> _T:
            fields = {name.removeprefix(self.option("")): value for name, value in settled.items()}
            return read(replace(self, **fields))

        return with_all_options(attempt)

    def refuse_any(self, problem: str) -> None:
        """Refuse any option that was given, for a set to which none applies."""
        if self.given:
            raise HansError(problem, fix=f"Give your own <{self.role}>, or leave out <{self.option(self.given[0])}>.")
