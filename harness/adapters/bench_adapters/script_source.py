"""A script as the controller has saved it, and the parts of it that are timed."""

import __future__

import ast
import base64
from collections.abc import Iterator
from pathlib import Path
from types import CodeType
from typing import Any

PREFIX = "bench_"
FUTURE_ANNOTATIONS = __future__.annotations.compiler_flag


def is_main_guard(node: ast.stmt) -> bool:
    tests = ("__name__ == '__main__'", "'__main__' == __name__")
    return isinstance(node, ast.If) and ast.unparse(node.test) in tests


def top_level(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for node in body:
        yield from node.body if isinstance(node, ast.If) and is_main_guard(node) else [node]


def first_line_of(node: ast.stmt) -> int:
    return int(min(part.lineno for part in [node, *getattr(node, "decorator_list", [])]))


class Script:
    def __init__(self, fields: dict[str, Any]) -> None:
        self.path = Path(fields["path"])
        self.neighbours: list[str] = fields.get("neighbours", [])
        self.folder_in_repository: str | None = fields.get("folder_in_repository")
        self.source = base64.b64decode(fields.get("text", ""))
        self.is_notebook = self.path.suffix.lower() == ".ipynb"
        if self.is_notebook:
            from .notebooks import script_of

            self.source = script_of(self.source)
        self.tree = ast.parse(self.source, self.path)
        self._flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT if self.is_notebook else 0
        self.whole = self._compile(self.tree.body)
        self._flags |= self.whole.co_flags & FUTURE_ANNOTATIONS
        first, last = fields.get("first_line"), fields.get("last_line", 0)
        self.lines = f"{first}-{last}" if first else ""
        self.set_up = self._compile([])
        self.timed = self.whole
        # What the last timed statement leaves behind, which may be unfinished.
        self.outcome = self._compile_value(ast.Constant(None))
        self.functions: list[str] = []
        if first:
            self._split(first, last)
        else:
            kinds = ast.FunctionDef | ast.AsyncFunctionDef
            defined = dict.fromkeys(node.name for node in self.tree.body if isinstance(node, kinds))
            self.functions = [
                name for name in defined if name.startswith(PREFIX) and name != PREFIX
            ]

    def _compile(self, statements: list[ast.stmt]) -> CodeType:
        module = ast.Module(statements, type_ignores=[])
        code: CodeType = compile(module, self.path, "exec", self._flags, dont_inherit=True)
        return code

    def _compile_value(self, value: ast.expr) -> CodeType:
        return compile(ast.fix_missing_locations(ast.Expression(value)), self.path, "eval")

    def _split(self, first: int, last: int) -> None:
        before, timed = [], []
        for node in top_level(self.tree.body):
            start, end = first_line_of(node), node.end_lineno or node.lineno
            if end < first:
                before.append(node)
            elif first <= start and end <= last:
                timed.append(node)
            elif start <= last:
                raise ValueError(
                    f"the lines {first}-{last} hold only part of the statement on the lines "
                    f"{start}-{end}. Name whole statements at the top level."
                )
        if not timed:
            raise ValueError(f"there is no statement on the lines {first}-{last}.")
        if all(isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) for node in timed):
            raise ValueError(
                f"the lines {first}-{last} only define a function. Name the lines that call it."
            )
        match timed[-1]:
            case ast.Expr(value):
                self.outcome = self._compile_value(value)
                timed.pop()
            case ast.Assign([ast.Name(name), *_]) | ast.AnnAssign(ast.Name(name), _, ast.expr()):
                self.outcome = self._compile_value(ast.Name(name, ast.Load()))
        self.set_up, self.timed = self._compile(before), self._compile(timed)
