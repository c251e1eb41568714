"""The symbol and context of some lines. In each sample, » marks the lines that are quoted."""

import ast
import inspect
import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from wikifact.domain import limits
from wikifact_cli.checkout.anchors import Anchor, outline


def anchor(path, sample):
    marked = [n for n, line in enumerate(sample.split("\n")) if "»" in line]
    return outline(path, sample.replace("»", "")).anchor(range(marked[0], marked[-1] + 1))


@pytest.mark.parametrize(
    ("path", "sample", "symbol", "context"),
    [
        ("a.py", "import os\n»PORT = 80\n", "PORT", None),
        ("a.py", "»import os\nPORT = 80\n", None, None),
        ("a.py", "»HOST = 'é'\n»PORT = 80\n", None, None),
        ("a.py", "»# Why.\n»PORT = 80  # so\n»\n»# Next.\nB = 1\n", "PORT", None),
        ("a.py", "if x:\n»    PORT: int = 80\n", "PORT", None),
        ("a.py", "class A(B):\n    x = 1\n»    y: int\n", "A.y", "class A(B):"),
        ("a.py", "class A:\n»    x = 1\n»    y = 2\n", "A", "class A:"),
        ("a.py", "class A:\n  def f(s):\n»    x = {'k': 1}\n", "A.f", "class A:\n  def f(s):"),
        ("a.py", "class A:\n»  @cached\n»  def f(s):\n    pass\n", "A.f", "class A:"),
        ("a.py", "@route\nasync def f():\n»    # Why.\n    pass\n", "f", "async def f():"),
        ("a.py", "def f(\n    a=1,\n»    b=2,\n):\n    pass\n", "f", "def f("),
        ("a.py", "def f():\n  def g():\n»    pass\n", "f.g", "def f():\n  def g():"),
        ("a.py", "D = Map({\n  'a': 1,\n»  'b': 2,\n})\n", "D.b", "D = Map({"),
        ("a.py", "D = {'a': 1,\n»  'b': 2}\n", "D.b", "D ="),
        ("a.py", "»D = {'a': 1}\n", "D", None),
        ("a.yml", "db:\n  host: x\n»  port: 1\nweb: 2\n", "db.port", "db:"),
        ("a.yml", "db:\n  port: 1\n\n»web: 2\n", "web", None),
        ("a.yml", "steps:\n  - name: a\n»    run: b\n", "steps.run", "steps:"),
        ("a.yaml", "run: |\n  one\n»  two\n", "run", "run: |"),
        ("a.json", '{"a": 1, "b": {\n  "c": 2,\n»  "d": 3\n}}', "b.d", '"b": {'),
        ("a.json", '»{"a": 1, "b": 2}', None, None),
        ("a.toml", "[tool.ruff]\n»line-length = 1\n", "tool.ruff.line-length", "[tool.ruff]"),
        ("a.toml", '[a]\nx = 1\n\n»[b . "c"]\n»y = 2\n', "b.c", None),
        ("a.toml", "[[a]]\nx = [\n  1,\n»  2,\n]\n", "a.x", "[[a]]\nx = ["),
        ("setup.cfg", "[options]\n»python_requires = >=3", "options.python_requires", "[options]"),
        ("tox.ini", "[t]\ndeps = a\n»  b>=2\nc = 1\n", "t.deps", "[t]\ndeps ="),
        ("apps/.env.example", "A=1\n»export PORT=80\n", "PORT", None),
        (".env", 'KEY="one\n»B=two"\nC=3\n', "KEY", 'KEY="'),
        ("a.properties", "a.b = 1, \\\n»  2\nc: 3\n", "a.b", "a.b ="),
        ("a.js", "class A {\n  f(x) {\n»    const y = 1\n  }\n}", "A.f", "class A {\n  f(x) {"),
        ("a.ts", "export const f = (a) => {\n»  let b = 1\n}", "f", "export const f = (a) => {"),
        ("a.ts", "interface I {\n  a: 1\n»  b: 2\n}", "I.b", "interface I {"),
        ("a.tsx", "»/** Why.\n» */\n»export function F() { return <b/> }", "F", None),
        ("a.jsx", "const F = () => (\n»  <b>it's</b>\n)", "F", "const F = () => ("),
        ("a.go", "func (s *S[T]) Run() {\n»\tx := 1\n}", "S.Run", "func (s *S[T]) Run() {"),
        ("a.go", "const (\n\tA = 1\n»\tB = 2\n)", "B", None),
        ("a.go", "type S struct {\n»\tPort int\n}", "S.Port", "type S struct {"),
        ("a.rs", "impl X for m::S<T> {\n»  #[a]\n»  fn f() {}\n}", "S.f", "impl X for m::S<T> {"),
        ("a.rs", "cfg_net! {\n»  const A: u8 = 1;\n}", "A", None),
        ("A.java", "class A {\n»  // Why.\n»  int port = 1;\n}", "A.port", "class A {"),
        ("a.c", "static int *f(int a)\n{\n»  int b = 1;\n}", "f", "static int *f(int a)"),
        ("a.c", "»#define PORT 80\nint x;", "PORT", None),
        ("a.c", "typedef struct s {\n»  int port;\n} S;", "S.port", "typedef struct s {"),
        ("a.cpp", "int *S::f() {\n»  return 0;\n}", "S.f", "int *S::f() {"),
        ("a.h", "class MY_API S {\n»  int a GUARDED_BY(m) = 1;\n};", "S.a", "class MY_API S {"),
        ("a.cs", "namespace N;\nclass A {\n»  int P { get; } = 2;\n}", "A.P", "class A {"),
        ("a.rb", "class A::B\n def f\n»  x = 1\n end\nend", "A.B.f", "class A::B\n def f"),
        ("a.md", "# A\n## B\nx\n## *C*\n```sh\n# no\n```\n»y", "A.C", "# A\n## *C*"),
        ("a.md", "A\n===\n\nB\n---\n»y", "A.B", "A\nB"),
        ("a.ini", "[open\n»x = 1\n", None, None),
        ("notes.txt", "»PORT = 80\n", None, None),
    ],
)
def test_lines_get_their_innermost_symbol_and_the_headers_above(path, sample, symbol, context):
    assert anchor(path, sample) == Anchor(symbol, context)


