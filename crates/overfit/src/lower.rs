//! Reads each language's syntax tree into terms. Nothing after this knows a grammar.

use collie_syntax::{Code, Language, descendants};
use tree_sitter::Node;

use crate::literal;
use crate::term::{ABSENT, Kind, Place, Term};
use crate::value::Value;

/// Terms are walked by recursion, so anything deeper is left out.
const MAX_DEPTH: usize = 120;
/// Each macro inside another is parsed once more.
const MACRO_DEPTH: usize = 20;

/// Absent if the file is in no language that can be parsed.
pub(crate) fn read(path: &str, text: &str, file: usize) -> Term {
    let Some(code) = Code::parse(path, text) else { return ABSENT.clone() };
    let mut tree = Reader { code: &code, start: Place { file, row: 0 }, depth: 0 }.term(code.root());
    if code.language == Language::Go {
        tree.parts
            .extend(text.lines().enumerate().filter_map(|(row, line)| embedding(line, Place { file, row })));
    }
    tree
}

/// Go reads a file into the program with a comment.
fn embedding(line: &str, place: Place) -> Option<Term> {
    let path = Kind::Literal(Value::Text(line.strip_prefix("//go:embed ")?.trim().into()));
    let parts = vec![ABSENT.clone(), Term { kind: path, place, ..ABSENT.clone() }];
    Some(Term { kind: Kind::Call, name: "embed".into(), parts, place })
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    code: &'a Code<'a>,
    start: Place,
    depth: usize,
}

