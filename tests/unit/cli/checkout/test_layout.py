"""What a formatter changes leaves a quote standing, and what changes its meaning does not."""

import ast
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wikifact_cli.checkout.moves import Origin, follow
from wikifact_cli.checkout.quotes import Pattern, is_as_sound
from wikifact_cli.checkout.refs import Ref
from wikifact_cli.checkout.text import Text


def stands(suffix, quote, content):
    """With no earlier version to ask."""
    found = Pattern(quote).find(Text(content, f"a.{suffix}"))
    return any(match.flaw in (None, "opening") for match in found)


def survives(suffix, quote, before, after):
    pattern, then, now = Pattern(quote), Text(before, f"a.{suffix}"), Text(after, f"a.{suffix}")
    own = pattern.find(then)[0]
    return any(is_as_sound(match, now, own, then) for match in pattern.find(now))


def fingerprint(suffix, content):
    text = Text(content, f"a.{suffix}")
    return text.fingerprint(range(len(text.lines)))


@pytest.mark.parametrize(
    ("suffix", "one", "other"),
    [
        ("py", "x = 'it\\'s \"so\"'", 'x = "it\'s \\"so\\""'),
        ("py", "f(a, b=[1, 2])", "f(\n    a,\n    b=[\n        1,\n        2,\n    ],\n)"),
        ("py", "x = a and \\\n  b", "x = (\n    a\n    and b\n)"),
        ("py", "from a import b, c", "from a import (\n    b,\n    c,\n)"),
        ("py", "for (a, b) in (c or d):\n  return (a, b)", "for a, b in c or d:\n    return a, b"),
        ("py", "with a as b, c:\n  pass", "with (\n    a as b,\n    c,\n):\n    pass"),
        ("py", "x = (u'a '\n  f'{b+1}' '{')", 'x = f"a {b + 1}{{"'),
        ("py", "x = 0XAB + 1E+5 + .50 + 1_000", "x = 0xab + 1e5 + 0.5 + 1000"),
        ("py", "def f():\n  '''One two\n  three. '''", 'def f():\n    """One\n    two three."""'),
        ("py", "# One two\n# three\nx = 1", "# One\n# two three\nx = 1"),
        ("py", "class A():\n  x = 1;", "class A:\n    x = 1"),
        ("js", "f({'a': 1.0}, x => (x));\ng();", "f({ a: 1 }, (x) => x)\ng()"),
        ("js", "x = a && b || `${c+'d'}`", 'x = (a && b) || `${c + "d"}`;'),
        ("js", "x = /['\"]/.test('a')", 'x = /[\'"]/.test("a");'),
        (
            "jsx",
            "return <a b='c'>it's <i/></a>",
            'return (\n<a b="c">\nit\'s{" "}\n<i />\n</a>\n);',
        ),
        ("ts", "type A = 'a' | 'b';", 'type A =\n  | "a"\n  | "b"'),
        ("ts", "/**\n * One two\n * three\n */\nf()", "/** One two three */\nf();"),
        ("go", "if (a > 0X1F) { f(a, b); }", "if a > 0x1F {\n\tf(\n\t\ta,\n\t\tb,\n\t)\n}"),
        (
            "rs",
            "match a { A => f(), B => return, }",
            "match a {\nA => {\nf()\n}\nB => {\nreturn;\n}\n}",
        ),
        ("rs", "a.map(|x: &'a T| x.f()?.g)", "a.map(|x: &'a T| {\n  x.f()?\n  .g\n})"),
        ("c", 'f("one two", (char*)p);', 'f("one "\n  "two",\n  (char *)p);'),
        ("cpp", "A<B<int> > a = {1, 2};", "A<B<int>> a = {\n  1,\n  2,\n};"),
        ("java", 'f("one two");', 'f("one " +\n  "two");'),
        ("cs", "var a = new[] { 1, 2 };", "var a = new[]\n{\n  1,\n  2,\n};"),
        ("rb", "f('a', [1, 2])", 'f(\n  "a",\n  [1, 2,],\n)'),
        ("yml", "a:\n- b: 'it''s'\n  c: [1,2]", 'a:\n    - b: "it\'s"\n      c: [1, 2]'),
        ("json", '{"a":[1,2]}', '{\n  "a": [1, 2]\n}'),
        ("toml", "a = ['b', 'c\\d']", 'a = [\n  "b",\n  "c\\\\d",\n]'),
        ("md", "* One *two* __three__ a_b\n  four", "- One _two_ **three**\n  a\\_b four"),
        ("md", "|a|b|\n|-|:-:|\n|1|2|", "| a   | b |\n| --- | :---: |\n| 1   | 2 |"),
        ("md", "> One two\n> three", "> One\n> two three"),
        ("md", "```js\nf('a');\n```", '```js\nf("a")\n```'),
    ],
)
def test_layout_is_no_change(suffix, one, other):
    assert stands(suffix, one, other)
    assert stands(suffix, other, one)
    assert fingerprint(suffix, one) == fingerprint(suffix, other)


