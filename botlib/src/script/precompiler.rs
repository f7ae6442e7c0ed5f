//! Follows includes, obeys directives and expands macros, leaving only the tokens that count.

use std::rc::Rc;

use q3_base::text::{Escaped, until_nul};
use q3_base::{BString, ByteSlice};
use rustc_hash::FxHashMap;

use super::expression::{self, Operand};
use super::lexer::Lexer;
use super::macros::Macro;
use super::token::{Gap, Kind, Notation, Number, Span, Token};
use super::{Loader, Problem, Script, ScriptError};

/// A bot's file includes a shared one, which may include a header. The rest is room to spare.
const MAX_INCLUDE_DEPTH: usize = 32;
/// OpenArena's scripts include two files at most. Each costs a search of the pk3s.
const MAX_INCLUDES: usize = 1024;
/// Macros that nest deeper than this are calling each other in a circle.
const MAX_MACRO_DEPTH: u8 = 64;
/// Tokens read or produced for one script. OpenArena's need up to 26,000.
const MAX_TOKENS: usize = 500_000;

type Result<T = ()> = std::result::Result<T, Problem>;

/// Precompiles `name`. It and its includes are looked for in `folder`.
pub fn run(loader: Loader<'_>, folder: &str, name: &[u8]) -> super::Result<Script> {
    let mut precompiler = Precompiler::default();
    for definition in &loader.defines.0 {
        precompiler.predefine(definition)?;
    }
    let path = join(folder, name);
    (loader.read(&path).and_then(|bytes| precompiler.enter(&path, &bytes)))
        .map_err(|problem| ScriptError::in_file(&path, problem))?;
    let outcome = precompiler.emit_all(loader, folder);
    precompiler.script.mistake = outcome.err().map(|problem| precompiler.locate(problem));
    precompiler.script.last_line = precompiler.place().1;
    Ok(precompiler.script)
}

/// Whether `definition` could follow `#define`.
pub fn check_definition(definition: &[u8]) -> super::Result {
    Precompiler::default().predefine(definition)
}

fn join(folder: &str, name: &[u8]) -> BString {
    let parts = name.split(|byte| b"/\\".contains(byte)).filter(|part| !part.is_empty());
    [folder.as_bytes(), &parts.collect::<Vec<_>>().join(&b'/')].concat().into()
}

#[derive(Default)]
struct Precompiler {
    script: Script,
    /// The file being read is last, after those that included it.
    open_files: Vec<OpenFile>,
    /// Tokens to be read before the file goes on, last first.
    pending: Vec<Token>,
    macros: FxHashMap<Box<[u8]>, Rc<Macro>>,
    branches: Vec<Branch>,
    tokens_spent: usize,
}

struct OpenFile {
    index: u16,
    lexer: Lexer,
    /// How many branches were open when it began. Those are not its own to close.
    outer_branches: usize,
}

/// One arm of an `#if`.
#[derive(Clone, Copy)]
struct Branch {
    /// Whether the text around the `#if` counts.
    reached: bool,
    taken: bool,
    is_else: bool,
}

/// Reading tokens as they are written.
impl Precompiler {
    fn enter(&mut self, path: &[u8], bytes: &[u8]) -> Result {
        let lexer = Lexer::new(self.script.text.add_file(until_nul(bytes))?);
        let index = self.script.paths.len() as u16;
        self.script.paths.push(path.into());
        self.open_files.push(OpenFile { index, lexer, outer_branches: self.branches.len() });
        Ok(())
    }

    fn place(&self) -> (u16, u32) {
        self.open_files.last().map_or((0, 0), |file| (file.index, file.lexer.line))
    }

    fn locate(&self, problem: Problem) -> ScriptError {
        let (file, line) = self.place();
        ScriptError::at(&self.script.paths[usize::from(file)], line, problem)
    }

    fn spend(&mut self, tokens: usize) -> Result {
        self.tokens_spent += tokens;
        if self.tokens_spent > MAX_TOKENS {
            return Err(format!("the script expands to more than {MAX_TOKENS} tokens"));
        }
        Ok(())
    }

