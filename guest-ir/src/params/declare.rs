//! The macro that turns one declaration of the parameters into a struct and its table.

/// A parameter as `inlab params` and the manual show it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Description {
    /// The name users write.
    pub name: &'static str,
    /// What may be written as its value.
    pub expected: String,
    /// Its value unless set.
    pub default: String,
    /// What it does.
    pub help: String,
}

/// Why a parameter could not be set.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SetError {
    /// No parameter has that name.
    Unknown,
    /// The value is not what is described here.
    Expected(String),
}

/// A declaration may end with `, in RANGE`, and that with `, or VALUE`. Any other number is then refused.
macro_rules! parameters {
    (@expected $ty:ty) => { <$ty>::expected() + <$ty>::WHOLE_RANGE };
    (@expected $ty:ty, $range:expr $(, $other:literal)?) => {
        format!("{} from {} to {}", <$ty>::expected(), $range.start(), $range.end()) $(+ concat!(", or ", $other))?
    };
    (@holds $value:expr) => { true };
    (@holds $value:expr, $range:expr $(, $other:literal)?) => { ($range).contains($value) $(|| *$value == $other)? };
    ($(
        $(#[doc = $help:literal])+
        $name:literal $field:ident: $ty:ty = $default:expr $(, in $range:expr $(, or $other:literal)?)?;
    )*) => {
        /// The value of every parameter.
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        pub struct Params {
            $($(#[doc = $help])+ pub $field: $ty,)*
            /// The `policy.*` numbers that have been set, by their full names.
            pub policy_numbers: std::collections::BTreeMap<String, f64>,
            /// The parameters that the user has set, of those that a policy otherwise would.
            #[serde(skip)]
            pub given: std::collections::BTreeSet<&'static str>,
            /// Whether the defaults are those for a Ruby program.
            #[serde(skip)]
            pub are_for_ruby: bool,
        }

        impl Default for Params {
            fn default() -> Self {
                Params { $($field: $default,)* policy_numbers: Default::default(), given: Default::default(), are_for_ruby: false }
            }
        }

        impl Params {
            /// Every parameter, in the order of declaration.
            pub fn describe() -> Vec<Description> {
                let defaults = Params::default();
                vec![$(Description {
                    name: $name,
                    expected: parameters!(@expected $ty $(, $range $(, $other)?)?),
                    default: defaults.$field.show(),
                    help: concat!($($help),+).trim().into(),
                },)*]
            }

            /// Sets the parameter called `name`, and no other. [`Params::set`] also follows the policy.
            pub(crate) fn assign(&mut self, name: &str, text: &str) -> Result<(), SetError> {
                match name {
                    $($name => {
                        self.$field = <$ty>::parse(text)
                            .filter(|_value| parameters!(@holds _value $(, $range $(, $other)?)?))
                            .ok_or_else(|| SetError::Expected(parameters!(@expected $ty $(, $range $(, $other)?)?)))?;
                    })*
                    _ if name.strip_prefix("policy.").is_some_and(|own| !own.is_empty()) => {
                        let number = text.parse().ok().filter(|number: &f64| number.is_finite());
                        self.policy_numbers.insert(name.into(), number.ok_or(SetError::Expected("a number".into()))?);
                    }
                    _ => return Err(SetError::Unknown),
                }
                Ok(())
            }

            fn check_ranges(&self) -> Result<(), String> {
                $($(if !parameters!(@holds &self.$field, $range $(, $other)?) {
                    let expected = parameters!(@expected $ty, $range $(, $other)?);
                    return Err(format!("`{}` must be {expected}, not `{}`", $name, self.$field));
                })?)*
                Ok(())
            }

            /// The value of each declared parameter whose name is not left out.
            pub fn values_but(&self, is_left_out: impl Fn(&str) -> bool) -> Vec<String> {
                [$($name),*].into_iter().filter(|name| !is_left_out(name)).filter_map(|name| self.get(name)).collect()
            }

            /// The value of the parameter called `name`, as `set` reads it.
            pub fn get(&self, name: &str) -> Option<String> {
                match name {
                    $($name => Some(self.$field.show()),)*
                    _ => self.policy_numbers.get(name).map(f64::to_string),
                }
            }
        }
    };
}
pub(super) use parameters;