@pytest.mark.parametrize(
    ("suffix", "one", "other"),
    [
        ("py", "x = (a + b) * c", "x = a + b * c"),
        ("py", "x = (a + b) * c", "x = (a) + (b) * c"),
        ("py", "x = a - (b - c)", "x = a - b - c"),
        ("py", "x = (a < b) < c", "x = a < b < c"),
        ("py", "x = not (a and b)", "x = not a and b"),
        ("py", "x = (await a).b", "x = await a.b"),
        ("py", "x = (a,)", "x = (a)"),
        ("py", "x = y[a,]", "x = y[a]"),
        ("py", "f((a, b))", "f(a, b)"),
        ("py", "assert (a, b)", "assert a, b"),
        ("py", "x = [f(), 1]", "x = [f, 1]"),
        ("py", "x = ['a', 'b']", "x = ['a' 'b']"),
        ("py", "x = 'a b'", "x = 'a  b'"),
        ("py", "x = ', '", "x = ','"),
        ("py", 'x = """a\n b"""', 'x = """a\n  b"""'),
        ("py", "x = f'{a}'", "x = '{a}'"),
        ("py", "x = r'\\n'", "x = '\\n'"),
        ("py", "x = b'a'", "x = 'a'"),
        ("py", "x = [1.0]", "x = [1]"),
        ("py", "x = {'a': 1}", "x = {a: 1}"),
        ("py", "if a:\n    b()\n    c()", "if a:\n    b()\nc()"),
        ("py", "def f():\n  if a:\n    b()\n  c()", "def f():\n  if a:\n    b()\n    c()"),
        ("js", "f(() => ({ a }))", "f(() => { a })"),
        ("js", "x = (a || b) && c", "x = a || b && c"),
        ("js", "x = `${a}`", "x = '${a}'"),
        ("js", "a;\n[b].c()", "a\n[b].c()"),
        ("js", "function f() { return\n a }", "function f() { return a }"),
        ("js", "x = [a,,]", "x = [a,]"),
        ("c", "x = (a & b) == c;", "x = a & b == c;"),
        ("c", "x = *(p + 1);", "x = *p + 1;"),
        *((suffix, "f('a');", 'f("a");') for suffix in ("c", "go", "rs", "java", "cs")),
        ("go", "x = a << (b * c)", "x = a << b * c"),
        ("rs", "fn f() { a; }", "fn f() { a }"),
        ("rs", "let x = (a,);", "let x = (a);"),
        ("rs", "f(|| { a; })", "f(|| a)"),
        ("rs", '#[a = "b c"]', '#[a = "b  c"]'),
        ("rb", "f('#{a}')", 'f("#{a}")'),
        ("rb", "f('\\n')", 'f("\\n")'),
        ("yml", "a:\n  b: 1\n  c: 2", "a:\n  b: 1\nc: 2"),
        ("yml", "- a:\n    b: 1", "- a:\n  b: 1"),
        ("yml", "a: 'true'", "a: true"),
        ("yml", "a: [1.10]", "a: [1.1]"),
        ("toml", "a = 'b\\n'", 'a = "b\\n"'),
        ("md", "Use `*a*` now", "Use `a` now"),
        ("md", "Use ~~this~~ now", "Use this now"),
    ],
)
def test_another_meaning_is_a_change(suffix, one, other):
    for quote, content in ((one, other), (other, one)):
        assert not stands(suffix, quote, content)
        assert not survives(suffix, quote, quote, content)
    assert fingerprint(suffix, one) != fingerprint(suffix, other)


