"""Finding a quote in a file."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wikifact.safety.secrets import mask
from wikifact_cli.checkout import Skip
from wikifact_cli.checkout.moves import Alignment, guess
from wikifact_cli.checkout.quotes import Pattern
from wikifact_cli.checkout.refs import Ref
from wikifact_cli.checkout.text import Text


def lines_of(quote, content, path="app.py"):
    return [m.first + 1 for m in Pattern(quote).find(Text(content, path)) if not m.flaw]


def stands(quote, content, path="app.py"):
    pattern, text = Pattern(quote), Text(content, path)
    return guess(pattern, text, pattern.find(text), Ref.parse(path)) is not None


@pytest.mark.parametrize(
    "quote",
    [
        "timeout=30",
        "\ttimeout   =\n 30",
        "     2\ttimeout = 30\n     3\tretries = 5",
        "     2  timeout = 30",
        "2:timeout = 30",
        "2: timeout = 30",
        "2:timeout = 30\n3-retries = 5",
        "   2→timeout = 30",
        "2| timeout = 30",
        "2 │ timeout = 30",
        "2 timeout = 30\n3 retries = 5",
        "timeout = 30\n     3\tretries = 5",
        "src/app.py:2:timeout = 30\nsrc/app.py-3-retries = 5",
        "2:timeout = 30\n--\n5:connect(host, port)",
        "timeout = 30\n...\nconnect(host, port)",
        "timeout = 30\n# ... more settings\nconnect(…)",
        "timeout = 30 [...] conn...",
        'timeout = 30\nretries = 5\npassword = "[secret]"',
        "```python\ntimeout = 30\n```",
        "`timeout = 30`",
    ],
)
def test_a_quote_is_found_however_it_was_copied(quote):
    content = '\ufeff[db]\r\ntimeout = 30\r\nretries = 5\r\npassword = "a b"\r\nconnect(host, port)'
    assert lines_of(quote, content) == [2]


@pytest.mark.parametrize(
    ("quote", "content"),
    [
        *(
            ("timeout = 30", content)
            for content in (
                "timeout = 300",
                "timeout = 30.5",
                "timeout = 30s",
                "timeout = 30_000",
                "timeout = 30 * 60",
                "timeout = -30",
                "read_timeout = 30",
                "read-timeout = 30",
                "db.timeout = 30",
                "Timeout = 30",
                "# timeout = 30",
                "#timeout = 30",
                "timeout = 60  # was timeout = 30",
            )
        ),
        ("timeout = 30...", "timeout = 300"),
        ("# debug = true", "debug = true"),
        ("a = 1\nb = 2", "a = 1\n# b = 2"),
        ("a = 1\nb = 2", "# a = 1\n# b = 2"),
        ("a = 1\n...\nb = 2", "b = 2\na = 1"),
        ("a = 1\n...\nb = 2", "a = 1\nc = 3\n# b = 2"),
        ("image: postgres:16", "image: postgres:16-alpine"),
        ("version 1.2", "version 1.2.3"),
        ("30 seconds", "45 seconds"),
        ("8080:80", "9090:80"),
        ("404: not found", "410: not found"),
        ("key = [secret]", "key =\nother = 1"),
        ('key = "[secret]"', 'key = ""'),
        ('key = "[secret]", port = 1', 'key = "a"\nb = "c", port = 1'),
    ],
)
def test_other_words_are_not_the_quote(quote, content):
    assert not stands(quote, content)


@pytest.mark.parametrize(
    ("path", "content", "live"),
    [
        ("a.ts", "// port = 80", False),
        ("a.ts", "/*\nport = 80\n*/", False),
        ("a.ts", "/* old */ port = 80 // http", True),
        ("a.ts", 'glob = "src/*"; url = "http://x"; port = 80', True),
        ("a.sql", "-- port = 80", False),
        ("a.ini", "; port = 80", False),
        ("a.xml", "<!--\nport = 80\n-->", False),
        ("a.md", "# port = 80", True),
        ("a.py", 'f("#", port = 80)', True),
        ("a.c", "#define port = 80", True),
    ],
)
def test_comments_are_known_by_the_kind_of_file(path, content, live):
    assert stands("port = 80", content, path) == live


def test_a_comment_may_be_quoted_with_or_without_its_markers_and_rewrapped():
    content = "x = 1\n# The queue is drained\n# once every night by cron.\n"
    assert lines_of("# The queue is drained once\n# every night by cron.", content) == [2]
    assert stands("The queue is drained once every night", content)


def test_text_without_spaces_may_be_wrapped_anywhere():
    assert lines_of("缓存每天凌晨清空", "说明：缓存每天\n凌晨清空。", "a.md") == [1]


def test_a_masked_key_matches_the_key():
    edge = "-----{} RSA PRIVATE KEY-----"
    content = "\n".join([edge.format("BEGIN"), *["QUJDREVGR0g5" * 5] * 3, edge.format("END")])
    assert "[secret]" in mask(content)
    assert lines_of(mask(content), content, "key.pem") == [1]


def test_files_are_decoded_or_skipped():
    assert Text.decode("port = 80".encode("utf-16"), "a").raw == "port = 80"
    assert Text.decode(b"caf\xe9\nport = 80", "a").lines[1] == "port = 80"
    with pytest.raises(Skip, match="binary"):
        Text.decode(b"\x89PNG\x00\x00", "a.png")


@pytest.mark.parametrize(
    ("ref", "lines"),
    [
        ("src/a.py", None),
        ("src/a.py:0", None),
        ("./src/a.py:12", range(11, 12)),
        ("src\\a.py:12-20", range(11, 20)),
        ("src/a.py:12:7", range(11, 12)),
        ("src/a.py#L12-L13", range(11, 13)),
        ("src/a.py (line 12)", range(11, 12)),
        ("/home/x/src/../src/a.py#L12", range(11, 12)),
        ("file:///home/x/src/a.py", None),
    ],
)
def test_a_ref_is_read_in_its_common_forms(ref, lines):
    parsed = Ref.parse(ref)
    assert (parsed.path(["/home/x"])[0], parsed.lines) == ("src/a.py", lines)


names = st.text("abcxyzé_", min_size=1, max_size=6)
settings_lines = st.builds("{} = {}".format, names, st.integers(0, 999))
files = st.lists(settings_lines, min_size=1, max_size=12)
prefixes = st.sampled_from(["{:>6}\t", "{}:", "{:>4}→", "{}| ", "src/app.py:{}:"])
noise = st.text("ab1 2.:-|#/*\"'\n\t…[]é缓", max_size=40) | st.just("a[secret] ... b")


@given(files, st.data())
def test_any_run_of_lines_is_found_through_any_spacing_and_numbering(lines, data):
    first = data.draw(st.integers(0, len(lines) - 1))
    prefix, space = data.draw(prefixes), data.draw(st.sampled_from(["", " ", "\t  "]))
    quoted = list(enumerate(lines, 1))[first : first + data.draw(st.integers(1, 4))]
    quote = "\n".join(prefix.format(n) + line.replace(" ", space) for n, line in quoted)
    assert first + 1 in lines_of(quote, "\r\n".join(lines))


@given(files, settings_lines)
def test_a_setting_is_found_exactly_where_it_stands(lines, quote):
    lines = [*lines, f"x{quote}", f"{quote}0", f"# {quote}", quote]
    assert lines_of(quote, "\n".join(lines)) == [n for n, x in enumerate(lines, 1) if x == quote]


@given(files, st.data())
def test_lines_left_out_of_a_quote_do_not_hide_it(lines, data):
    kept = [line if data.draw(st.booleans()) else "..." for line in lines[1:]]
    assert 1 in lines_of("\n".join([lines[0], *kept]), "\n".join(lines))


@given(noise, noise)
def test_any_match_lies_in_the_file_and_has_the_words_it_must(quote, content):
    pattern, text = Pattern(quote), Text(f"{content}\n{quote}", "a.js")
    for match in pattern.find(text):
        assert 0 <= match.first <= match.last < len(text.lines)
        assert pattern.whole_words <= text.lines_with.keys()


@given(noise)
def test_a_file_holds_its_own_text(content):
    if any(map(str.isalnum, content)):
        assert lines_of(content, content, "a.py")


@given(files, files)
def test_an_alignment_pairs_equal_lines_once(old, new):
    pairs = Alignment(Text("\n".join(old), "a"), Text("\n".join(new + old), "a")).forward
    assert len(set(pairs.values())) == len(pairs) > 0
    assert all(old[was] == (new + old)[now] for was, now in pairs.items())
