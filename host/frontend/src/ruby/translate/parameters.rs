//! Binds arguments to parameters. For most shapes of call that is settled here and costs nothing at run time.

use inlab_guest_ir::ir::{Position, Value};
use inlab_guest_ir::word;

use super::Translator;
use super::calls::{Actuals, Keywords, Positional};
use crate::ruby::ast::{Expr, Name, Var};
use crate::ruby::model::Shape;

/// What a call gives for a parameter that has a default.
enum Given {
    Yes(Value),
    No,
    /// It is missing if this value is `UNDEFINED`.
    Maybe(Value),
}

/// Keywords as an error lists them, if there are any.
fn keyword_list<'n>(names: impl Iterator<Item = &'n Name>, prefix: &str) -> Option<String> {
    let names: Vec<String> = names.map(|name| format!("{prefix}{name}")).collect();
    let plural = if names.len() > 1 { "s" } else { "" };
    (!names.is_empty()).then(|| format!("keyword{plural}: {}", names.join(", ")))
}

impl<'a> Translator<'a> {
    pub(super) fn bind(&mut self, shape: &Shape, arguments: &[Value]) -> Option<()> {
        let params = &self.code.params;
        if let Some(&block) = arguments.last().filter(|_| shape.block) {
            params.block.iter().for_each(|&var| self.write(var, block));
        }
        let (mut positional, keywords) = match shape.positional {
            Some(count) => {
                let named = shape.keywords.iter().cloned().zip(arguments[count..].iter().copied());
                (Positional::Known(arguments[..count].to_vec()), Keywords::Known(named.collect()))
            }
            None => (Positional::Array(arguments[0]), Keywords::Hash(arguments[1])),
        };
        if !params.takes_keywords() && !params.forwards {
            positional = self.append_keywords(positional, keywords.clone())?;
        }
        if self.is_lenient && params.spreads() {
            positional = self.spread(positional, &keywords)?;
        }
        let (optional, rest) = match positional {
            Positional::Known(values) => self.bind_values(values)?,
            Positional::Array(array) => self.bind_array(array)?,
        };
        if let Some((var, rest)) = params.rest.zip(rest.clone()) {
            let array = self.array_of(rest);
            self.write(var, array);
        }
        let named = match &keywords {
            _ if !params.takes_keywords() => Vec::new(),
            Keywords::Known(keywords) => self.bind_keywords(keywords.clone())?,
            Keywords::Hash(hash) => self.bind_hash(*hash)?,
        };
        self.forwarded = rest.filter(|_| params.forwards).map(|positional| Actuals { positional, keywords });

        let defaults = params.optional.iter().map(|(var, default)| (*var, Some(default)));
        let defaults =
            defaults.chain(params.keywords.iter().map(|(_, var, default)| (*var, default.as_ref())));
        let mut missing = Vec::new();
        for ((var, default), given) in defaults.zip(optional.into_iter().chain(named)) {
            match (given, default) {
                (Given::Yes(value), _) | (Given::Maybe(value), None) => self.write(var, value),
                (given, default) => missing.extend(default.map(|default| (var, default, given))),
            }
        }
        missing.into_iter().try_for_each(|(var, default, given)| self.bind_default(var, default, given))
    }

    fn bind_default(&mut self, var: Var, default: &'a Expr, given: Given) -> Option<()> {
        let value = match given {
            Given::Maybe(value) => {
                let missing = self.is_word(value, word::UNDEFINED);
                self.either(missing, |this| this.expr(default), |_| Some(value))?
            }
            _ => self.expr(default)?,
        };
        self.write(var, value);
        Some(())
    }

    /// Code that takes no keywords gets them as a last argument, a Hash.
    fn append_keywords(&mut self, positional: Positional, keywords: Keywords) -> Option<Positional> {
        Some(match (positional, keywords) {
            (positional, Keywords::Known(keywords)) if keywords.is_empty() => positional,
            (Positional::Known(mut values), keywords) => {
                values.push(self.hash_of(keywords)?);
                Positional::Known(values)
            }
            (Positional::Array(array), keywords) => {
                let hash = self.hash_of(keywords)?;
                Positional::Array(self.helper(array, "__with_keywords", &[hash])?)
            }
        })
    }

    /// A block with several parameters takes a lone argument apart, unless keywords come with it.
    fn spread(&mut self, positional: Positional, keywords: &Keywords) -> Option<Positional> {
        Some(match (positional, keywords) {
            (Positional::Known(only), Keywords::Known(named)) if only.len() == 1 && named.is_empty() => {
                Positional::Array(self.helper(only[0], "__to_ary", &[])?)
            }
            (Positional::Array(array), &Keywords::Hash(hash)) => {
                let spreads_anyway = self.word(word::from_bool(self.code.params.are_all_required()));
                Positional::Array(self.helper(array, "__for_block", &[hash, spreads_anyway])?)
            }
            (several, _) => several,
        })
    }

    /// The fault is the caller's. Code with no position of its own leaves that of the call standing.
    fn reject_arguments<T>(&mut self, message: &str) -> Option<T> {
        self.b.origin.position = Position::NONE;
        self.fail("ArgumentError", message)
    }