@pytest.mark.parametrize(
    ("suffix", "quote", "before", "after"),
    [
        ("py", "b='c',", "f(\n  a,\n  b='c',\n)", 'f(a, b="c")'),
        ("py", "x = (\n  a", "x = (\n  a\n  + b\n)", "x = a + b"),
        ("py", "'b '", "f(\n  'a '\n  'b '\n  'c'\n)", 'f("a b c")'),
        ("py", "b.\n'''\nf('c')", "'''a\nb.\n'''\nf('c')", '"""a\nb.\n"""\nf("c")'),
        ("py", "a()\n    b()", "if x:\n    a()\n    b()", "if x:\n  a()\n  b()"),
        ("py", "g('[secret]', 'a')", "g('k', 'a')", 'g("k", "a")'),
        ("py", "1: f('a')\n...\n3: g('b')", "f('a')\nh()\ng('b')", 'f("a")\nh()\ng(\n"b",\n)'),
        ("py", "lambda: a\n)\nb", "g(\n  lambda: a\n)\nb", "g(lambda: (a))\nb"),
        ("rs", "let a = client", "let a = client\n  .get();", "let a = client.get();"),
        ("c", "// two\nint a;", "// one\n// two\nint a;", "// one two\nint a;"),
    ],
)
def test_a_fragment_survives_a_formatter(suffix, quote, before, after):
    assert survives(suffix, quote, before, after)


@pytest.mark.parametrize(
    ("suffix", "quote", "before", "after"),
    [
        ("py", "a=1,", "f(\n  a=1,\n)", "f(\n  a=1 + b,\n)"),
        ("py", "a=1)", "f(b,\n  a=1)", "f(b,\n  a=1, c=2)"),
        ("py", "x = 1,", "x = 1,", "x = 1"),
        (
            "py",
            "b()\n  c()",
            "def f():\n  if a:\n    b()\n  c()",
            "def f():\n  if a:\n    b()\nc()",
        ),
        ("py", "b()", "if x:\n  a()\n  b()", "if x:\n  a()\nb()"),
        ("py", "'a'", "f(\n  'a'\n)", "f(\n  'a!'\n)"),
        ("py", "x = 1", "x = 1", 'doc = """\nx = 1\n"""'),
        ("js", "ready", "if (\nready\n) {}", "if (!ready) {}"),
        ("js", "x = 1;", "x = 1;", "x = 1\n  + y"),
        ("js", "f(1)", "f(1)", "x = `\nf(1)\n`"),
        ("go", "x := 1", "x := 1", "_ = `\nx := 1\n`"),
        ("rb", "x = 1", "x = 1", "a = <<~OLD\nx = 1\nOLD"),
    ],
)
def test_a_fragment_does_not_survive_a_change_at_its_edge(suffix, quote, before, after):
    assert not survives(suffix, quote, before, after)


@pytest.mark.parametrize(
    ("suffix", "content", "live"),
    [
        ("c", "#if 0\nport = 80\n#endif", False),
        ("c", "#if 0 // old\n#ifdef A\n#else\n#endif\nport = 80\n#endif", False),
        ("c", "#if 0\n#else\nport = 80\n#endif", True),
        ("cs", "#if false\n#endif\nport = 80", True),
        ("py", 'a = 1\n"""\nport = 80\n"""', False),
        ("py", '"""Set it so:\n\nport = 80\n"""', True),
        ("py", '"""It\'s # odd."""; port = 80', True),
        ("rb", "=begin\nport = 80\n=end", False),
    ],
)
def test_code_that_is_switched_off_does_not_stand(suffix, content, live):
    assert stands(suffix, "port = 80", content) == live


