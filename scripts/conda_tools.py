"""Programs of conda-forge that the tests need, installed outside the checkout on first use."""

import asyncio
import hashlib
from pathlib import Path

import rattler
from scratch_cache import installed

PACKAGES = ["actionlint=1.7.12", "minio-server=2025.01.20.14.49.07", "opentofu=1.11.5"]


async def install(packages: list[str], prefix: Path) -> None:
    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], packages, virtual_packages=machine)
    await rattler.install(records, prefix, show_progress=False)


def bin_folder(packages: list[str] = PACKAGES) -> Path:
    name = f"conda-{hashlib.sha256(str(packages).encode()).hexdigest()[:12]}"
    return installed(name, lambda prefix: asyncio.run(install(packages, prefix))) / "bin"
