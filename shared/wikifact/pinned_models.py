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

ENCODER = PinnedModel(
    title="the embedding model",
    name="sentence-transformers/all-MiniLM-L6-v2",
    # Stored vectors were made with these very weights.
    revision="1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    files=(
        File(
            "model.safetensors",
            90_868_376,
            "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
        ),
        File("tokenizer.json", 466_247, "cb202bfe2e3c98645018a6d12f182a434c9d3e02"),
    ),
    conversion="all-minilm-l6-v2-1",
    converted_size=104_000_000,
)

RERANKER = PinnedModel(
    title="the reranker",
    name="cross-encoder/ms-marco-MiniLM-L6-v2",
    revision="233902d25c440f23af6f7d6e94d2946bac0bee0a",
    files=(
        File(
            "model.safetensors",
            90_870_598,
            "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae",
        ),
        File("tokenizer.json", 711_396, "688882a79f44442ddc1f60d70334a7ff5df0fb47"),
    ),
    conversion="ms-marco-minilm-l6-v2-1",
    converted_size=61_000_000,
)

# A first start looks up the models that the settings name here, to say what it will download.
BY_NAME = {model.name: model for model in (JUDGE, ENCODER, RERANKER)} | {
    # sentence-transformers adds the owner, and the hub forwards the reranker's earlier name.
    "all-MiniLM-L6-v2": ENCODER,
    "ms-marco-MiniLM-L6-v2": RERANKER,
    "ms-marco-MiniLM-L-6-v2": RERANKER,
    "cross-encoder/ms-marco-MiniLM-L-6-v2": RERANKER,
}
