"""The tree-sitter grammars, and what counts as a definition in each. A language is one row.

A query captures a @name, the @value or body that follows it, and the whole as one of:
@function, whose local keys are no symbols; @key, an assignment or entry; @group, anything else.
An @owner goes before the name, as a Go method's type does.
"""

from typing import NamedTuple


class Grammar(NamedTuple):
    # Patterns for a file's name in lower case, with spaces between them.
    files: str
    module: str
    query: str
    function: str = "language"
    comments: str = "(comment)"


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
_GO_TYPE = "[(type_identifier) @owner (generic_type type: (_) @owner)]"
_GO = f"""
(function_declaration name: (_) @name body: (_)? @value) @function
(method_declaration
  receiver: (parameter_list (parameter_declaration type: [{_GO_TYPE} (pointer_type {_GO_TYPE})]))
  name: (_) @name body: (_)? @value) @function
(type_spec name: (_) @name) @group
(type_alias name: (_) @name) @group
(method_elem name: (_) @name) @function
(field_declaration . name: (_) @name) @key
(const_spec . name: (_) @name value: (_)? @value) @key
(var_spec . name: (_) @name value: (_)? @value) @key
(keyed_element
  key: (literal_element [(identifier) (interpreted_string_literal)] @name) value: (_) @value) @key
"""
_RUST = """
(function_item name: (_) @name body: (_) @value) @function
(function_signature_item name: (_) @name) @function
(macro_definition name: (_) @name) @function
(impl_item type: (_) @name body: (_) @value) @group
(mod_item name: (_) @name) @group
(trait_item name: (_) @name) @group
(struct_item name: (_) @name) @group
(union_item name: (_) @name) @group
(enum_item name: (_) @name) @group
(type_item name: (_) @name type: (_) @value) @key
(enum_variant name: (_) @name value: (_)? @value) @key
(field_declaration name: (_) @name) @key
(const_item name: (_) @name value: (_)? @value) @key
(static_item name: (_) @name value: (_)? @value) @key
"""
_JAVA_AND_C_SHARP = """
(class_declaration name: (_) @name) @group
(interface_declaration name: (_) @name) @group
(enum_declaration name: (_) @name) @group
(record_declaration name: (_) @name) @group
(method_declaration name: (_) @name body: (_)? @value) @function
(constructor_declaration name: (_) @name body: (_)? @value) @function
"""
_JAVA = f"""{_JAVA_AND_C_SHARP}
(annotation_type_declaration name: (_) @name) @group
(compact_constructor_declaration name: (_) @name body: (_) @value) @function
(annotation_type_element_declaration name: (_) @name value: (_)? @value) @key
(field_declaration (variable_declarator name: (_) @name value: (_)? @value)) @key
(constant_declaration (variable_declarator name: (_) @name value: (_)? @value)) @key
(enum_constant name: (_) @name arguments: (_)? @value) @key
"""
# Without namespaces: one may be written round a file's classes or above them, to the same effect.
_C_SHARP = f"""{_JAVA_AND_C_SHARP}
(struct_declaration name: (_) @name) @group
(delegate_declaration name: (_) @name) @function
(local_function_statement name: (_) @name body: (_)? @value) @function
(property_declaration name: (_) @name value: (_)? @value) @key
(field_declaration (variable_declaration (variable_declarator name: (_) @name (_)? @value))) @key
(enum_member_declaration name: (_) @name value: (_)? @value) @key
"""
_C = """
(function_definition declarator: (_) @name body: (_) @value) @function
(preproc_function_def name: (_) @name value: (_)? @value) @function
(preproc_def name: (_) @name value: (_)? @value) @key
(type_definition declarator: (_) @name) @group
(struct_specifier name: (_) @name body: (_) @value) @group
(union_specifier name: (_) @name body: (_) @value) @group
(enum_specifier name: (_) @name body: (_) @value) @group
(enumerator name: (_) @name value: (_)? @value) @key
(declaration declarator: (init_declarator declarator: (_) @name value: (_) @value)) @key
(declaration declarator: (_) @name) @key
(field_declaration declarator: (_) @name) @key
(initializer_pair designator: (field_designator (_) @name) value: (_) @value) @key
"""
_CPP = f"""
(field_declaration declarator: (_) @name default_value: (_) @value) @key
{_C}
(class_specifier name: (_) @name body: (_) @value) @group
(namespace_definition name: (_) @name body: (_) @value) @group
(alias_declaration name: (_) @name type: (_) @value) @key
"""
_RUBY = """
(module name: (_) @name) @group
(class name: (_) @name) @group
(method name: (_) @name body: (_)? @value) @function
(singleton_method name: (_) @name body: (_)? @value) @function
(assignment left: [(constant) (identifier) (call) (class_variable)] @name right: (_) @value) @key
(hash (pair key: (_) @name value: (_) @value) @key)
"""
_TWO_COMMENTS = "[(line_comment) (block_comment)]"

# Its definitions are the sections under these.
HEADINGS = Grammar(
    "*.md *.mdx *.markdown",
    "tree_sitter_markdown",
    """
    (atx_heading heading_content: (_) @name) @group
    (setext_heading heading_content: (_) @name) @group
    """,
    comments="",
)

GRAMMARS = (
    Grammar("*.py *.pyi", "tree_sitter_python", _PYTHON),
    Grammar("*.yaml *.yml", "tree_sitter_yaml", _YAML),
    Grammar("*.json *.jsonc", "tree_sitter_json", _JSON),
    Grammar("*.toml pipfile", "tree_sitter_toml", _TOML),
    Grammar("*.js *.mjs *.cjs *.jsx", "tree_sitter_javascript", _JAVASCRIPT),
    Grammar("*.ts *.mts *.cts", "tree_sitter_typescript", _TYPESCRIPT, "language_typescript"),
    Grammar("*.tsx", "tree_sitter_typescript", _TYPESCRIPT, "language_tsx"),
    Grammar("*.go", "tree_sitter_go", _GO),
    Grammar("*.rs", "tree_sitter_rust", _RUST, comments=_TWO_COMMENTS),
    Grammar("*.java", "tree_sitter_java", _JAVA, comments=_TWO_COMMENTS),
    Grammar("*.c", "tree_sitter_c", _C),
    Grammar("*.h *.cc *.cpp *.cxx *.hh *.hpp *.hxx", "tree_sitter_cpp", _CPP),
    Grammar("*.cs", "tree_sitter_c_sharp", _C_SHARP),
    Grammar("*.rb *.rake *.gemspec *.ru gemfile rakefile", "tree_sitter_ruby", _RUBY),
)
