"""The units behind tests/fakes/systemctl."""

from toy_project import ROOT


class FakeSystemd:
    def __init__(self, user):
        self.folder = user.folder / "units"
        self.folder.mkdir()
        user.env["FAKE_UNITS"] = str(self.folder)
        user.env["PATH"] = f"{ROOT / 'tests/fakes'}:{user.env['PATH']}"

    def put(self, unit, **files):
        (self.folder / unit).mkdir(exist_ok=True)
        for name, text in files.items():
            (self.folder / unit / name.replace("_", "-")).write_text(text + "\n")

    def units(self):
        """Each unit's state, with what lies under its mask."""
        return {
            unit.name: {
                name: (unit / name).read_text().strip()
                for name in ("enabled", "active", "mask")
                if (unit / name).exists()
            }
            for unit in self.folder.iterdir()
            if unit.is_dir()
        }