    /// How many arguments the code expects, as CRuby words it.
    fn expected(&self) -> String {
        let count = match self.code.params.bounds() {
            (least, None) => format!("{least}+"),
            (least, Some(most)) if most > least => format!("{least}..{most}"),
            (least, Some(_)) => least.to_string(),
        };
        match keyword_list(self.required_keywords(), "") {
            Some(required) => format!("{count}; required {required}"),
            None => count,
        }
    }

    fn required_keywords(&self) -> impl Iterator<Item = &'a Name> + use<'a> {
        self.code.params.keywords.iter().filter(|(.., default)| default.is_none()).map(|(name, ..)| name)
    }

    /// Binds the required parameters, and gives what is left for the optional ones and for the rest.
    fn bind_values(&mut self, mut values: Vec<Value>) -> Option<(Vec<Given>, Option<Positional>)> {
        let params = &self.code.params;
        let (least, most) = params.bounds();
        let count = values.len().clamp(least, most.unwrap_or(usize::MAX));
        if count != values.len() && !self.is_lenient {
            let message =
                format!("wrong number of arguments (given {}, expected {})", values.len(), self.expected());
            return self.reject_arguments(&message);
        }
        values.resize(count, self.word(word::NIL));
        let post = values.split_off(count - params.post.len());
        let mut values = values.into_iter();
        for (&var, value) in params.required.iter().zip(&mut values).chain(params.post.iter().zip(post)) {
            self.write(var, value);
        }
        let optional = params.optional.iter().map(|_| values.next().map_or(Given::No, Given::Yes)).collect();
        Some((optional, Some(Positional::Known(values.collect()))))
    }

    /// As `bind_values`, when the number of arguments is not known.
    fn bind_array(&mut self, mut array: Value) -> Option<(Vec<Given>, Option<Positional>)> {
        let params = &self.code.params;
        let (least, most) = params.bounds();
        let limit = self.word(most.map_or(word::NIL, |most| word::from_int(most as i64)));
        if !self.is_lenient && (least, most) != (0, None) {
            let (least, expected) = (self.count(least), self.text(&self.expected()));
            self.helper(array, "__check_count", &[least, limit, expected])?;
        } else if most.is_some() && !params.post.is_empty() {
            array = self.helper(array, "first", &[limit])?;
        }
        let (before, after) = (params.required.len(), params.post.len());
        let element = |this: &mut Self, name, numbers: &[usize]| {
            let numbers: Vec<Value> = numbers.iter().map(|&number| this.count(number)).collect();
            this.helper(array, name, &numbers)
        };
        for (index, &var) in params.required.iter().enumerate() {
            let value = element(self, "__at", &[index])?;
            self.write(var, value);
        }
        for (index, &var) in params.post.iter().enumerate() {
            let value = element(self, "__post", &[before, after, index])?;
            self.write(var, value);
        }
        let optional = (before..before + params.optional.len())
            .map(|index| element(self, "__optional", &[index, after]));
        let optional: Vec<Given> = optional.map(|value| value.map(Given::Maybe)).collect::<Option<_>>()?;
        let rest = match most {
            Some(_) => None,
            None => Some(Positional::Array(element(self, "__rest", &[before + optional.len(), after])?)),
        };
        Some((optional, rest))
    }

    fn bind_keywords(&mut self, mut given: Vec<(Name, Value)>) -> Option<Vec<Given>> {
        let params = &self.code.params;
        let missing = self.required_keywords().filter(|&name| given.iter().all(|(other, _)| other != name));
        if let Some(missing) = keyword_list(missing, ":") {
            return self.reject_arguments(&format!("missing {missing}"));
        }
        let take =
            |name| given.iter().position(|(other, _)| other == name).map(|index| given.remove(index).1);
        let values = params.keywords.iter().map(|(name, ..)| name).map(take);
        let bound = values.map(|value| value.map_or(Given::No, Given::Yes)).collect();
        if let Some(var) = params.keyword_rest {
            let others = self.keyword_hash(&given)?;
            self.write(var, others);
        } else if let Some(unknown) = keyword_list(given.iter().map(|(name, _)| name), ":") {
            return self.reject_arguments(&format!("unknown {unknown}"));
        }
        Some(bound)
    }

    /// As `bind_keywords`, when the names are not known.
    fn bind_hash(&mut self, hash: Value) -> Option<Vec<Given>> {
        let params = &self.code.params;
        let mut bound = Vec::new();
        for (name, _, default) in &params.keywords {
            let name = self.symbol(name);
            bound.push(Given::Maybe(if default.is_some() {
                self.library("keyword", &[hash, name])?
            } else {
                let required = self.symbol_list(self.required_keywords());
                self.library("required_keyword", &[hash, name, required])?
            }));
        }
        let names = self.symbol_list(params.keywords.iter().map(|(name, ..)| name));
        match params.keyword_rest {
            Some(var) => {
                let others = self.library("other_keywords", &[hash, names])?;
                self.write(var, others);
            }
            None => _ = self.library("refuse_other_keywords", &[hash, names])?,
        }
        Some(bound)
    }
}
