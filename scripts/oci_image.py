"""Packs the controller into an OCI image, in the folder that is its argument.

It needs no daemon, root or network: the base is this machine's own copy of each Debian package
that the controller needs.
"""

import hashlib
import io
import json
import re
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

BUILD = Path(__file__).resolve().parents[1] / "build"
PROGRAMS = ["bench-controller", "benchctl"]
STATIC_PROGRAM = "bench-launcher"
# For mirrors, for looking releases up in the sandbox, and for an operator's shell.
TOOLS = ["bubblewrap", "coreutils", "dash", "git", "grep", "python3", "sed", "tar"]
UNWANTED = re.compile(r"/usr/share/(man|info|locale|doc/.*/(?!copyright$))")
USER = 65532
MEDIA = "application/vnd.oci.image"


def run(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def packages_for(programs: list[Path]) -> set[str]:
    libraries = re.findall(r"=> (/(?:usr|lib)/\S+)", run("ldd", *programs))
    patterns = {f"*-linux-gnu/{Path(library).resolve().name}" for library in libraries}
    owners = {line.split(":")[0] for line in run("dpkg-query", "--search", *patterns).splitlines()}
    fields = "${db:Status-Status} ${Package} ${Pre-Depends},${Depends}\n"
    needs = {}
    for line in run("dpkg-query", "--show", f"--showformat={fields}").splitlines():
        status, name, depends = line.split(" ", 2)
        if status == "installed":
            needs[name] = re.findall(r"(?:^|,)\s*([a-z0-9][a-z0-9+.-]*)", depends)
    found: set[str] = set()
    waiting = [*owners, *TOOLS]
    while waiting:
        if (name := waiting.pop()) not in found and name in needs:
            found.add(name)
            waiting += needs[name]
    return found


def files_of(packages: set[str]) -> Iterator[Path]:
    """/etc is left out, since this machine's settings are its own."""
    for line in run("dpkg-query", "--listfiles", *packages).splitlines():
        if line.startswith(("/usr/", "/lib", "/bin/", "/sbin/")) and not UNWANTED.match(line):
            file = Path(line).parent.resolve() / Path(line).name
            if file.is_symlink() or file.exists():
                yield file


def texts_for(packages: set[str]) -> dict[str, str]:
    authorities = sorted(Path("/usr/share/ca-certificates/mozilla").glob("*.crt"))
    bundle = "".join(file.read_text() for file in authorities)
    return {
        "etc/passwd": f"root:x:0:0::/:/bin/sh\ndelta-bench:x:{USER}:{USER}::/data:/bin/sh\n",
        "etc/group": f"root:x:0:\ndelta-bench:x:{USER}:\n",
        "etc/hosts": "127.0.0.1 localhost\n",
        "etc/os-release": Path("/usr/lib/os-release").read_text(),
        "etc/ssl/certs/ca-certificates.crt": bundle,
        "var/lib/dpkg/status": run("dpkg-query", "--status", *sorted(packages)),  # For scanners.
    }


def add_bytes(archive: tarfile.TarFile, name: str, data: bytes) -> None:
    entry = tarfile.TarInfo(name)
    entry.size = len(data)
    archive.addfile(entry, io.BytesIO(data))


def as_roots(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = ""
    entry.mode &= 0o755  # No program gains rights.
    return entry


def write_layer(layer: Path, prefix: Path) -> None:
    for component in ("agent", "controller", "cli"):
        run("cmake", "--install", BUILD, "--strip", "--component", component, "--prefix", prefix)
    packages = packages_for([prefix / "bin" / program for program in PROGRAMS])
    with tarfile.open(layer, "w") as archive:
        links = [link for link in map(Path, ("/bin", "/lib", "/lib64", "/sbin")) if link.exists()]
        for file in sorted({*links, *files_of(packages)}):
            archive.add(file, recursive=False, filter=as_roots)
        programs = (f"bin/{program}" for program in (*PROGRAMS, STATIC_PROGRAM))
        for part in (*programs, "lib/delta-bench", "share"):
            archive.add(prefix / part, f"usr/local/{part}", filter=as_roots)
        for name, text in texts_for(packages).items():
            add_bytes(archive, name, text.encode())
        for name, owner, mode in (("data", USER, 0o700), ("tmp", 0, 0o1777)):
            folder = tarfile.TarInfo(name)
            folder.type, folder.uid, folder.gid, folder.mode = tarfile.DIRTYPE, owner, owner, mode
            archive.addfile(folder)


def digest_of(data: bytes) -> str:
    return "sha256:" + hashlib.sha256(data).hexdigest()


def write_image(target: Path, layer: Path, version: str) -> None:
    with tarfile.open(target, "w") as archive:

        def blob(kind: str, content: bytes | dict[str, Any]) -> dict[str, Any]:
            data = content if isinstance(content, bytes) else json.dumps(content).encode()
            add_bytes(archive, "blobs/" + digest_of(data).replace(":", "/"), data)
            return {"mediaType": f"{MEDIA}.{kind}", "digest": digest_of(data), "size": len(data)}

        platform = {"architecture": run("dpkg", "--print-architecture").strip(), "os": "linux"}
        settings = {
            "User": f"{USER}:{USER}",
            "Env": [
                "PATH=/usr/local/bin:/usr/bin",
                "HOME=/data",
                "SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt",
                "DELTA_BENCH_CONFIG=/data/site/operator.yaml",
            ],
            "Cmd": ["bench-controller", "--config", "/data/site/controller.yaml"],
            "WorkingDir": "/data",
            "ExposedPorts": {"7443/tcp": {}, "7480/tcp": {}},
            "Volumes": {"/data": {}},
        }
        files = {"type": "layers", "diff_ids": [digest_of(layer.read_bytes())]}
        packed = subprocess.check_output(["gzip", "--no-name", "-3", "--stdout", layer])
        manifest = {
            "schemaVersion": 2,
            "mediaType": f"{MEDIA}.manifest.v1+json",
            "config": blob("config.v1+json", {**platform, "config": settings, "rootfs": files}),
            "layers": [blob("layer.v1.tar+gzip", packed)],
        }
        names = {
            "org.opencontainers.image.ref.name": version,
            "io.containerd.image.name": f"delta-bench-controller:{version}",
        }
        listed = blob("manifest.v1+json", manifest) | {"platform": platform, "annotations": names}
        index = {"schemaVersion": 2, "manifests": [listed]}
        add_bytes(archive, "index.json", json.dumps(index).encode())
        add_bytes(archive, "oci-layout", b'{"imageLayoutVersion": "1.0.0"}')


def main() -> None:
    version = run(BUILD / "bin/benchctl", "--version").split()[-1]
    target = Path(sys.argv[1]) / f"delta-bench-controller_{version}.oci.tar"
    with tempfile.TemporaryDirectory() as scratch:
        write_layer(Path(scratch, "layer.tar"), Path(scratch, "installed"))
        write_image(target, Path(scratch, "layer.tar"), version)


if __name__ == "__main__":
    main()
