"""A folder of files, which may be a real git repository."""

import subprocess


class Place:
    def __init__(self, root):
        self.root = root
        root.mkdir(exist_ok=True)

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink() if content is None else path.write_text(content)

    def git(self, *arguments):
        person = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        command = ["git", "-C", self.root, *person, "-c", "commit.gpgsign=false", *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()

    def commit(self, files):
        self.write(files)
        self.git("add", "-A")
        self.git("commit", "-m", "Change")
        return self.git("rev-parse", "HEAD")

    def clone(self, *options):
        self.git("clone", *options, self.root.as_uri(), self.root.with_name("clone"))
        return type(self)(self.root.with_name("clone"))