    /// The next token, unless the current file has ended.
    fn next(&mut self) -> Result<Option<Token>> {
        if let Some(token) = self.pending.pop() {
            return Ok(Some(token));
        }
        self.spend(1)?;
        let Some(file) = self.open_files.last_mut() else { return Ok(None) };
        file.lexer.next(&mut self.script.text)
    }

    /// The next token of a directive's line, which a backslash continues.
    fn next_on_line(&mut self) -> Result<Option<Token>> {
        let mut widest = Gap::Blanks;
        loop {
            // Remember the lexer, to put it back if the next token is on another line. Errors must
            // still name the directive's line.
            let before = self.open_files.last().map(|file| file.lexer);
            let was_pending = !self.pending.is_empty();
            match self.next()? {
                Some(token) if token.gap <= widest && self.is(token, "\\") => {
                    widest = Gap::LineBreak
                }
                Some(token) if token.gap <= widest => return Ok(Some(token)),
                Some(token) if was_pending => break self.pending.push(token),
                _ => {
                    if let (Some(file), Some(before)) = (self.open_files.last_mut(), before) {
                        file.lexer = before;
                    }
                    break;
                }
            }
        }
        Ok(None)
    }

    fn rest_of_line(&mut self) -> Result<Vec<Token>> {
        std::iter::from_fn(|| self.next_on_line().transpose()).collect()
    }

    fn name_after(&mut self, what: &str) -> Result<Span> {
        let name = self.next_on_line()?.filter(|token| token.kind == Kind::Name);
        name.map(|token| token.text).ok_or_else(|| format!("expected a name after {what}"))
    }

    fn is(&self, token: Token, word: &str) -> bool {
        token.is(&self.script.text, word)
    }

    fn show(&self, text: Span) -> Escaped<'_> {
        Escaped(&self.script.text[text])
    }
}

/// Directives.
impl Precompiler {
    fn emit_all(&mut self, loader: Loader<'_>, folder: &str) -> Result {
        loop {
            match self.next()? {
                Some(token) if self.is(token, "#") => self.directive(loader, folder)?,
                Some(_) if !self.is_reached() => {}
                Some(token) if self.is(token, "$") => self.calculation()?,
                Some(token) if self.expand(token)? => {}
                Some(token) => self.emit(token)?,
                None if self.open_files.len() == 1 => return Ok(()),
                None => {
                    let outer = self.open_files.pop().map_or(0, |file| file.outer_branches);
                    self.branches.truncate(outer);
                }
            }
        }
    }

    /// Adds a token to the script. Strings that end up side by side become one.
    fn emit(&mut self, token: Token) -> Result {
        let (file, line) = self.place();
        match self.script.tokens.last_mut() {
            Some(last) if last.kind == Kind::String && token.kind == Kind::String => {
                last.text = self.script.text.join(last.text, token.text)?;
            }
            _ => self.script.tokens.push(Token { file, line, ..token }),
        }
        Ok(())
    }

    fn directive(&mut self, loader: Loader<'_>, folder: &str) -> Result {
        let name = self.name_after("#")?;
        match &self.script.text[name] {
            b"if" => self.open_branch(Self::condition),
            b"ifdef" => self.open_branch(|this| this.is_defined("#ifdef")),
            b"ifndef" => self.open_branch(|this| Ok(!this.is_defined("#ifndef")?)),
            // As in ioquake3, these two look only at the arm before them, not at all earlier ones.
            b"elif" => self.close_arm("#elif").and_then(|_| self.open_branch(Self::condition)),
            b"else" => self.close_arm("#else").map(|before| {
                self.branches.push(Branch { taken: !before.taken, is_else: true, ..before });
            }),
            b"endif" => self.close_branch("#endif").map(drop),
            _ if !self.is_reached() => Ok(()),
            b"include" => self.include(loader, folder),
            b"define" => self.define(),
            b"undef" => self.name_after("#undef").map(|name| {
                self.macros.remove(&self.script.text[name]);
            }),
            b"eval" => self.line_value::<i64>().and_then(|value| self.emit_value(value)),
            b"evalfloat" => self.line_value::<f32>().and_then(|value| self.emit_value(value)),
            b"pragma" => self.rest_of_line().map(drop),
            b"error" => {
                let reason = self.next_on_line()?.map_or(Span::default(), |token| token.text);
                Err(format!("#error {}", self.show(reason)))
            }
            _ => Err(format!("there is no directive #{}", self.show(name))),
        }
    }

