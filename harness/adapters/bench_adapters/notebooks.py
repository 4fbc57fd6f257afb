"""Turns the code cells of a Jupyter notebook into a script."""

import ast
import json
import re
import textwrap

# They change how a notebook looks or what is installed, and do none of its work.
WITHOUT_WORK = re.compile(
    r"%(matplotlib|load_ext|reload_ext|autoreload|config|xmode|precision|watermark)\b"
    r"|[%!]\s*((python3? -m |uv )?pip3?|conda|mamba)\b|\?|[\w.]+\?+$"
)
TIMER = re.compile(r"%(?:time|timeit|memit|prun)((?:\s+-(?:[nrp]\s*\d+|[qoc]))*)\s+")
WHOLE_CELL = re.compile(r"\s*%%(time|timeit|capture|memit|prun)\b.*")


def as_python(line: str, cell: int) -> str:
    found = re.fullmatch(r"(\s*)((?:\w+\s*=\s*)?)(.*?)\s*", line)
    assert found
    indent, target, text = found.groups()
    if WITHOUT_WORK.match(text) and not target:
        return f"{indent}pass"
    if timer := TIMER.match(text):
        return indent + target + text[timer.end() :]
    if re.match(r"![^=]", text) and not target and not {"{", "$"} & set(text):
        return f"{indent}__import__('subprocess').run({text[1:]!r}, shell=True, check=True)"
    if re.match(r"%%?[a-z]|![^=]", text):
        raise ValueError(f"code cell {cell} has `{text}`, which needs IPython. Write it in Python.")
    return line


def script_of(notebook: bytes) -> bytes:
    cells = (cell for cell in json.loads(notebook)["cells"] if cell["cell_type"] == "code")
    sources = []
    for number, cell in enumerate(cells, start=1):
        source = textwrap.dedent("".join(cell["source"]))
        try:
            ast.parse(source)
        except SyntaxError:
            lines = [line for line in source.splitlines() if not WHOLE_CELL.fullmatch(line)]
            source = "\n".join(as_python(line, number) for line in lines)
        sources.append(source)
    if not "".join(sources).strip():
        raise ValueError("the notebook has no code.")
    return "\n\n".join([*sources, ""]).encode()
