"""The tree-sitter grammars, and what counts as a definition in each. A language is one row.

A query captures a @name, the @value or body that follows it, and the whole as one of:
@function, whose local keys are no symbols; @key, an assignment or entry; @group, anything else.
"""

from typing import NamedTuple


class Grammar(NamedTuple):
    # Patterns for a file's name in lower case, with spaces between them.
    files: str
    module: str
    query: str
    function: str = "language"


_PYTHON = """
(decorated_definition (function_definition name: (_) @name body: (_) @value)) @function
(decorated_definition (class_definition name: (_) @name body: (_) @value)) @group
(function_definition name: (_) @name body: (_) @value) @function
(class_definition name: (_) @name body: (_) @value) @group
(expression_statement
  (assignment left: [(identifier) (attribute) (subscript)] @name right: (_)? @value)) @key
(pair key: (string) @name value: (_) @value) @key
"""
_YAML = """
(block_mapping_pair key: (_) @name value: (_)? @value) @key
(flow_pair key: (_) @name value: (_)? @value) @key
"""
_JSON = "(pair key: (_) @name value: (_) @value) @key"
_TOML = """
(table [(bare_key) (dotted_key) (quoted_key)] @name) @group
(table_array_element [(bare_key) (dotted_key) (quoted_key)] @name) @group
(pair [(bare_key) (dotted_key) (quoted_key)] @name "=" . (_) @value) @key
"""
_FUNCTION = "[(arrow_function body: (_) @value) (function_expression body: (_) @value)]"
_SCRIPT = f"""
(function_declaration name: (_) @name body: (_) @value) @function
(generator_function_declaration name: (_) @name body: (_) @value) @function
(method_definition name: (_) @name body: (_) @value) @function
(class_declaration name: (_) @name body: (_) @value) @group
(variable_declarator name: (identifier) @name value: {_FUNCTION}) @function
(variable_declarator name: (identifier) @name value: (_)? @value) @key
(assignment_expression left: (member_expression) @name right: {_FUNCTION}) @function
(assignment_expression left: (member_expression) @name right: (_) @value) @key
(pair key: (_) @name value: {_FUNCTION}) @function
(pair key: (_) @name value: (_) @value) @key
"""
_JAVASCRIPT = f"""{_SCRIPT}
(field_definition property: (_) @name value: {_FUNCTION}) @function
(field_definition property: (_) @name value: (_)? @value) @key
"""
_TYPESCRIPT = f"""{_SCRIPT}
(public_field_definition name: (_) @name value: {_FUNCTION}) @function
(public_field_definition name: (_) @name value: (_)? @value) @key
(abstract_class_declaration name: (_) @name body: (_) @value) @group
(interface_declaration name: (_) @name body: (_) @value) @group
(enum_declaration name: (_) @name body: (_) @value) @group
(internal_module name: (_) @name body: (_) @value) @group
(type_alias_declaration name: (_) @name value: (_) @value) @group
(enum_assignment name: (_) @name value: (_) @value) @key
(interface_body (property_signature name: (_) @name) @key)
(interface_body (method_signature name: (_) @name) @function)
"""

GRAMMARS = (
    Grammar("*.py *.pyi", "tree_sitter_python", _PYTHON),
    Grammar("*.yaml *.yml", "tree_sitter_yaml", _YAML),
    Grammar("*.json *.jsonc", "tree_sitter_json", _JSON),
    Grammar("*.toml pipfile", "tree_sitter_toml", _TOML),
    Grammar("*.js *.mjs *.cjs *.jsx", "tree_sitter_javascript", _JAVASCRIPT),
    Grammar("*.ts *.mts *.cts", "tree_sitter_typescript", _TYPESCRIPT, "language_typescript"),
    Grammar("*.tsx", "tree_sitter_typescript", _TYPESCRIPT, "language_tsx"),
)