impl<'a> Reader<'a> {
    fn term(mut self, node: Node<'_>) -> Term {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return self.make(node, Kind::Other, "", Vec::new());
        }
        let read = self.atom(node).or_else(|| self.expression(node)).or_else(|| self.statement(node));
        read.unwrap_or_else(|| self.make(node, Kind::Other, "", self.children(node)))
    }

    fn make(self, node: Node<'_>, kind: Kind, name: &str, parts: Vec<Term>) -> Term {
        let place = Place { row: self.start.row + node.start_position().row, ..self.start };
        Term { kind, name: name.into(), parts, place }
    }

    fn field(self, node: Node<'_>, names: &[&str]) -> Term {
        field(node, names).map_or_else(|| ABSENT.clone(), |child| self.term(child))
    }

    fn text(self, node: Node<'_>, names: &[&str]) -> &'a str {
        field(node, names).map_or("", |child| self.code.text_of(child))
    }

    fn children(self, node: Node<'_>) -> Vec<Term> {
        let (mut terms, mut attributes) = (Vec::new(), Vec::new());
        for child in named(node) {
            let mut term = self.term(child);
            if child.kind() == "attribute_item" {
                attributes.push(term);
                continue;
            }
            if term.kind == Kind::Function {
                term.parts.append(&mut attributes);
            }
            attributes.clear();
            terms.push(term);
        }
        terms
    }

    fn atom(self, node: Node<'_>) -> Option<Term> {
        let (kind, text) = (node.kind(), self.code.text_of(node));
        let is_hole = |child: &Node<'_>| matches!(child.kind(), "interpolation" | "template_substitution");
        if matches!(kind, "string" | "template_string") && named(node).iter().any(is_hole) {
            let piece = |child: Node<'_>| match child.named_child(0).filter(|_| is_hole(&child)) {
                Some(inside) => self.term(inside),
                None => self.word(child),
            };
            let pieces =
                named(node).into_iter().filter(|it| !matches!(it.kind(), "string_start" | "string_end"));
            return Some(self.make(node, Kind::Operator, "concat", pieces.map(piece).collect()));
        }
        let is_name =
            (kind.ends_with("identifier") && !kind.starts_with("scoped")) || matches!(kind, "self" | "this");
        let value =
            literal::read(kind, text).map(|value| self.make(node, Kind::Literal(value), "", Vec::new()));
        value.or_else(|| is_name.then(|| self.make(node, Kind::Name, text, Vec::new())))
    }

    /// The node's own text as a literal.
    fn word(self, node: Node<'_>) -> Term {
        self.make(node, Kind::Literal(Value::Text(self.code.text_of(node).into())), "", Vec::new())
    }

    fn expression(self, node: Node<'_>) -> Option<Term> {
        let all = |kind, name| self.make(node, kind, name, self.children(node));
        Some(match node.kind() {
            "attribute" if self.code.language == Language::Rust => self.macro_call(node),
            "macro_invocation" => self.macro_call(node),
            "attribute"
            | "member_expression"
            | "field_expression"
            | "selector_expression"
            | "field_access"
            | "scoped_identifier" => {
                let object = self.field(node, &["object", "value", "operand", "path"]);
                self.make(
                    node,
                    Kind::Field,
                    self.text(node, &["attribute", "property", "field", "name"]),
                    vec![object],
                )
            }
            "call"
            | "call_expression"
            | "new_expression"
            | "method_invocation"
            | "object_creation_expression"
            | "annotation" => self.call(node),
            "subscript"
            | "subscript_expression"
            | "index_expression"
            | "array_access"
            | "slice_expression" => all(Kind::Index, ""),
            "slice" => all(Kind::Other, "slice"),
            "field_declaration_list" => {
                let names = named(node).into_iter().flat_map(|it| fields(it, "name")).filter(Node::is_named);
                self.make(node, Kind::Other, "fields", names.map(|it| self.term(it)).collect())
            }
            "import_declaration" | "import_statement" => all(Kind::Other, "import"),
            "except_clause" | "catch_clause" => all(Kind::Other, "catch"),
            "range_pattern" => all(Kind::Operator, "<="),
            "yield" | "yield_expression" => all(Kind::Other, "yield"),
            "concatenated_string" => all(Kind::Operator, "concat"),
            "instanceof_expression" => all(Kind::Operator, "instanceof"),
            "let_chain" => all(Kind::Operator, "and"),
            "let_condition" if let Some(test) = self.length_test(node) => test,
            "let_condition" => all(Kind::Operator, "=="),
            "or_pattern" | "union_pattern" => all(Kind::Operator, "|"),
            "binary_expression"
            | "binary_operator"
            | "boolean_operator"
            | "comparison_operator"
            | "not_operator"
            | "unary_expression"
            | "unary_operator" => self.operator(node),
            "pair" if self.code.language != Language::Python => {
                let key = field(node, &["key"])?;
                let key = if key.kind() == "property_identifier" { self.word(key) } else { self.term(key) };
                let value = named_if_function(self.field(node, &["value"]), self.text(node, &["key"]));
                self.make(node, Kind::Entry, "", vec![key, value])
            }
            "pair" | "keyed_element" => all(Kind::Entry, ""),
            "list"
            | "tuple"
            | "set"
            | "dictionary"
            | "array"
            | "object"
            | "array_expression"
            | "tuple_expression"
            | "literal_value"
            | "array_initializer"
            | "element_value_array_initializer"
            | "field_initializer_list"
            | "tuple_pattern"
            | "list_pattern"
            | "slice_pattern"
            | "array_pattern"
            | "pattern_list" => all(Kind::List, ""),
            "expression_list" if node.named_child_count() > 1 => all(Kind::List, ""),
            "composite_literal" | "struct_expression" => self.field(node, &["body"]),
            "keyword_argument"
            | "field_initializer"
            | "element_value_pair"
            | "array_creation_expression"
            | "cast_expression"
            | "type_cast_expression"
            | "reference_expression"
            | "type_conversion_expression"
            | "generic_function" => self.term(field(node, &["value", "operand", "function"])?),
            "as_expression" | "satisfies_expression" | "generic_type" => self.term(*named(node).first()?),
            "parenthesized_expression"
            | "expression_list"
            | "expression_statement"
            | "literal_element"
            | "else_clause"
            | "case_pattern"
            | "await"
            | "await_expression"
            | "try_expression"
            | "spread_element"
            | "non_null_expression"
            | "reference_pattern"
            | "tuple_struct_pattern"
            | "if_clause"
            | "dotted_name"
            | "yield_statement"
            | "unsafe_block"
            | "list_splat" => self.term(*named(node).last()?),
            _ => return None,
        })
    }

    /// A slice pattern that only names its items asks how many there are.
    fn length_test(self, condition: Node<'_>) -> Option<Term> {
        let pattern = field(condition, &["pattern"]).filter(|it| it.kind() == "slice_pattern")?;
        let items: Vec<&str> =
            self.code.text_of(pattern).trim_matches(['[', ']']).split(',').map(str::trim).collect();
        let count = Kind::Literal(Value::Number(items.len() as f64));
        let length = self.make(condition, Kind::Call, "len", vec![self.field(condition, &["value"])]);
        let sides = vec![length, self.make(condition, count, "", Vec::new())];
        let is_name = |item: &&str| item.chars().all(|it| it.is_lowercase() || it == '_');
        items.iter().all(is_name).then(|| self.make(condition, Kind::Operator, "==", sides))
    }

    fn call(self, node: Node<'_>) -> Term {
        let mut callee = self.field(node, &["function", "constructor", "name", "type"]);
        // `test.each(table)(title, body)` goes by the inner call's name.
        let name = callee.name.clone();
        let receiver = match callee.kind {
            Kind::Field => callee.parts.swap_remove(0),
            Kind::Name => self.field(node, &["object"]),
            _ => callee,
        };
        let mut parts = vec![receiver];
        match field(node, &["arguments"]) {
            Some(list) if name == "dict" && named(list).iter().any(|it| it.kind() == "keyword_argument") => {
                let entry = |it: Node<'_>| {
                    Some(self.make(
                        it,
                        Kind::Entry,
                        "",
                        vec![self.word(field(it, &["name"])?), self.term(it)],
                    ))
                };
                return self.make(node, Kind::List, "", named(list).into_iter().filter_map(entry).collect());
            }
            Some(list) if list.kind().contains("argument") => parts.extend(self.children(list)),
            only => parts.extend(only.map(|only| self.term(only))),
        }
        parts.extend(named(node).into_iter().filter(|it| it.kind() == "class_body").map(|it| self.term(it)));
        self.make(node, Kind::Call, &name, parts)
    }

    /// The grammar leaves a macro's arguments as tokens, so they are parsed again as the items of an array.
    fn macro_call(self, node: Node<'_>) -> Term {
        let children = named(node);
        let name =
            children.first().and_then(|it| self.code.text_of(*it).rsplit("::").next()).unwrap_or_default();
        let read = |tokens: &Node<'_>| {
            let text = self.code.text_of(*tokens);
            let inside = text.get(1..text.len().checked_sub(1)?)?;
            let text = match name {
                "matches" => {
                    let comma = tokens.children(&mut tokens.walk()).find(|it| it.kind() == ",")?;
                    let (subject, pattern) =
                        inside.split_at_checked(comma.start_byte().checked_sub(tokens.start_byte() + 1)?)?;
                    format!("const _: _ = match {subject} {{ {} => true }};", pattern.get(1..)?)
                }
                _ => format!("const _: _ = [{}];", inside.replace("=>", ",")),
            };
            let code = Code::parse("macro.rs", &text)?;
            let start = Place { row: self.start.row + tokens.start_position().row, ..self.start };
            let reader = Reader { code: &code, start, depth: self.depth + MACRO_DEPTH };
            let item = code.root().named_child(0)?;
            Some(reader.term(field(item, &["value"]).unwrap_or(code.root())))
        };
        let inside = children.last().filter(|it| it.kind() == "token_tree").and_then(read);
        let inside = inside.unwrap_or_else(|| ABSENT.clone());
        match name {
            "vec" | "matches" => inside,
            "panic" | "todo" | "unimplemented" | "unreachable" | "bail" => {
                self.make(node, Kind::Throw, "", vec![inside])
            }
            _ => {
                self.make(node, Kind::Call, name, [ABSENT.clone()].into_iter().chain(inside.parts).collect())
            }
        }
    }

    fn operator(self, node: Node<'_>) -> Term {
        let signs: Vec<&str> =
            node.children(&mut node.walk()).filter(|it| !it.is_named()).map(|it| it.kind()).collect();
        let make = |sign: &str, parts: Vec<Term>| match (sign, parts.len()) {
            ("*" | "&", 1) => parts.into_iter().next().unwrap_or_else(|| ABSENT.clone()),
            ("&&", _) => self.make(node, Kind::Operator, "and", parts),
            ("||" | "??", _) => self.make(node, Kind::Operator, "or", parts),
            ("!", _) => self.make(node, Kind::Operator, "not", parts),
            ("===" | "is", _) => self.make(node, Kind::Operator, "==", parts),
            ("!==" | "is not", _) => self.make(node, Kind::Operator, "!=", parts),
            _ => self.make(node, Kind::Operator, sign, parts),
        };
        let parts = self.children(node);
        match (&signs[..], &parts[..]) {
            ([first, second], [low, middle, high]) if middle.all().nth(20).is_none() => {
                let halves = [(first, [low, middle]), (second, [middle, high])];
                make("and", halves.map(|(sign, pair)| make(sign, pair.map(Term::clone).into())).into())
            }
            _ => make(signs.first().unwrap_or(&""), parts),
        }
    }

    fn statement(self, node: Node<'_>) -> Option<Term> {
        let all = |kind| self.make(node, kind, "", self.children(node));
        Some(match node.kind() {
            "block" | "statement_block" | "statement_list" | "constructor_body" | "module" | "program"
            | "source_file" => all(Kind::Block),
            "if_statement" | "if_expression" | "elif_clause" | "ternary_expression" => {
                let mut parts = vec![self.field(node, &["condition"]), self.field(node, &["consequence"])];
                parts.extend(fields(node, "alternative").into_iter().map(|it| self.term(it)));
                let branch = self.make(node, Kind::If, "", parts);
                match field(node, &["initializer"]) {
                    Some(first) => self.make(node, Kind::Block, "", vec![self.term(first), branch]),
                    None => branch,
                }
            }
            "conditional_expression" if node.named_child_count() >= 3 => {
                let mut branch = all(Kind::If);
                branch.parts.get_mut(..2)?.reverse();
                branch
            }
            "match_statement"
            | "match_expression"
            | "switch_statement"
            | "switch_expression"
            | "expression_switch_statement" => self.switch(node),
            "assignment"
            | "assignment_expression"
            | "assignment_statement"
            | "variable_declarator"
            | "let_declaration"
            | "const_item"
            | "static_item"
            | "short_var_declaration"
            | "var_spec"
            | "const_spec"
            | "named_expression"
            | "field_definition"
            | "public_field_definition" => {
                let target = match &fields(node, "name")[..] {
                    names @ [_, _, ..] => {
                        let names = names.iter().filter(|it| it.is_named()).map(|it| self.term(*it));
                        self.make(node, Kind::List, "", names.collect())
                    }
                    _ => self.field(node, &["left", "name", "pattern", "property"]),
                };
                let value = named_if_function(self.field(node, &["right", "value"]), &target.name);
                match self.text(node, &["operator"]) {
                    "" | "=" => self.make(node, Kind::Bind, "", vec![target, value]),
                    sign => self.make(node, Kind::Update, sign, vec![target, value]),
                }
            }
            "augmented_assignment"
            | "augmented_assignment_expression"
            | "compound_assignment_expr"
            | "update_expression"
            | "inc_statement"
            | "dec_statement" => {
                self.make(node, Kind::Update, self.text(node, &["operator"]), self.children(node))
            }
            "return_statement" | "return_expression" => match named(node).first() {
                Some(result) => self.term(*result).returning(),
                None => all(Kind::Return),
            },
            "raise_statement" | "throw_statement" => all(Kind::Throw),
            "for_statement"
            | "for_in_statement"
            | "enhanced_for_statement"
            | "for_expression"
            | "while_statement"
            | "while_expression"
            | "loop_expression"
            | "do_statement" => all(Kind::Loop),
            "list_comprehension"
            | "generator_expression"
            | "set_comprehension"
            | "dictionary_comprehension" => {
                let mut comprehension = all(Kind::Loop);
                comprehension.name = "comprehension".into();
                comprehension
            }
            "class_definition" | "class_declaration" | "class" | "impl_item" | "record_declaration" => {
                let name = self.field(node, &["name", "type"]).name;
                self.make(node, Kind::Class, &name, vec![self.field(node, &["body"])])
            }
            "decorated_definition" => {
                let mut decorators = self.children(node);
                let mut definition = decorators.pop()?;
                definition.parts.extend(decorators);
                definition
            }
            "function_definition"
            | "function_declaration"
            | "function_expression"
            | "function_item"
            | "generator_function_declaration"
            | "arrow_function"
            | "method_definition"
            | "method_declaration"
            | "constructor_declaration"
            | "func_literal"
            | "lambda"
            | "lambda_expression"
            | "closure_expression" => self.function(node),
            _ => return None,
        })
    }

    fn function(self, node: Node<'_>) -> Term {
        let declared = field(node, &["parameters", "parameter"]);
        let declared = declared.map(|it| if it.kind() == "identifier" { vec![it] } else { named(it) });
        let (mut parameters, mut defaults) = (Vec::new(), Vec::new());
        for parameter in declared.unwrap_or_default() {
            defaults.extend(
                field(parameter, &["value", "right"])
                    .map(|it| self.term(it))
                    .filter(|it| it.kind == Kind::List),
            );
            let mut holders = [fields(parameter, "name"), fields(parameter, "pattern")].concat();
            if holders.is_empty() {
                holders.push(
                    parameter.named_child(0).filter(|it| it.kind() == "identifier").unwrap_or(parameter),
                );
            }
            let is_name =
                |it: &Node<'_>| matches!(it.kind(), "identifier" | "shorthand_property_identifier_pattern");
            let names =
                holders.into_iter().flat_map(descendants).filter(is_name).map(|it| self.code.text_of(it));
            let names = names.filter(|name| !matches!(*name, "self" | "cls"));
            parameters.extend(names.map(|name| self.make(parameter, Kind::Name, name, Vec::new())));
        }
        let mut body = self.field(node, &["body"]);
        let has_result = field(node, &["return_type"]).is_some() || node.kind() == "closure_expression";
        if body.kind != Kind::Block || (self.code.language == Language::Rust && has_result) {
            body = body.returning();
        }
        let mut parts = vec![self.make(node, Kind::List, "", parameters), body];
        parts.extend(named(node).into_iter().filter(|it| it.kind() == "modifiers").map(|it| self.term(it)));
        parts.append(&mut defaults);
        // A Java method begins with its annotations, which tell a reader nothing.
        self.make(field(node, &["name"]).unwrap_or(node), Kind::Function, self.text(node, &["name"]), parts)
    }

    fn switch(self, node: Node<'_>) -> Term {
        let mut parts = vec![self.field(node, &["subject", "value", "condition"])];
        let mut patterns = Vec::new();
        for case in named(field(node, &["body"]).unwrap_or(node)) {
            let (mut condition, mut body) = (ABSENT.clone(), Vec::new());
            let is_go = case.kind() == "expression_case";
            if self.code.language == Language::Go && !is_go && case.kind() != "default_case" {
                continue;
            }
            let value = field(case, &["value"]).filter(|_| case.kind() != "match_arm");
            for child in named(case) {
                match child.kind() {
                    "switch_label" => patterns.extend(self.children(child)),
                    "match_pattern" => {
                        patterns.extend(child.child(0).map(|pattern| self.term(pattern)));
                        condition = self.field(child, &["condition"]);
                    }
                    "case_pattern" => patterns.push(self.term(child)),
                    "if_clause" => condition = self.term(child),
                    _ if Some(child) == value && is_go => patterns.extend(self.children(child)),
                    _ if Some(child) == value => patterns.push(self.term(child)),
                    _ => body.push(self.term(child)),
                }
            }
            // A case with no body falls through to the next.
            if !body.is_empty() || is_go {
                let mut labels = self.make(case, Kind::List, "", std::mem::take(&mut patterns));
                if case.kind() == "case_clause" && labels.parts.len() > 1 {
                    labels = self.make(case, Kind::List, "", vec![labels]);
                }
                let body = self.make(case, Kind::Block, "", body);
                parts.push(self.make(case, Kind::Case, "", vec![labels, condition, body]));
            }
        }
        self.make(node, Kind::Switch, "", parts)
    }
}

fn named_if_function(mut value: Term, name: &str) -> Term {
    if value.kind == Kind::Function && !name.is_empty() {
        value.name = name.into();
    }
    value
}

fn named(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).filter(|child| !child.kind().ends_with("comment")).collect()
}

fn field<'t>(node: Node<'t>, names: &[&str]) -> Option<Node<'t>> {
    names.iter().find_map(|name| node.child_by_field_name(name))
}

fn fields<'t>(node: Node<'t>, name: &str) -> Vec<Node<'t>> {
    node.children_by_field_name(name, &mut node.walk()).collect()
}