    fn include(&mut self, loader: Loader<'_>, folder: &str) -> Result {
        let line = self.rest_of_line()?;
        let text = &self.script.text;
        let name = match &line[..] {
            [name, ..] if name.kind == Kind::String => text[name.text].to_vec(),
            [open, name @ .., close] if open.is(text, "<") && close.is(text, ">") => {
                name.iter().flat_map(|token| &text[token.text]).copied().collect()
            }
            _ => return Err("expected a file name after #include".into()),
        };
        let (path, paths) = (join(folder, &name), &self.script.paths);
        let is_this = |file: &OpenFile| paths[usize::from(file.index)].eq_ignore_ascii_case(&path);
        if self.open_files.iter().any(is_this) {
            tracing::warn!("{}", self.locate(format!("{} includes itself", Escaped(&path))));
            return Ok(());
        }
        if self.open_files.len() > MAX_INCLUDE_DEPTH {
            return Err(format!("includes nest more than {MAX_INCLUDE_DEPTH} deep"));
        }
        if paths.len() > MAX_INCLUDES {
            return Err(format!("the script includes more than {MAX_INCLUDES} files"));
        }
        match loader.read(&path) {
            Ok(bytes) => self.enter(path.as_bytes(), &bytes),
            Err(error) => Err(format!("cannot include {}: {error}", Escaped(&path))),
        }
    }

    fn is_reached(&self) -> bool {
        self.branches.last().is_none_or(|branch| branch.reached && branch.taken)
    }

    fn open_branch(&mut self, condition: impl FnOnce(&mut Self) -> Result<bool>) -> Result {
        let reached = self.is_reached();
        let taken = reached && condition(self)?;
        self.branches.push(Branch { reached, taken, is_else: false });
        Ok(())
    }

    fn close_branch(&mut self, directive: &str) -> Result<Branch> {
        let outer = self.open_files.last().map_or(0, |file| file.outer_branches);
        let own = if self.branches.len() > outer { self.branches.pop() } else { None };
        own.ok_or_else(|| format!("{directive} without #if"))
    }

    /// Closes a branch that another arm is to follow.
    fn close_arm(&mut self, directive: &str) -> Result<Branch> {
        let branch = self.close_branch(directive)?;
        if branch.is_else { Err(format!("{directive} after #else")) } else { Ok(branch) }
    }
}

/// Macros.
impl Precompiler {
    fn predefine(&mut self, definition: &[u8]) -> super::Result {
        let outcome = self.enter(b"", definition).and_then(|()| self.define());
        self.open_files.clear();
        self.script.paths.clear();
        outcome.map_err(|problem| ScriptError::in_file(definition, problem))
    }

    fn define(&mut self) -> Result {
        let name = self.name_after("#define")?;
        let line = self.rest_of_line()?;
        let text = &self.script.text;
        self.macros.insert(text[name].into(), Rc::new(Macro::parse(text, name, &line)?));
        Ok(())
    }

    fn is_defined(&mut self, after: &str) -> Result<bool> {
        let name = self.name_after(after)?;
        Ok(self.macros.contains_key(&self.script.text[name]))
    }

    /// If `token` names a macro, puts its expansion in front of the input.
    fn expand(&mut self, token: Token) -> Result<bool> {
        let found =
            (token.kind == Kind::Name).then(|| self.macros.get(&self.script.text[token.text]));
        let Some(called) = found.flatten().cloned() else { return Ok(false) };
        if token.depth == MAX_MACRO_DEPTH {
            let name = self.show(token.text);
            return Err(format!("macros nest more than {MAX_MACRO_DEPTH} deep at {name}"));
        }
        let arguments = if called.parameters == 0 { Vec::new() } else { self.arguments(token)? };
        if arguments.len() > called.parameters {
            return Err(format!("{} has too many arguments", self.show(token.text)));
        }
        self.spend(called.cost(&arguments))?;
        let start = self.pending.len();
        called.expand(&mut self.script.text, &arguments, &mut self.pending)?;
        self.pending[start..].reverse();
        self.pending[start..].iter_mut().for_each(|made| made.depth = token.depth + 1);
        Ok(true)
    }

