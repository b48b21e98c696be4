"""The files from which a reader can run a world that physim does not ship."""

from typing import Any

from physim.presets import Preset
from site_builder.media import Media


def publish_files(media: Media, preset: Preset) -> dict[str, Any]:
    """From the name under which each must be saved, to its address."""
    files = {f"{preset.id}.toml": media.text(f"{preset.id}.toml", preset.source)}
    if preset.family.endswith(".py"):
        file = preset.folder / preset.family
        files[preset.family] = media.text(file.name, file.read_text("utf-8-sig"))
    return files
