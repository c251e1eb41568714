"""The plumbing and arithmetic of `wikifact eval real`, on tiny wheels. It asserts no accuracy."""

import json
import subprocess
import zipfile

import pytest

from wikifact.errors import InvalidInput
from wikifact_evals.real import report
from wikifact_evals.real.cases import RealCases, plain_edits
from wikifact_evals.real.run import Result, Runner, Trial, make_plan
from wikifact_evals.real.sources import Reference, Release, Sources, commit_release

RELEASES = {
    "1.0": "MAILER_PORT = 2525\nTHEME = 'dark'\n",
    "2.0": "MAILER_PORT = 4650\nTHEME = 'dark'\n",
}
TESTS = ("support", "relation", "typescript")


def line(version, number):
    place = {"path": "tiny/config.py", "start": number, "end": number}
    return {"package": "tiny", "version": version, **place}


def pair(case_id, label, existing, existing_quote, incoming, incoming_quote):
    first = {"existing": existing, "existing_quote": existing_quote}
    second = {"incoming": incoming, "incoming_quote": incoming_quote}
    return {"id": case_id, "label": label, **first, **second}


def cases_in(folder, **kinds):
    for kind, rows in kinds.items():
        (folder / f"{kind}.jsonl").write_text("\ufeff" + "\r\n".join(map(json.dumps, rows)))
    return RealCases("none", folder)


@pytest.fixture
def sources(tmp_path, monkeypatch):
    """pip sees only a folder of two wheels, and git takes another folder for GitHub."""
    wheels = tmp_path / "wheels"
    wheels.mkdir()
    for version, config in RELEASES.items():
        with zipfile.ZipFile(wheels / f"tiny-{version}-py3-none-any.whl", "w") as wheel:
            info = f"tiny-{version}.dist-info"
            wheel.writestr("tiny/config.py", config)
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
            wheel.writestr(
                f"{info}/METADATA", f"Metadata-Version: 2.1\nName: tiny\nVersion: {version}\n"
            )
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(wheels))
    monkeypatch.setenv("GIT_CONFIG_COUNT", "1")
    monkeypatch.setenv("GIT_CONFIG_KEY_0", f"url.{tmp_path}/hub/.insteadOf")
    monkeypatch.setenv("GIT_CONFIG_VALUE_0", "https://github.com/")
    return Sources(tmp_path / "cache")


@pytest.mark.parametrize("one_wiki", [False, True])
def test_a_run_follows_each_claim_across_two_releases(stack, sources, tmp_path, one_wiki):
    old, new = "The mailer listens on port 2525.", "The mailer listens on port 4650."
    theme = "The theme is dark."
    # The local judge reads no German, so only the reader can make this active.
    german = {"claim": "Die Oberfläche ist immer dunkel.", "quote": [line("2.0", 2)]}
    cases = cases_in(
        tmp_path,
        support=[{"id": "german", "label": "supported", **german}],
        relation=[
            pair("port", "contradict", old, line("1.0", 1), new, line("2.0", 1)),
            pair("theme", "repeat", theme, line("2.0", 2), theme, line("2.0", 2)),
        ],
    )
    plan = make_plan(cases, TESTS, sources)

    results = list(Runner(stack, sources, one_wiki).run(plan, ["checkout", "reader", "http"]))

    printed = json.loads(report.as_json(results, plan.notes))
    cases = {(case["id"], case["mode"]): case for case in printed["cases"]}
    states = {key: [claim["state"] for claim in case["claims"]] for key, case in cases.items()}
    assert states["port", "checkout"] == states["port", "http"] == ["gone", "active"]
    assert states["theme", "checkout"] == ["active", "active"]
    assert (states["german", "checkout"], states["german", "reader"]) == (["doubted"], ["active"])
    assert [asked["choice"] for asked in cases["german", "checkout"]["questions"]] == [None]
    assert [asked["choice"] for asked in cases["german", "reader"]["questions"]] == ["yes"]
    assert len({result.trial.wiki for result in results}) == (4 if one_wiki else 6)
    assert any("not an agent" in note for note in printed["notes"])


def test_a_fact_that_was_never_stored_is_in_no_denominator(capsys):
    def ended(at_first, *states):
        trial = Trial.of("relation", plain_edits().cases[0], "wiki")
        trial.claims[0].at_first = at_first
        return Result("checkout", trial, list(states), [], {})

    results = [
        ended("refused", "refused", "active"),
        ended("active", "active", "active"),
        ended("active", "gone", "refused"),
        ended("doubted", "gone", "doubted"),
    ]

    shown = {figure.measure.name: str(figure) for figure in report.cells(results)}
    assert shown["Facts made false that stay active"] == "1/3 33.3% (≤ 3%, missed)"
    assert shown["Facts made false that were active before"] == "2/3 66.7%"
    assert shown["Facts made false that are replaced"] == "1/3 33.3% (≥ 70%, missed)"
    assert shown["Facts made false that are replaced by an active fact"] == "0/3 0.0%"
    report.print_report(results, [], failures=1)
    assert "2 more failures" in capsys.readouterr().out


def test_a_repository_is_cloned_and_one_that_cannot_be_had_is_skipped(sources, tmp_path):
    origin = tmp_path / "hub" / "acme" / "tiny.git"
    for version in RELEASES:
        commit_release(origin, Release("tiny", version), sources)
    first = subprocess.check_output(["git", "-C", origin, "rev-parse", "main~"], text=True).strip()
    place = {"commit": first, "path": "tiny/config.py", "start": 1, "end": 1}
    rows = [
        {"id": name, "claim": "A.", "label": "supported", "quote": {"repository": name, **place}}
        for name in ("acme/tiny", "acme/absent")
    ]

    plan = make_plan(cases_in(tmp_path, support=rows), TESTS, sources)

    assert list(plan.packages) == ["acme/tiny"]
    assert ["acme/absent" in note for note in plan.notes] == [True]
    assert sources.quote(Reference(repository="acme/tiny", **place)) == "MAILER_PORT = 2525"
    assert [info.name for info in origin.glob("*.dist-info")] == ["tiny-2.0.dist-info"]


@pytest.mark.parametrize(
    ("quote", "cause"),
    [
        (line("1.0", 9), "past the end"),
        (line("1.0", 1) | {"path": "absent.py"}, "lacks absent.py"),
        (line("1.0", 1) | {"package": "--index-url"}, r"support\.jsonl:1: quote\.0\.package"),
        ([line("1.0", 1), line("2.0", 1)], "must cite one release"),
    ],
)
def test_a_bad_reference_is_refused_with_its_cause(sources, tmp_path, quote, cause):
    row = {"id": "bad", "claim": "A.", "label": "supported", "quote": quote}
    with pytest.raises(InvalidInput, match=cause):
        make_plan(cases_in(tmp_path, support=[row]), TESTS, sources)


@pytest.mark.parametrize("seed", range(5))
def test_each_plain_edit_changes_only_the_line_that_it_cites(seed):
    edits = plain_edits(seed)
    assert edits == plain_edits(seed)
    for case in edits.cases:
        [old], [new] = case.existing_quote, case.incoming_quote
        before, after = (edits.files[cited.release][cited.path].split("\n") for cited in (old, new))
        assert before.pop(old.start - 1) != after.pop(new.start - 1)
        assert before == after
        assert case.existing != case.incoming


def test_no_held_out_project_is_among_those_tuned_on():
    held, tuned = (
        {case.package for case in [*cases.support(), *cases.relation()]}
        for cases in (RealCases("heldout"), RealCases("tune"))
    )
    assert held
    assert held.isdisjoint(tuned)