    /// Reads the arguments after a macro's name. As in ioquake3, they cannot hold parentheses: an
    /// opening one is dropped, and its partner ends the list.
    fn arguments(&mut self, name: Token) -> Result<Vec<Vec<Token>>> {
        if !self.next()?.is_some_and(|token| self.is(token, "(")) {
            return Err(format!("{} needs arguments", self.show(name.text)));
        }
        let (mut arguments, mut argument, mut nesting) = (Vec::new(), Vec::new(), 0);
        while let Some(token) = self.next()? {
            if self.is(token, "(") {
                nesting += 1;
            } else if self.is(token, ")") && nesting <= 1 {
                arguments.push(argument);
                return Ok(arguments);
            } else if self.is(token, ",") && nesting == 0 {
                arguments.push(std::mem::take(&mut argument));
            } else {
                nesting -= usize::from(self.is(token, ")"));
                argument.push(token);
            }
        }
        Err(format!("the arguments of {} need a )", self.show(name.text)))
    }
}

/// Expressions.
impl Precompiler {
    fn condition(&mut self) -> Result<bool> {
        self.line_value::<i64>().map(Operand::is_true)
    }

    fn line_value<T: Operand>(&mut self) -> Result<T> {
        let mut tokens = Vec::new();
        while let Some(token) = self.next_on_line()? {
            tokens.extend(self.resolve(token)?);
        }
        expression::evaluate(&self.script.text, &tokens)
    }

    fn calculation(&mut self) -> Result {
        let name = self.name_after("$")?;
        match &self.script.text[name] {
            b"evalint" => self.enclosed_value::<i64>().and_then(|value| self.emit_value(value)),
            b"evalfloat" => self.enclosed_value::<f32>().and_then(|value| self.emit_value(value)),
            _ => Err(format!("there is no directive ${}", self.show(name))),
        }
    }

    fn enclosed_value<T: Operand>(&mut self) -> Result<T> {
        let (mut tokens, mut nesting) = (Vec::with_capacity(32), 0);
        while let Some(token) = self.next()? {
            nesting += i32::from(self.is(token, "(")) - i32::from(self.is(token, ")"));
            tokens.extend(self.resolve(token)?);
            if nesting <= 0 {
                break;
            }
        }
        expression::evaluate(&self.script.text, &tokens)
    }

    /// What `token` adds to an expression. A macro adds nothing until its expansion is read.
    fn resolve(&mut self, token: Token) -> Result<Option<Token>> {
        if token.kind != Kind::Name {
            Ok(Some(token))
        } else if self.is(token, "defined") {
            let truth = Number::from_int(self.operand_of_defined()?.into(), Notation::DECIMAL);
            Ok(Some(Token { kind: Kind::Number(truth), ..token }))
        } else if self.expand(token)? {
            Ok(None)
        } else {
            Err(format!("{} is not defined", self.show(token.text)))
        }
    }

    fn operand_of_defined(&mut self) -> Result<bool> {
        let first = self.next()?;
        if !first.is_some_and(|token| self.is(token, "(")) {
            self.pending.extend(first);
            return self.is_defined("defined");
        }
        let defined = self.is_defined("defined(")?;
        let closed = self.next()?.is_some_and(|token| self.is(token, ")"));
        if closed { Ok(defined) } else { Err("defined( needs a )".into()) }
    }

    fn emit_value(&mut self, value: impl Operand) -> Result {
        let (negative, magnitude) = value.split();
        if negative {
            let minus = self.script.text.add_token(b"-")?;
            self.emit(Token::new(Kind::Punctuation, minus))?;
        }
        self.emit(Token::new(Kind::Number(magnitude), Span::default()))
    }
}
