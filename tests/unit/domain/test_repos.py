import pytest

from wikifact.domain.repos import repo_name, same_repo


@pytest.mark.parametrize(
    "given",
    [
        "Acme/Heron",
        "https://code.example/acme/heron.git",
        "https://user:word@code.example:8443/acme/heron/",
        "git@code.example:acme/heron.git",
        "ssh://git@code.example/group/acme/heron",
    ],
)
def test_each_spelling_gives_one_name_with_no_host_or_password(given):
    assert repo_name(given) == "acme/heron"


def test_a_bare_name_matches_any_owner_and_two_owners_differ():
    assert same_repo("heron", "acme/heron")
    assert same_repo("/srv/checkouts/heron", "acme/heron")
    assert not same_repo("other/heron", "acme/heron")
    assert not same_repo("ron", "acme/heron")
