//! A named policy brings its own values for some parameters, which hold wherever the user has set none.

use super::BuiltIn;
use crate::params::{ParamValue, Params, SetError};

/// The defaults that differ for a Ruby program.
pub const FOR_RUBY: &[(&str, &str)] = &[("inline.partial", "false")];

/// The parameters for which Ruby or any policy has a value.
fn governed() -> impl Iterator<Item = &'static str> {
    BuiltIn::all().flat_map(BuiltIn::settings).chain(FOR_RUBY.iter().copied()).map(|(name, _)| name)
}

impl Params {
    /// The defaults for a Ruby program, or for any other.
    pub fn usual(are_for_ruby: bool) -> Self {
        let mut params = Params { are_for_ruby, ..Params::default() };
        params.follow_policy();
        params
    }

    /// Sets the parameter called `name`. The result is the same whether the policy is named before it or after.
    pub fn set(&mut self, name: &str, text: &str) -> Result<(), SetError> {
        self.assign(name, text)?;
        self.given.extend(governed().find(|&governed| governed == name));
        if name == "inline.policy" || name.starts_with("policy.") {
            self.follow_policy();
        }
        Ok(())
    }

    /// The parameter that `name` also sets, if it was a number of the chosen policy in release 0.2.0.
    pub fn successor_of(&self, name: &str) -> Option<&'static str> {
        match (BuiltIn::parse(&self.inline_policy)?, name) {
            (BuiltIn::Hotspot | BuiltIn::Truffle | BuiltIn::V8, "policy.max_depth") => {
                Some("inline.max_depth")
            }
            (BuiltIn::Hotspot | BuiltIn::Truffle, "policy.max_recursion") => Some("inline.max_recursion"),
            _ => None,
        }
    }

    fn follow_policy(&mut self) {
        let usual = Params::default();
        let general = governed().filter_map(|name| Some((name, usual.get(name)?)));
        let of_policy = BuiltIn::parse(&self.inline_policy).into_iter().flat_map(BuiltIn::settings);
        let own = FOR_RUBY.iter().copied().filter(|_| self.are_for_ruby).chain(of_policy);
        let renamed = self.policy_numbers.iter().filter_map(|(name, &value)| {
            self.successor_of(name).map(|successor| (successor, (value as u32).to_string()))
        });
        let values: Vec<_> =
            general.chain(own.map(|(name, value)| (name, value.into()))).chain(renamed).collect();
        // Of two values for one parameter, the later holds.
        for (name, value) in values {
            if !self.given.contains(name) {
                self.assign(name, &value).expect("a policy's settings are valid");
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limits(settings: &[(&str, &str)]) -> (u32, u32) {
        let mut params = Params::default();
        settings.iter().for_each(|(name, value)| params.set(name, value).unwrap());
        (params.inline_max_depth, params.inline_max_recursion)
    }

    #[test]
    fn the_user_outranks_the_policy_in_either_order() {
        let (truffle, usual) = (("inline.policy", "truffle"), limits(&[]));
        assert_eq!((limits(&[truffle]), usual.1), ((15, 2), 1));
        assert_eq!(limits(&[truffle, ("inline.max_recursion", "1")]), (15, 1));
        assert_eq!(limits(&[("inline.max_recursion", "1"), truffle]), (15, 1));
        assert_eq!(limits(&[("policy.max_depth", "3"), truffle]), (3, 2));
        for other in ["default", "mine.wat"] {
            assert_eq!(limits(&[truffle, ("policy.max_depth", "3"), ("inline.policy", other)]), usual);
        }
    }

    #[test]
    fn every_policy_has_valid_settings() {
        for name in BuiltIn::NAMES {
            let mut params = Params::default();
            params.set("inline.policy", name).unwrap();
            assert_eq!(params.check(), Ok(()));
        }
    }
}
