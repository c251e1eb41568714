"""Commands for keeping data. Each imports its own needs, to keep the CLI quick."""

import typer

from wikifact_cli.commands import archives, backups, doctor

app = typer.Typer()
app.command("export")(archives.export)
app.command("import")(archives.import_file)
app.command()(backups.backup)
app.command()(backups.restore)
app.command()(archives.purge)
app.command()(archives.delete)
app.command()(archives.compact)
app.command("doctor")(doctor.command)