@pytest.mark.parametrize(
    ("path", "sample", "symbol"),
    [
        ("a.py", "class A:\n  def f(s:\n    x = 1\n  def g(s):\n»    y = 2\nB = 1\n", "A.g"),
        ("a.py", "A = [1,\ndef f():\n  pass\ndef g():\n»  pass\n", "g"),
        ("a.py", "def f():\n»  a = 1\n  b = = 2\n", "f"),
        ("a.yml", "a: 1\nb: {{ x }} y: [\nc:\n»  d: 2\n", "c.d"),
        ("a.yml", "a:\n  b: 1\n{{- if .x }}\nc:\n»  d: 2\n{{- end }}\n", "c.d"),
        ("a.json", '{"a": 1,\n"b": {"c": 2,},\n»"d": 3,\n}', "d"),
        ("a.toml", "[a]\nx =\n[b]\n»z = 1\n", "b.z"),
        ("a.ts", "function f() {\n  if (a) {\n}\nfunction g() {\n»  b()\n}\n", "g"),
        ("a.go", "func f() {\n\tg(\n}\nfunc g() {\n»\tb()\n}\n", "g"),
        ("a.rs", "fn f() {\n  let = ;\n  {\n}\nfn g() {\n»  b()\n}\n", "g"),
        ("A.java", "class A {\n  void f( {\n  }\n  void g() {\n»    b();\n  }\n}\n", "A.g"),
        ("a.rb", "class A\n  def f\n    g(\n  end\n  def g\n»    b\n  end\nend\n", "A.g"),
        ("a.c", "void f() {\n  EACH(a, b) {\n  }\n}\nMY_API char *g(void) {\n»  b();\n}\n", "g"),
        ("a.c", "void f() {\n#if A\n if (a) {\n#else\n if (b) {\n#endif\n }\n}\n»int g;\n", "g"),
    ],
)
def test_what_a_grammar_cannot_read_costs_the_rest_of_the_file_nothing(path, sample, symbol):
    assert anchor(path, sample).symbol == symbol


def test_a_symbol_is_found_at_each_of_its_places():
    text = "class A:\n  @property\n  def x(s):\n    pass\n\n  @x.setter\n  def x(s, v): pass\n"
    assert outline("a.py", text).places("A.x") == [range(1, 4), range(5, 7)]
    assert outline("a.toml", "[a.b]\nc = 1\n").places("a.b.c") == [range(1, 2)]


@pytest.mark.parametrize("depth", [60, 3000])
def test_deep_nesting_stays_within_the_limits(depth):
    text = "".join(f"{' ' * n}a_rather_long_key_{n}:\n" for n in range(depth // 5))
    nested = '{"a_rather_long_key":\n' * depth + "1" + "}" * depth
    for path, sample in (("a.yml", text), ("a.json", nested)):
        found = anchor(path, sample + "»")
        assert len(found.symbol or "") <= limits.LABEL_CHARS
        assert len(found.context or "") <= limits.CONTEXT_CHARS


def test_the_functions_of_a_real_module_lie_where_python_says():
    source = inspect.getsource(inspect)
    found = outline("inspect.py", source)
    for node in ast.parse(source).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            assert found.anchor(range(node.lineno - 1, node.end_lineno)).symbol == node.name


KEYS = st.text("abé_", min_size=1, max_size=4)
TREES = st.recursive(st.none(), lambda inner: st.dictionaries(KEYS, inner, min_size=1, max_size=3))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.dictionaries(KEYS, TREES, min_size=1, max_size=3))
def test_each_value_is_named_by_its_keys_and_no_other_value_is_in_its_context(tree):
    paths = []

    def numbered(node, path):
        if node is None:
            paths.append(".".join(path))
            return 1000 + len(paths)
        return {key: numbered(child, [*path, key]) for key, child in node.items()}

    data = numbered(tree, [])
    for name, text in (
        ("a.json", json.dumps(data, indent=1, ensure_ascii=False)),
        ("a.yaml", yaml.safe_dump(data, allow_unicode=True)),
    ):
        for value, path in enumerate(paths, 1001):
            found = anchor(name, text.replace(str(value), f"»{value}"))
            assert found.symbol == path
            assert not any(map(str.isdigit, found.context or ""))


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.sampled_from(
        [
            "py",
            "yml",
            "json",
            "toml",
            "ini",
            "env",
            "properties",
            "ts",
            "go",
            "rs",
            "java",
            "c",
            "cpp",
            "cs",
            "rb",
            "md",
        ]
    ),
    st.text("ab=:[]{}\"'#\\ \n-é", max_size=30),
)
def test_any_text_gives_symbols_whose_places_hold_the_line(suffix, text):
    found = outline(f"a.{suffix}", text)
    for line in range(text.count("\n") + 1):
        if symbol := found.anchor(range(line, line + 1)).symbol:
            assert any(line in place for place in found.places(symbol))
