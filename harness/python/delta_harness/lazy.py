"""pyarrow's modules, each imported at its first use, since that takes longer than most steps."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["pa", "pafs", "pc", "pq"]


class _Module:
    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, member: str) -> object:
        return getattr(import_module(self._name), member)


if TYPE_CHECKING:
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.fs as pafs
    import pyarrow.parquet as pq
else:
    pa = _Module("pyarrow")
    pc, pafs, pq = (_Module(f"pyarrow.{name}") for name in ("compute", "fs", "parquet"))
