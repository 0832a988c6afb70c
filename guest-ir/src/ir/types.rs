//! The types of values.
//!
//! A value of a subtype may stand wherever its supertype is asked for. So a pass may put an equal value in the place
//! of a use, but may merge two definitions only if their types are the same.

use serde::{Deserialize, Serialize};

use super::SigId;

/// The type of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Type {
    /// A 32-bit integer; also a condition, true when not zero.
    I32,
    /// A 64-bit integer.
    I64,
    /// A single-precision float.
    F32,
    /// A double-precision float.
    F64,
    /// A reference to a function, or null.
    FuncRef,
    /// A Ruby value, which the collector must be able to find. Lowered to `I64`.
    Tagged,
    /// A description of frames or objects for deoptimisation. It takes no code until an exit uses it.
    State,
    /// A vector, which only carried operators look into.
    V128,
    /// Any reference but `FuncRef`. [`Type::reference`] makes it.
    Ref(Reference),
}

/// What a reference refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Heap {
    /// Any function.
    Func,
    /// No function, so only null.
    NoFunc,
    /// Anything of the host's.
    Extern,
    /// Nothing of the host's.
    NoExtern,
    /// An exception.
    Exn,
    /// No exception.
    NoExn,
    /// Any object.
    Any,
    /// Any object that can be compared.
    Eq,
    /// An integer of 31 bits.
    I31,
    /// Any struct.
    Struct,
    /// Any array.
    Array,
    /// No object.
    None,
    /// A type that the module defines.
    Defined(SigId),
}

impl Heap {
    /// All but the defined ones, with their names.
    pub const ABSTRACT: [(&str, Heap); 12] = [
        ("func", Heap::Func),
        ("nofunc", Heap::NoFunc),
        ("extern", Heap::Extern),
        ("noextern", Heap::NoExtern),
        ("exn", Heap::Exn),
        ("noexn", Heap::NoExn),
        ("any", Heap::Any),
        ("eq", Heap::Eq),
        ("i31", Heap::I31),
        ("struct", Heap::Struct),
        ("array", Heap::Array),
        ("none", Heap::None),
    ];

    /// The most types that a module may define.
    pub const MOST_DEFINED: u32 = 1_000_000;

    /// Its place in [`Heap::ABSTRACT`], which the defined ones follow.
    const fn number(self) -> u32 {
        match self {
            Heap::Func => 0,
            Heap::NoFunc => 1,
            Heap::Extern => 2,
            Heap::NoExtern => 3,
            Heap::Exn => 4,
            Heap::NoExn => 5,
            Heap::Any => 6,
            Heap::Eq => 7,
            Heap::I31 => 8,
            Heap::Struct => 9,
            Heap::Array => 10,
            Heap::None => 11,
            Heap::Defined(id) => Heap::ABSTRACT.len() as u32 + id.number(),
        }
    }
}

/// The number of a [`Heap`], and a bit that allows null. Every value has a type, so it is kept to three bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Reference([u8; 3]);

impl Type {
    /// A reference to an exception, or null.
    pub const EXNREF: Type = Type::reference(true, Heap::Exn);
    /// A reference to something of the host's, or null.
    pub const EXTERNREF: Type = Type::reference(true, Heap::Extern);

    /// Whether this is `F32` or `F64`.
    #[inline]
    pub fn is_float(self) -> bool {
        matches!(self, Type::F32 | Type::F64)
    }

    /// The width of a value in bits.
    #[inline]
    pub fn bits(self) -> u32 {
        match self {
            Type::I32 | Type::F32 => 32,
            Type::V128 => 128,
            _ => 64,
        }
    }

    /// The bits that a constant of this type has room for.
    #[inline]
    pub fn mask(self) -> u64 {
        if self.bits() == 32 { u32::MAX.into() } else { u64::MAX }
    }

    /// The type of references to `heap`.
    pub const fn reference(nullable: bool, heap: Heap) -> Type {
        let [low, middle, high, _] = (heap.number() << 1 | nullable as u32).to_le_bytes();
        match (nullable, heap) {
            (true, Heap::Func) => Type::FuncRef,
            _ => Type::Ref(Reference([low, middle, high])),
        }
    }

    /// What it refers to, if it is a reference.
    pub fn heap(self) -> Option<Heap> {
        let Type::Ref(Reference([low, middle, high])) = self else {
            return (self == Type::FuncRef).then_some(Heap::Func);
        };
        let number = u32::from_le_bytes([low, middle, high, 0]) >> 1;
        Some(match Heap::ABSTRACT.get(number as usize) {
            Some(&(_, heap)) => heap,
            None => Heap::Defined(SigId::at(number - Heap::ABSTRACT.len() as u32)),
        })
    }

    /// Whether it has a zero. A reference that is never null has none.
    pub fn is_defaultable(self) -> bool {
        !matches!(self, Type::Ref(Reference([low, ..])) if low & 1 == 0)
    }

    /// The same reference with or without null. Any other type stays as it is.
    pub fn with_null(self, nullable: bool) -> Type {
        self.heap().map_or(self, |heap| Type::reference(nullable, heap))
    }

    /// Whether the types are equal, or both are references. Which of those are subtypes is left to Wasm's validator.
    pub fn is_like(self, other: Type) -> bool {
        self == other || self.heap().is_some() && other.heap().is_some()
    }
}
