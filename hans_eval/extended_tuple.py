"""Named tuples that gained fields after their release."""

from typing import Any


class ExtendedTuple:
    """The first base of such a class. Callers unpack the released fields, so the later ones are keywords only."""

    def __new__(cls, *values: Any, **named: Any) -> Any:
        later = {name: named.pop(name) for name in cls.__annotations__ if name in named}
        self = super().__new__(cls, *values, **named)
        vars(self).update(later)
        return self

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{name} cannot be set. Use _replace.")

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in self._asdict().items())})"

    def _asdict(self) -> dict[str, Any]:
        return {**super()._asdict(), **vars(self)}  # type: ignore[misc]

    def _replace(self, **changes: Any) -> Any:
        return type(self)(**self._asdict() | changes)
