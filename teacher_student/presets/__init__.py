"""Ready configurations. Each is a TOML file whose first line is a comment that sums it up."""

from pathlib import Path


def preset_files() -> dict[str, Path]:
    return dict(sorted((path.stem, path) for path in Path(__file__).parent.glob("*.toml")))


def list_presets() -> list[dict[str, str]]:
    """The name and summary of each preset."""
    return [
        {"name": name, "summary": path.read_text(encoding="utf-8").partition("\n")[0].removeprefix("# ")}
        for name, path in preset_files().items()
    ]
