"""What programs and schemas offer, as plain data that a later release's must contain."""

import json
import re
import shlex
import subprocess

from toy_project import wait_until

# Sentences for people, which may be reworded.
PROSE = {"summary", "message", "warnings", "detail", "mend", "obstacle", "notes"}
# Part of a job's settings, which must be equal for a command to join a recorded bisection.
VARIABLES = {"DELTA_BENCH_FORBIDDEN_PROCESSES": "unwanted-program"}
PASSPHRASE = "the passphrase of a recorded backup"


def is_reworded(key, old, new):
    return key in PROSE and bool(old) and bool(new) and type(old) is type(new)


def losses(old, new, volatile=(), path=""):
    """Where `new` lacks or changes a part of `old`. It may have more keys.

    A value whose path ends in one of `volatile` must only be there.
    """
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            if key not in new:
                yield f"{path}/{key} is gone"
            elif not f"{path}/{key}".endswith(volatile) and not is_reworded(key, value, new[key]):
                yield from losses(value, new[key], volatile, f"{path}/{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from losses(*pair, volatile, f"{path}/{index}")
    elif old != new or isinstance(old, bool) != isinstance(new, bool):
        yield f"{path} was {old!r}, and is {new!r}"


def ask(site, line):
    process = site.start(*shlex.split(line), "--format=json")
    out, errors = process.communicate(timeout=180)
    print(line, errors)  # For a test that fails on this answer.
    return {"status": process.returncode, "output": json.loads(out) if out else None}


def get(site, path):
    status, body = site.get(path)
    has_json = status == 200 and path.startswith("/api/")
    return {"status": status, "output": json.loads(body) if has_json else None}


def metrics(site):
    """Their names and labels."""
    wait_until(lambda: "delta_bench_archive_up 1" in site.get("/metrics")[1])
    return re.findall(r"^delta_bench_\S+", site.get("/metrics")[1], re.MULTILINE)


def help_of(user, program, *words):
    return subprocess.check_output([program, *words, "--help"], env=user.env, text=True)


def help_entries(text):
    """Each entry of a help, as its heading and its words."""
    for block in text.partition("\nExamples:")[0].split("\n\n"):
        heading, _, lines = block.strip("\n").partition("\n")
        for entry in re.findall(r"^  (\S.*(?:\n   +.*)*)", lines, re.MULTILINE):
            yield heading, entry


def syntax(text):
    """The flags, under each of their names, and the positional arguments of a help."""
    found = {}
    positions = 0
    for heading, entry in help_entries(text):
        if heading != "Positionals:" and not entry.startswith("-"):
            continue
        names, *after = re.split(r"  +|\n", entry)[0].split()
        end = re.search(r"(?:\[([^\[\]]*)\])?\s*(?:\(or set (\w+)\))?\Z", " ".join(entry.split()))
        facts = {"default": end[1], "variable": end[2], "required": "REQUIRED" in after}
        if entry.startswith("-"):
            # CLI11 marks a switch that takes no value with braces.
            for name in re.sub(r"\{.*?\}", "", names).split(","):
                found[name] = {**facts, "takes_value": bool(after)}
        else:
            positions += 1
            found[f"argument {positions}"] = facts
    # A flag may gain a default or a variable.
    return {
        name: {key: value for key, value in facts.items() if value is not None}
        for name, facts in found.items()
    }


def parse_text_format(text):
    """protoc's output, with a list of values for each field."""
    stack = [{}]
    for line in map(str.strip, text.splitlines()):
        if line == "}":
            stack.pop()
        elif line.endswith("{"):
            stack[-1].setdefault(line.split()[0], []).append(inner := {})
            stack.append(inner)
        else:
            name, value = line.split(": ", 1)
            stack[-1].setdefault(name, []).append(value.strip('"'))
    return stack[0]


def schemas(root):
    """Each field, enum value and method under `root`/proto, by its full name."""
    files = [file.relative_to(root) for file in sorted(root.glob("proto/**/*.proto"))]
    compiled = subprocess.check_output(["protoc", "-o/dev/stdout", *files], cwd=root)
    decode = ["--decode=google.protobuf.FileDescriptorSet", "google/protobuf/descriptor.proto"]
    text = subprocess.check_output(["protoc", *decode], input=compiled).decode()
    found = {}

    def visit(node, name):
        for key, values in node.items():
            for child in values:
                if not isinstance(child, dict) or "name" not in child:
                    continue
                full_name = f"{name}.{child['name'][0]}"
                if key not in ("field", "value", "method"):
                    visit(child, full_name)
                    continue
                # The index shifts when another oneof is added, so the name stands for it.
                if index := child.pop("oneof_index", None):
                    child["oneof"] = node["oneof_decl"][int(index[0])]["name"]
                facts = (f"{k}={v[0]}" for k, v in child.items() if k not in ("name", "options"))
                found[full_name] = " ".join(facts)

    for file in parse_text_format(text)["file"]:
        visit(file, file["package"][0])
    return found
