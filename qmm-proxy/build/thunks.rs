//! Writes the C functions that stand between a struct of `GetGameAPI` and the hooks.
//!
//! A *thunk* has a member's type, and turns its arguments into the words that hooks see. A *caller*
//! does the reverse, for any function of one type. Since both have true prototypes, the C compiler
//! puts floats and structs wherever the platform wants them.

use std::collections::HashMap;

use crate::table::{Kind, Rest, Row, Shape, Table};

/// C for `shim.c` to include. It ends in `q3proxy_members`, which has for each table the members of
/// the engine's struct and of the game's.
pub fn source(tables: &[Table<'_>], pointer_size: usize) -> String {
    let mut source = Source { pointer_size, ..Source::default() };
    let mut list = String::new();
    for table in tables {
        list += &match table.api_version.filter(|_| table.suits(pointer_size)) {
            Some(_) => {
                let engine = source.members("to_engine", &table.engine);
                format!("    {{{engine}, {}}},\n", source.members("to_game", &table.game))
            }
            None => "    {NULL, NULL},\n".into(),
        };
    }
    format!("{}const member *const q3proxy_members[][2] = {{\n{list}}};\n", source.text)
}

#[derive(Default)]
struct Source {
    pointer_size: usize,
    text: String,
    /// The name of each definition, by its text with `NAME` in place of that.
    names: HashMap<String, String>,
}

impl Source {
    /// Adds a definition, unless the same is there already, and gives its name.
    fn define(&mut self, definition: String) -> String {
        let name = format!("generated_{}", self.names.len());
        let add = |definition: &String| {
            self.text += &(definition.replace("NAME", &name) + "\n");
            name
        };
        self.names.entry(definition).or_insert_with_key(add).clone()
    }

    fn members(&mut self, destination: &str, rows: &[Row<'_>]) -> String {
        let mut list = String::new();
        for row in rows.iter().filter(|row| row.number >= 0) {
            list += &match row.variable {
                Some(_) => "{NULL, NULL}, ".into(),
                None => {
                    let thunk = self.thunk(destination, row);
                    format!("{{(function){thunk}, {}}}, ", self.caller(&row.shape))
                }
            };
        }
        self.define(format!("static const member NAME[] = {{{list}}};"))
    }

    fn c_type(&mut self, kind: Option<Kind>) -> String {
        match kind {
            None => "void".into(),
            Some(Kind::Int) => "int".into(),
            Some(Kind::Float) => "float".into(),
            Some(Kind::Struct { size32, size64 }) => {
                let size = if self.pointer_size == 4 { size32 } else { size64 };
                let words = size.div_ceil(self.pointer_size);
                assert_eq!(words * self.pointer_size, size, "a struct must fill whole words");
                self.define(format!("typedef struct {{ word words[{words}]; }} NAME;"))
            }
            Some(_) => "word".into(),
        }
    }

    fn parameters(&mut self, shape: &Shape) -> String {
        let named = |(index, &kind)| format!("{} a{index}", self.c_type(Some(kind)));
        let list: Vec<_> = shape.arguments.iter().enumerate().map(named).collect();
        match shape.rest {
            Rest::Formatted => list.join(", ") + ", ...",
            _ if list.is_empty() => "void".into(),
            _ => list.join(", "),
        }
    }

    fn thunk(&mut self, destination: &str, Row { number, shape, .. }: &Row<'_>) -> String {
        let (result, parameters) = (self.c_type(shape.result), self.parameters(shape));
        let word = |(index, &kind)| match kind {
            Kind::Float => format!("from_float(a{index}), "),
            _ => format!("a{index}, "),
        };
        let words: String = shape.arguments.iter().enumerate().map(word).collect();
        let (call, count) = (format!("{destination}({number}, args)"), shape.arguments.len());
        let words = if count == 0 { "0".into() } else { words };
        let args = |first| format!("word args[ARGS] = {{{first}{words}}};");
        let body = match shape.result {
            _ if shape.rest == Rest::Formatted => {
                format!("{} WITH_THE_REST({count}, a{}, {call});", args(""), count - 1)
            }
            None => format!("{} {call};", args("")),
            Some(Kind::Float) => format!("{} return to_float({call});", args("")),
            Some(Kind::Struct { .. }) => {
                format!("{result} out = {{{{0}}}}; {} {call}; return out;", args("(word)&out, "))
            }
            Some(_) => format!("{} return ({result}){call};", args("")),
        };
        self.define(format!("FROM_OUTSIDE static {result} NAME({parameters}) {{ {body} }}"))
    }

    fn caller(&mut self, shape: &Shape) -> String {
        if shape.rest == Rest::Formatted {
            return "q3proxy_call_formatted".into();
        }
        let (result, parameters) = (self.c_type(shape.result), self.parameters(shape));
        let first = usize::from(matches!(shape.result, Some(Kind::Struct { .. })));
        let value = |(index, &kind)| match kind {
            Kind::Float => format!("to_float(args[{index}])"),
            Kind::Int => format!("(int)args[{index}]"),
            _ => format!("args[{index}]"),
        };
        let values: Vec<_> = (first..).zip(&shape.arguments).map(value).collect();
        let call = format!("(({result} (*)({parameters}))target)({})", values.join(", "));
        let body = match shape.result {
            None => format!("{call}; return 0;"),
            Some(Kind::Float) => format!("return from_float({call});"),
            Some(Kind::Struct { .. }) => {
                format!(
                    "{result} out = {call}; memcpy((void *)args[0], &out, sizeof out); return args[0];"
                )
            }
            Some(_) => format!("return {call};"),
        };
        self.define(format!(
            "static word NAME(function target, const word *args) {{ (void)args; {body} }}"
        ))
    }
}
