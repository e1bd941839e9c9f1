"""Take the slim install's metadata from the whole package's, less `not-in-slim.txt`."""

import tomllib
from pathlib import Path
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging.requirements import Requirement


class SlimMetadata(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        root = Path(self.root).parent
        whole = tomllib.loads((root / "pyproject.toml").read_text("utf-8"))["project"]
        left_out = (root / "requirements/not-in-slim.txt").read_text("utf-8").splitlines()
        metadata.update({name: whole[name] for name in metadata["dynamic"] if name in whole})
        metadata["dependencies"] = [
            each for each in whole["dependencies"] if Requirement(each).name not in left_out
        ]