def test_each_copy_of_a_line_is_followed_to_its_own_through_a_formatter():
    before = "".join(f"def {name}(x, y):\n  go('{name}')\n  stop('now')\n" for name in "abc")
    after = before.replace("'", '"').replace("(x, y)", "(\n  x,\n  y,\n)")
    pattern, then, now = Pattern("stop('now')"), Text(before, "a.py"), Text(after, "a.py")
    copies, matches = pattern.find(then), pattern.find(now)
    found = [
        follow(Origin(then, own, copies), now, matches, Ref("a.py", own.lines)) for own in copies
    ]
    assert [match.first for match in found] == [5, 11, 17]


def test_finding_a_quote_loads_no_parser():
    script = """
import sys
from wikifact_cli.checkout.quotes import Pattern
from wikifact_cli.checkout.text import Text
assert Pattern("f('a')").find(Text('f("a",)', "a.py"))
assert not [name for name in sys.modules if name.startswith("tree_sitter")]
assert Text("func f() {}", "a.go").outline.places("f")
assert [n for n in sys.modules if n.startswith("tree_sitter_") and "_go" not in n] == []
"""
    subprocess.run([sys.executable, "-c", script], check=True)


OPERATORS = ["+", "-", "*", "**", "<<", "&", "|", "==", "<", "in", "is not", "if c else"]
EXPRESSIONS = st.recursive(
    st.sampled_from(["a", "b.c", "0X1F", "1.50", "'s t'", '"it\'s"', "f()"]),
    lambda inner: st.one_of(
        st.builds("({}) {} ({})".format, inner, st.sampled_from(OPERATORS), inner),
        st.builds(
            str.format,
            st.sampled_from(["-({})", "not ({})", "({}).d", "f(({}),)", "[({}),\n]", "(({}),)"]),
            inner,
        ),
    ),
    max_leaves=5,
)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(EXPRESSIONS)
def test_an_expression_stands_as_python_itself_would_write_it(expression):
    written = f"x = [({expression.replace('0X1F', '31')})]"
    rewritten = ast.unparse(ast.parse(written))
    assert stands("py", written, rewritten)
    assert stands("py", rewritten, written)
    assert fingerprint("py", written) == fingerprint("py", rewritten)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(EXPRESSIONS)
def test_an_expression_stands_without_a_pair_of_brackets_only_if_python_reads_it_alike(expression):
    written = ast.unparse(ast.parse(f"x = ({expression})"))
    opened = []
    for at, character in enumerate(written):
        if character == "(":
            opened.append(at)
        elif character == ")":
            start = opened.pop()
            bare = f"{written[:start]} {written[start + 1 : at]} {written[at + 1 :]}"
            try:
                is_same = ast.dump(ast.parse(bare)) == ast.dump(ast.parse(written))
            except SyntaxError:
                continue
            assert is_same or not survives("py", written, written, bare)
            assert is_same or not survives("py", bare, bare, written)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=2, max_size=6))
def test_keys_stand_at_any_width_of_indent_and_under_no_other_key(steps):
    def nested(side, width):
        depths = [0]
        for step in steps:
            depths.append(min(step[side], depths[-1] + 1))
        return "\n".join(f"{' ' * width * depth}key{n}:" for n, depth in enumerate(depths))

    assert stands("yml", nested(0, 2), nested(0, 4))
    assert stands("yml", nested(0, 2), nested(1, 4)) == (nested(0, 2) == nested(1, 2))


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.sampled_from(["py", "js", "go", "rs", "c", "java", "cs", "rb", "yml", "json", "toml", "md"]),
    st.lists(st.sampled_from([*"ab1.,;:=|*-#/\\\"'`()[]{}<> \n", '"""', "```", "=>"]), max_size=20),
    st.data(),
)
def test_any_text_holds_itself_and_any_match_lies_in_it(suffix, parts, data):
    content = "".join(parts)
    text = Text(f"z\n{content}", f"a.{suffix}")
    assert Pattern(text.raw).find(text)
    assert text.fingerprint(range(len(text.lines)))
    quote = " ".join(parts[data.draw(st.integers(0, len(parts))) :])
    for match in Pattern(quote).find(text):
        assert 0 <= match.first <= match.last < len(text.lines)
        assert is_as_sound(match, text, match, text)
