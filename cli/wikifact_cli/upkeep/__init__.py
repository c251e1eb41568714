"""Commands for keeping data. Each imports its own needs, to keep the CLI quick."""

import typer

from wikifact_cli.upkeep import archives, backups, doctor, erasing

app = typer.Typer()
app.command("export")(archives.export)
app.command("import")(archives.import_file)
app.command()(backups.backup)
app.command()(backups.restore)
app.command()(erasing.purge)
app.command()(erasing.delete)
app.command()(erasing.compact)
app.command("doctor")(doctor.command)
