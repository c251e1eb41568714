"""`wikifact ingest`, `verify` and `sync`, which read the files that facts are quoted from."""

import os
from pathlib import Path
from typing import Annotated

import typer
from pydantic import ValidationError

from wikifact.client import Client
from wikifact.domain.validation import explain_settings
from wikifact.errors import WikiFactError
from wikifact.text import markers
from wikifact_cli.commands.options import DEFAULT_WIKI, Json, Wiki, show


def ingest(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Documents, or folders that hold them.")
    ],
    wiki: Wiki = DEFAULT_WIKI,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the claims and what is skipped; send nothing.")
    ] = False,
    repo: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Their repository. Default: its origin or folder."),
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="The name of a single file. Default: its path there.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Turn Markdown, reStructuredText and text files into facts, each with its quote.

    A folder gives its .md, .markdown, .mdx, .mdc, .rst, .txt and README files,
    and agents' rule files. It leaves out what .gitignore names, links, submodules
    and lists such as requirements.txt. A file that was deleted from the folder
    counts as removed; in git, once the deletion is on the default branch.

    A file that is binary, AsciiDoc, too long, or in neither UTF-8 nor UTF-16 is
    named on standard error. The others go on, and the exit status is 1.

    Facts get the scope that `globs`, `applyTo` or `paths` gives in the front
    matter. A glob that starts with ! is refused, since a scope has no exceptions.
    Documents that disagree in one run, or across repositories, do not retire each
    other's facts.

    A passage is skipped as `comment` or `deleted` (struck out), `unresolved` (a
    template, an include or broken markup), `program` (code), `example`,
    `fragment` (it needs something that was skipped), `navigation`, `side section`
    (thanks, a licence, plans), `history` (a change log's entries), `talk` (a
    greeting, a story, an opinion or a guess), `not decided` (a decision record's
    options), `merged cells`, `too long` or `too deep`. What is marked as a
    warning is never `talk` for its tone. No include or link is followed.

    In git, a document is named by its path and dated by its last commit. When its
    scope changes, its statements are filed anew, and the old facts are retired
    unless they have other evidence. reStructuredText may have 20,000 lines.
    """
    from wikifact_cli.ingest import run

    if name is not None and (len(paths) > 1 or paths[0].is_dir()):
        raise typer.BadParameter("--name names one file; give a single file with it")
    if dry_run:
        done = run.preview(paths, repo, name)
    else:
        with Client() as client:
            done = run.ingest(client, wiki, paths, repo, name)
    if as_json or done.documents:
        show(done, as_json, run.as_text)
    for problem in done.problems:
        typer.echo(f"wikifact: {markers.inert(problem)}", err=True)
    if done.problems:
        raise typer.Exit(1)


def verify(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="A git checkout or a plain folder.")
    ] = Path(),
    wiki: Wiki = DEFAULT_WIKI,
    check: Annotated[
        bool,
        typer.Option(
            "--check", help="Change nothing; exit 1 if a quote is lost, or none was checked."
        ),
    ] = False,
    against: Annotated[
        str | None,
        typer.Option(metavar="BRANCH", help="Change nothing; show what merging into it would do."),
    ] = None,
    annotations: Annotated[
        bool,
        typer.Option(
            "--annotations", help="With --against, add GitHub's annotations, as in its Actions."
        ),
    ] = False,
    retire: Annotated[
        bool, typer.Option("--retire-deleted", help="Also retire the facts whose code is deleted.")
    ] = False,
    repo: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The folder's repository. Default: its origin or name."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Check the quotes behind a wiki's facts against the files, and doubt what has changed.

    With --check, the exit status is 1 if a quote has changed, has vanished or was
    invented, or if none could be checked. A move, a reformat and a question pass.
    An error exits with 2.

    A quote is skipped, with the reason, if it names another repository, is only
    on an unmerged branch, was last seen in a commit that this clone is behind, or
    is in a file that is ignored, untracked, binary, too large or outside the
    folder. If none of the quoted files was ever in the folder, it is taken for
    the wrong folder and nothing changes.

    --against compares the last commit with the one where the branch began, or in
    a shallow clone with the other branch's tip. --retire-deleted prints the undo
    that brings the facts back.
    """
    from wikifact_cli import conversation
    from wikifact_cli.verify.against import check_branch
    from wikifact_cli.verify.report import Report, as_annotations, as_text
    from wikifact_cli.verify.run import retire_deleted, verify

    if retire and (check or against is not None):
        raise typer.BadParameter("--retire-deleted changes facts; --check and --against do not")
    if annotations and (as_json or against is None):
        raise typer.BadParameter("--annotations goes with --against, and not with --json")
    try:
        with Client() as client:
            if against is None:
                report = verify(client, wiki, folder, repo, send=not check)
            else:
                defaults = client.settings.default_branches
                report = Report.of(
                    check_branch(client.quotes(wiki), folder, repo, against, defaults), []
                )
                report.against = against
            if retire:
                retire_deleted(client, wiki, report, conversation.current())
    except (WikiFactError, ValidationError, OSError) as error:
        cause = explain_settings(error) if isinstance(error, ValidationError) else error
        typer.echo(f"wikifact: {cause}", err=True)
        # 1 is taken: it tells CI that the check ran and found something.
        raise typer.Exit(2) from error
    in_actions = against is not None and not as_json and os.environ.get("GITHUB_ACTIONS") == "true"
    for command in as_annotations(report) if annotations or in_actions else ():
        typer.echo(command)
    show(report, as_json, as_text, failed=check and bool(report.doubted or report.checked_nothing))


def sync(
    wiki: Wiki = DEFAULT_WIKI,
    share: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FACT",
            help="Write this fact with all its evidence, even a user's words, output or URLs.",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Take in the facts that the default branch has in .wikifact/, and write the wiki's there.

    It needs an admin's token, since no judge reads what it takes in. It exits
    with 1 if it left out a file for a mistake.

    Each commit's change is applied once, so a fact that you have since corrected
    or retracted stays so. If both sides changed a claim, the commit wins, and
    sync says so. Renaming a file, or removing the whole folder, retracts nothing.

    A file is written again when its fact is corrected, and deleted when the fact
    is retired. It stays while the fact is doubted. A file that you have edited is
    left alone until the edit reaches the default branch. A new file that you
    delete before it is merged is written again, unless you retract its fact.

    A clone that is behind takes in nothing, and writes only new facts. One that
    cannot see the default branch is refused. The folder itself is never ingested,
    and is no evidence.

    Absence alone never retracts: a file that a forced push lost is written again,
    and a shallow clone retracts only where it sees the removal. Aliases, unshared
    premises and who sent a claim are never written.
    """
    from wikifact_cli.sync import run
    from wikifact_cli.sync.report import as_text

    with Client() as client:
        report = run.sync(client, wiki, Path.cwd(), share or [])
    show(report, as_json, as_text)
    for problem in report.problems:
        typer.echo(f"wikifact: {markers.inert(problem)}", err=True)
    if report.problems:
        raise typer.Exit(1)
