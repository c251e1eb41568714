"""What the .gitignore files of a plain folder leave out. In a checkout, git itself is asked."""

from pathlib import Path

from pathspec import GitIgnoreSpec


class IgnoreFiles:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._specs: dict[Path, GitIgnoreSpec | None] = {}

    def cover(self, path: Path) -> bool:
        """Whether the path, or a folder between the root and it, is ignored."""
        steps = [path, *path.parents][: len(path.relative_to(self._root).parts)]
        return any(map(self._name, steps))

    def _name(self, path: Path) -> bool:
        """The nearest .gitignore that mentions the path decides."""
        slash = "/" if path.is_dir() else ""
        for folder in path.parents[: len(path.relative_to(self._root).parts)]:
            if spec := self._spec(folder):
                verdict = spec.check_file(path.relative_to(folder).as_posix() + slash).include
                if verdict is not None:
                    return verdict
        return False

    def _spec(self, folder: Path) -> GitIgnoreSpec | None:
        if folder not in self._specs:
            self._specs[folder] = None
            if (file := folder / ".gitignore").is_file():
                patterns = file.read_text("utf-8-sig", errors="replace").splitlines()
                self._specs[folder] = GitIgnoreSpec.from_lines(patterns)
        return self._specs[folder]
