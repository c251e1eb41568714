"""The default models: which published files each is built from, and how much room it takes."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class File:
    name: str
    size: int
    # As the hub gives it: the SHA-256 of a large file, and git's hash of a small one.
    hash: str


@dataclass(frozen=True)
class PinnedModel:
    # What the user is told that it is.
    title: str
    name: str
    revision: str
    files: tuple[File, ...]
    # Changes with the revision and the graph, so that an upgrade never loads an older conversion.
    conversion: str
    converted_size: int

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)

    def folder(self, cache: Path) -> Path:
        return cache / "models" / self.conversion


JUDGE = PinnedModel(
    title="the judge's model",
    name="MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli",
    # The heads are fitted to these very weights.
    revision="b3546ea6b0346eb6f8d5d68b13c7dc6d0376b3d7",
    files=(
        File(
            "model.safetensors",
            870_182_606,
            "c03cd208bf920b4fbbb182a0535859a566e8acc3477d2b536bf87b769978524b",
        ),
        File("tokenizer.json", 8_648_889, "08e1fd9af8a65c4ab19cb0b3f6e1a83ee911f8fb"),
    ),
    conversion="deberta-v3-large-nli-1",
    converted_size=681_000_000,
)

# A first start looks up the models that the settings name here, to say what it will download.
BY_NAME = {model.name: model for model in (JUDGE,)}
