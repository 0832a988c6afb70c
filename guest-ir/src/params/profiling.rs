//! The choices that the `profile.*` and `stress.*` parameters offer.

use super::choice;
use crate::profile::Kind;

/// Declares a choice between kinds of profile and none.
macro_rules! profile_choice {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $text:literal => $kind:ident,)* }) => {
        choice! {
            $(#[$doc])*
            $name {
                /// No profile.
                Off = "off",
                $(#[doc = concat!("[`Kind::", stringify!($kind), "`].")] $variant = $text,)*
            }
        }

        impl $name {
            /// The kind of profile that was chosen.
            pub fn kind(self) -> Option<Kind> {
                match self {
                    $name::Off => None,
                    $($name::$variant => Some(Kind::$kind),)*
                }
            }
        }
    };
}

profile_choice! {
    /// How conditions are profiled.
    ConditionProfile { Plain = "plain" => Condition, Counting = "counting" => CountingCondition, }
}

profile_choice! {
    /// How the values of Integers are profiled.
    IntegerProfile { Byte = "byte" => Byte, Int = "int" => Int, Long = "long" => Long, }
}

profile_choice! {
    /// How the values of Floats are profiled.
    FloatProfile { Float = "float" => Float, Double = "double" => Double, }
}

choice! {
    /// When guards deoptimise although they hold.
    StressDeopt {
        /// Never.
        Off = "off",
        /// Each guard does the first time that it is reached.
        Every = "every",
        /// Now and then, by a seeded generator.
        Random = "random",
    }
}

choice! {
    /// How a profile node chooses when to fire.
    Sampler {
        /// As Graal does.
        Graal = "graal",
        /// Without Graal's aliasing.
        Sound = "sound",
    }
}
