"""Programs of conda-forge that the tests need, installed outside the checkout on first use."""

import asyncio
import hashlib
import os
from pathlib import Path

import rattler

PACKAGES = ["actionlint=1.7.12", "minio-server=2025.01.20.14.49.07", "opentofu=1.11.5"]


async def install(prefix: Path) -> None:
    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], PACKAGES, virtual_packages=machine)
    await rattler.install(records, prefix, show_progress=False)


def bin_folder() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "delta-bench-dev"
    prefix = cache / f"conda-{hashlib.sha256(str(PACKAGES).encode()).hexdigest()[:12]}"
    if not (prefix / "complete").exists():
        asyncio.run(install(prefix))
        (prefix / "complete").touch()
    return prefix / "bin"
