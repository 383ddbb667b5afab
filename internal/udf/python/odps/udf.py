"""Signatures and base classes of user functions."""

from __future__ import annotations

TYPE_CHECKING = False  # importing typing would double a worker's start-up
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


def annotate(signature: str) -> Callable[[type], type]:
    """Declares a class's argument and result types, as in 'bigint,string->double'."""

    def declare(cls: Any) -> Any:
        cls._signature = signature
        return cls

    return declare


class BaseUDAF:
    """An aggregate. Its buffer is changed in place, and must survive marshal."""

    def new_buffer(self) -> Any:
        raise NotImplementedError("an aggregate needs new_buffer()")

    def iterate(self, buffer: Any, *args: Any) -> None:
        raise NotImplementedError("an aggregate needs iterate()")

    def merge(self, buffer: Any, pbuffer: Any) -> None:
        raise NotImplementedError("an aggregate needs merge()")

    def terminate(self, buffer: Any) -> Any:
        raise NotImplementedError("an aggregate needs terminate()")


class BaseUDTF:
    """A table function, which calls forward once for each row that it gives."""

    def process(self, *args: Any) -> None:
        raise NotImplementedError("a table function needs process()")

    def close(self) -> None:
        """Runs after the last row."""

    def forward(self, *columns: Any) -> None:
        raise RuntimeError("forward() can be called only from process() and close()")
