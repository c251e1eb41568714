"""A secret reaches no table, the reply says what was masked, and a mask confirms nothing."""

import random
import string

import pytest

from rig import quote, said
from wikifact import render
from wikifact.domain.masks import Masked
from wikifact.errors import Conflict
from wikifact.store.tables import TABLES
from wikifact.usecases.facts import cleanup


def made_up(seed):
    return "".join(random.Random(seed).choices(string.ascii_letters + string.digits, k=28))


def stored(rig):
    return str([rig.sql(f"SELECT t::text FROM {table.name} t") for table in TABLES])


def key_is(value):
    claim = f"The billing API key is {value}."
    return claim, said(claim)


def test_a_secret_in_the_quote_leaves_every_field_and_is_named_in_the_reply(rig):
    secret, commit = made_up(1), random.Random(1).randbytes(20).hex()
    piece = quote(f"STRIPE_KEY={secret}\nREVISION={commit}", ".env:1", context=f"# {secret}")
    request = rig.submit(f"Billing signs in with {secret}.", piece, query=f"who uses {secret}")
    fields = ["claim", "evidence.0.text", "evidence.0.context", "query"]
    assert request.masked == [Masked(field=field, key="STRIPE_KEY") for field in fields]
    assert "masked as [secret], and not stored: STRIPE_KEY in claim, " in render.request(request)
    assert secret not in stored(rig) + request.model_dump_json()
    assert commit in stored(rig)


def test_an_ingest_says_what_it_masked(rig):
    secret = made_up(2)
    request = rig.ingest(f"# Shop\n\n| Name | Value |\n|---|---|\n| DB_PASSWORD | {secret} |\n")
    assert request.masked == [Masked(field="text", key="DB_PASSWORD")]
    assert secret not in stored(rig)


def test_the_name_of_a_secret_is_kept_and_can_be_corrected(rig):
    fact = rig.add("The TLS secret is my-tls-2024.", quote("tls_secret: my-tls-2024", "app.yaml:4"))
    claim = "The TLS secret is my-tls-2025."
    request = rig.submit(claim, quote("tls_secret: my-tls-2025", "app.yaml:4"))
    assert (request.outcome, request.fact_ids, request.masked) == ("corrected", [fact], [])
    assert rig.texts() == [claim]


def test_the_name_of_a_secret_is_corrected_by_a_users_word_too(rig):
    fact = rig.add("The TLS secret is my-tls-2024.")
    claim = "The TLS secret is my-tls-2025."
    assert rig.submit(claim, said(claim)).fact_ids == [fact]
    assert rig.texts("all") == [claim]


def test_another_value_under_the_same_mask_confirms_nothing(rig):
    fact = rig.add(*key_is(made_up(3)))
    before = rig.fact(fact)
    request = rig.submit(*key_is(made_up(4)))
    assert (request.outcome, request.fact_ids) == ("rejected", [fact])
    assert "cannot compare masked values" in render.request(request)
    assert rig.fact(fact).checked_at == before.checked_at


def test_a_masked_claim_replaces_the_fact_that_it_names_each_time(rig):
    fact = rig.add(*key_is(made_up(5)))
    outcomes = [rig.submit(*key_is(made_up(n)), corrects=fact).outcome for n in (6, 7)]
    assert (outcomes, rig.fact(fact).version) == (["corrected"] * 2, 3)


def test_a_retracted_secret_does_not_spend_the_quote_of_the_next(rig):
    fact = rig.add(*key_is(made_up(8)))
    why = "The billing API key no longer exists."
    assert rig.submit(why, said(why), retracts=fact).outcome == "retired"
    assert rig.submit(*key_is(made_up(9))).outcome == "created"


def test_a_key_does_not_pass_another_secret_off_as_a_retry(rig):
    first = rig.submit(*key_is(made_up(10)), key="once")
    with pytest.raises(Conflict, match=f"{first.id}, and the wiki cannot compare masked values"):
        rig.file(*key_is(made_up(11)), key="once")


def test_a_claim_beside_a_secret_is_retried_and_confirmed_as_any_other(rig):
    sent = "The port is 5433.", quote(f"PORT=5433\nDB_PASSWORD={made_up(12)}", ".env:1")
    first = rig.submit(*sent, key="once")
    assert rig.file(*sent, key="once").id == first.id
    assert rig.submit(*sent).outcome == "confirmed"


def test_a_cleanup_merges_no_facts_through_their_masks(rig):
    facts = rig.load(key_is(made_up(13))[0], key_is(made_up(14))[0])
    rig.finish(cleanup(rig.context, rig.wiki))
    assert rig.statuses(facts) == ["active", "active"]
