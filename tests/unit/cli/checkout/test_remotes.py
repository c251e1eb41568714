"""However a remote is spelt, it is one address, and no secret in it goes anywhere."""

from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hook_rig import git
from wikifact.domain.wikis import CheckoutQuery
from wikifact_cli.checkout.git import Checkout
from wikifact_cli.checkout.remotes import Config, describe

SSH = """\
Include more/*
Host home !work
  HostName home.example
Host *.corp
  HostName %h.example
Match exec "touch ran"
  HostName wrong.example
Host work
  HostName = "Code.Example"  # The first one counts.
  HostName wrong.example
Host code.example
  HostName 10.0.0.5
"""
REPOSITORIES = [
    [
        "https://code.example/acme/shop",
        "HTTPS://me:s3cret@www.Code.Example:8443/Acme/Shop.git/",
        "https://me:s3/cr@et@code.example/acme/shop.git?token=s3cret#main",
        "https://code.example/scm/acme/shop.git",
        "git@code.example:/acme/shop.git",
        "ssh://git@ssh.code.example:443/acme/shop.git",
        "git://code.example/acme/shop.git",
        "helper::https://code.example/acme/shop",
        "work:acme/shop.git",
        "ssh://git@included/acme/shop",
        "code:acme/shop",
        "code:my/shop",
    ],
    ["https://other.example/acme/shop"],
    [
        "https://contoso@dev.azure.com/contoso/Pay%20Roll/_git/api",
        "https://contoso.visualstudio.com/DefaultCollection/Pay%20Roll/_git/_optimized/api",
        "git@ssh.dev.azure.com:v3/contoso/Pay%20Roll/api",
        "contoso@vs-ssh.visualstudio.com:v3/contoso/Pay%20Roll/api",
        "ssh://contoso@vs-ssh.visualstudio.com:22/Pay%20Roll/_ssh/api",
        "ssh://contoso@contoso.visualstudio.com:22/Pay%20Roll/_git/api",
    ],
    ["https://dev.azure.com/fabrikam/Pay%20Roll/_git/api"],
    ["https://dev.azure.com/contoso/_git/api", "git@ssh.dev.azure.com:v3/contoso/api/api"],
    ["https://git.corp.example/team-a/svc/api", "git@git.corp:team-a/svc/api.git"],
    ["https://git.corp.example/team-b/svc/api"],
    ["https://[::1]:3000/data-hub/api", "git@[::1]:data-hub/api"],
    ["https://[::1]:3000/data/hub-api"],
]


@pytest.fixture(scope="module")
def described(tmp_path_factory):
    home = tmp_path_factory.mktemp("remotes")
    (home / ".ssh/more").mkdir(parents=True)
    (home / ".ssh/config").write_text(SSH)
    (home / ".ssh/more/one").write_text("Match originalhost a,included\nhostname code.example\n")
    git("init", home / "shop")
    git("-C", home / "shop", "config", "url.https://code.example/.insteadOf", "code:")
    git("-C", home / "shop", "config", "url.git@code.example:acme/.insteadOf", "code:my/")

    def with_origin(url):
        git("-C", home / "shop", "config", "--", "remote.origin.url", url)
        return describe(home / "shop", Config(Checkout(home / "shop")), [])

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(home))
        patch.delenv("GIT_SSH_COMMAND", raising=False)
        patch.chdir(home)
        yield with_origin
    assert not (home / "ran").exists()


@pytest.mark.parametrize("spellings", REPOSITORIES, ids=lambda spellings: spellings[0])
def test_each_spelling_has_the_same_address_and_name(described, spellings):
    first = described(spellings[0])
    for url in spellings:
        found = described(url)
        assert first.marks.origin in found.marks.remotes, url
        assert found.proposed[0] == first.proposed[0], url
        assert "s3" not in str(found)


def test_different_repositories_share_no_address_and_each_has_a_name_of_its_own(described):
    for one, other in combinations([described(urls[0]) for urls in REPOSITORIES], 2):
        assert set(one.marks.remotes).isdisjoint(other.marks.remotes)
        assert one.proposed[-1] not in other.proposed


def test_the_name_that_older_evidence_carries_is_kept(described):
    assert described("work:acme/shop.git").marks.names == ["acme/shop", "work:acme/shop"]
    assert described("https://dev.azure.com/a/b/_git/api").marks.names == ["b/api", "_git/api"]


@given(st.text("ab:/@.~[]%?\\ é\n\ufeff", min_size=1), st.sampled_from(["", "ssh://", "file://"]))
def test_the_gateway_takes_the_description_of_any_remote(described, rest, scheme):
    marks, proposed, *_ = described(scheme + rest)
    assert CheckoutQuery(**marks._asdict(), proposed=proposed).marks == marks


@pytest.mark.parametrize(
    "origin", ["{}/.", "{}/.git", "{}/src/..", "file://{}/./", "../shop/.", "..", "../.git"]
)
def test_a_local_origin_is_named_after_its_folder_however_the_path_ends(tmp_path, origin):
    shop = tmp_path / "shop"
    clone = tmp_path / "teammate" if "shop" in origin else shop / "teammate"
    for folder in (shop, shop / "src", clone):
        folder.mkdir()
    git("init", shop)
    git("init", clone)
    git("-C", clone, "remote", "add", "origin", origin.format(shop))
    found = describe(clone, Config(Checkout(clone)), [])
    assert (found.marks.names, found.plain_name) == (["shop"], "shop")
