//! How each kind of immediate is written and read.

use std::fmt::{self, Write};

use super::labels::Labels;
use super::reader::{Parsed, Reader, integer, numbered};
use crate::ir::{
    Access, ClassId, Conduct, DataId, DeoptReason, ElemId, Field, Frame, FuncId, GlobalId, Heap, Holds,
    OperatorId, Selector, SigId, Site, TableId, TagId, Type,
};
use crate::word;

/// A part of an operation that is not an SSA value.
pub(super) trait Immediate: Sized {
    fn write(self, labels: &Labels, out: &mut dyn Write) -> fmt::Result;
    fn read(reader: &mut Reader) -> Parsed<Self>;
}

pub(super) fn name_of<T: PartialEq>(names: &[(&'static str, T)], item: T) -> Option<&'static str> {
    names.iter().find(|(_, named)| *named == item).map(|&(name, _)| name)
}

pub(super) fn named<T: Copy>(names: &[(&str, T)], text: &str) -> Option<T> {
    names.iter().find(|&&(name, _)| name == text).map(|&(_, item)| item)
}

macro_rules! keywords {
    ($table:ident: $ty:ident $what:literal { $($variant:ident $name:literal)* }) => {
        const $table: &[(&str, $ty)] = &[$(($name, $ty::$variant)),*];

        impl fmt::Display for $ty {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.write_str(match self { $($ty::$variant => $name,)* })
            }
        }

        impl Immediate for $ty {
            fn write(self, _: &Labels, out: &mut dyn Write) -> fmt::Result {
                write!(out, "{self}")
            }

            fn read(reader: &mut Reader) -> Parsed<Self> {
                reader.word_as(concat!($what, " (one of:", $(" ", $name,)* ")"), |text| named($table, text))
            }
        }
    };
}

keywords!(CONDUCTS: Conduct "what the operator does" {
    Pure "pure" Tested "tested" Traps "traps" Allocates "allocates" ReadsMemory "reads_memory"
    WritesMemory "writes_memory" ReadsObjects "reads_objects" WritesObjects "writes_objects"
});
keywords!(REASONS: DeoptReason "a reason" {
    Unreached "unreached" Class "class" Value "value" Hoisted "hoisted" Invalidated "invalidated"
    SiteHot "site_hot" Stress "stress" Overflow "overflow"
});

const TYPES: &[(&str, Type)] = &[
    ("i32", Type::I32),
    ("i64", Type::I64),
    ("f32", Type::F32),
    ("f64", Type::F64),
    ("v128", Type::V128),
    ("funcref", Type::FuncRef),
    ("externref", Type::EXTERNREF),
    ("exnref", Type::EXNREF),
    ("tagged", Type::Tagged),
    ("state", Type::State),
];

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let null = if self.is_defaultable() { "null." } else { "" };
        match (name_of(TYPES, *self), self.heap()) {
            (None, Some(Heap::Defined(id))) => write!(out, "ref.{null}{id}"),
            (None, Some(heap)) => {
                write!(out, "ref.{null}{}", name_of(&Heap::ABSTRACT, heap).unwrap_or_default())
            }
            (name, _) => out.write_str(name.unwrap_or_default()),
        }
    }
}

/// A type such as `ref.any` or `ref.null.sig3`.
fn reference(text: &str) -> Option<Type> {
    let rest = text.strip_prefix("ref.")?;
    let heap = rest.strip_prefix("null.").unwrap_or(rest);
    let defined = numbered(heap, "sig").filter(|&number| number < Heap::MOST_DEFINED);
    let defined = defined.map(|number| Heap::Defined(SigId::at(number)));
    Some(Type::reference(heap != rest, defined.or_else(|| named(&Heap::ABSTRACT, heap))?))
}

impl Immediate for Type {
    fn write(self, _: &Labels, out: &mut dyn Write) -> fmt::Result {
        write!(out, "{self}")
    }

    fn read(reader: &mut Reader) -> Parsed<Self> {
        let what = "a type (one of: i32 i64 f32 f64 v128 funcref externref exnref ref.HEAP ref.null.HEAP tagged state)";
        reader.word_as(what, |text| named(TYPES, text).or_else(|| reference(text)))
    }
}

macro_rules! numbers {
    ($($ty:ident $format:literal)*) => {$(
        impl Immediate for $ty {
            fn write(self, _: &Labels, out: &mut dyn Write) -> fmt::Result {
                write!(out, $format, self)
            }

            fn read(reader: &mut Reader) -> Parsed<Self> {
                reader.word_as(concat!("a number that fits ", stringify!($ty)), |text| integer(text)?.try_into().ok())
            }
        }
    )*};
}

numbers!(u8 "{}" u16 "{}" u32 "{}" u64 "{:#x}");

macro_rules! ids {
    ($($ty:ident $kind:literal $prefix:literal)*) => {$(
        impl Immediate for $ty {
            fn write(self, _: &Labels, out: &mut dyn Write) -> fmt::Result {
                write!(out, "{self}")
            }

            fn read(reader: &mut Reader) -> Parsed<Self> {
                reader.id($kind, $prefix).map($ty::at)
            }
        }
    )*};
}

ids! {
    SigId "type" "sig"
    GlobalId "global" "global"
    TableId "table" "table"
    DataId "data" "data"
    ElemId "elem" "elem"
    TagId "tag" "tag"
    Selector "selector" "sel"
    Frame "frame" "frame"
}

impl Immediate for FuncId {
    fn write(self, labels: &Labels, out: &mut dyn Write) -> fmt::Result {
        labels.write(self, out)
    }

    fn read(reader: &mut Reader) -> Parsed<Self> {
        reader.id("function", "@fn").map(FuncId::at)
    }
}

impl Immediate for OperatorId {
    fn write(self, labels: &Labels, out: &mut dyn Write) -> fmt::Result {
        write!(out, "{}", labels.operator(self))
    }

    fn read(reader: &mut Reader) -> Parsed<Self> {
        reader.id("operator", "op").map(OperatorId::at)
    }
}

impl Immediate for Site {
    fn write(self, _: &Labels, out: &mut dyn Write) -> fmt::Result {
        write!(out, "{self}")
    }

    /// A site that is left out gets the next number of its function.
    fn read(reader: &mut Reader) -> Parsed<Self> {
        let site = reader.try_word(|text| numbered(text, "site")).unwrap_or(reader.next_site);
        reader.next_site = reader.next_site.max(site.saturating_add(1)).min(u32::MAX - 1);
        Ok(Site::at(site))
    }
}

const CLASSES: &[(&str, ClassId)] = &[
    ("Integer", word::INTEGER),
    ("Float", word::FLOAT),
    ("Bytes", word::BYTES),
    ("Slots", word::SLOTS),
    ("False", word::FALSE_CLASS),
    ("Nil", word::NIL_CLASS),
    ("True", word::TRUE_CLASS),
    ("Undefined", word::UNDEFINED_CLASS),
];

fn class(text: &str) -> Option<ClassId> {
    named(CLASSES, text).or_else(|| numbered(text, "class").map(ClassId::at))
}

impl Immediate for ClassId {
    fn write(self, _: &Labels, out: &mut dyn Write) -> fmt::Result {
        match name_of(CLASSES, self) {
            Some(name) => out.write_str(name),
            None => write!(out, "{self}"),
        }
    }

    fn read(reader: &mut Reader) -> Parsed<Self> {
        reader.word_as("a class, such as Integer or class12", class)
    }
}

impl Immediate for Field {
    fn write(self, labels: &Labels, out: &mut dyn Write) -> fmt::Result {
        self.owner.write(labels, out)?;
        write!(out, ".{}", self.index)?;
        match self.holds {
            Holds::Any => {}
            Holds::Length => out.write_str(".length")?,
            Holds::Class(class) => out.write_char('.').and_then(|()| class.write(labels, out))?,
        }
        out.write_str(if self.constant { ".constant" } else { "" })
    }

    fn read(reader: &mut Reader) -> Parsed<Self> {
        reader.word_as("a field, such as class12.0, class12.0.length or class12.1.Slots.constant", |text| {
            let varying = text.strip_suffix(".constant");
            let mut parts = varying.unwrap_or(text).splitn(3, '.');
            let (owner, index) = (class(parts.next()?)?, parts.next()?.parse().ok()?);
            let holds = match parts.next() {
                None => Holds::Any,
                Some("length") => Holds::Length,
                Some(name) => Holds::Class(class(name)?),
            };
            Some(Field { owner, index, holds, constant: varying.is_some() })
        })
    }
}

impl Immediate for Access {
    fn write(self, _: &Labels, out: &mut dyn Write) -> fmt::Result {
        write!(out, "{}", self.ty)?;
        if self != Access::whole(self.ty, self.offset) {
            write!(out, ".{}{}", if self.signed { 's' } else { 'u' }, u32::from(self.bytes) * 8)?;
        }
        if self.offset == 0 { Ok(()) } else { write!(out, "+{}", self.offset) }
    }

    fn read(reader: &mut Reader) -> Parsed<Self> {
        reader.word_as("an access, such as i32, f64+8 or i64.u16+2", |text| {
            let (shape, offset) = text.split_once('+').unwrap_or((text, "0"));
            let (ty, narrow) = shape.split_once('.').map_or((shape, None), |(ty, narrow)| (ty, Some(narrow)));
            let whole = Access::whole(named(TYPES, ty)?, integer(offset)?.try_into().ok()?);
            let Some(narrow) = narrow else { return Some(whole) };
            let bytes =
                named(&[("8", 1), ("16", 2), ("32", 4), ("64", 8)], narrow.strip_prefix(['s', 'u'])?)?;
            Some(Access { bytes, signed: narrow.starts_with('s'), ..whole })
        })
    }
}

const SINGLETONS: &[(&str, u64)] =
    &[("nil", word::NIL), ("false", word::FALSE), ("true", word::TRUE), ("undefined", word::UNDEFINED)];

/// Writes a constant as a number where that reads back to the same bits, and otherwise as the bits.
pub(super) fn write_constant(ty: Type, bits: u64, out: &mut dyn Write) -> fmt::Result {
    let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
    match (ty, name_of(SINGLETONS, bits), word::to_float(bits)) {
        (Type::I32, ..) => write!(out, "{}", bits as i32),
        (Type::I64, ..) => write!(out, "{}", bits as i64),
        (Type::F32, ..) if !single.is_nan() => write!(out, "{single:?}"),
        (Type::F64, ..) if !double.is_nan() => write!(out, "{double:?}"),
        (Type::FuncRef | Type::Ref(_), ..) => out.write_str("null"),
        (Type::Tagged, Some(name), _) => out.write_str(name),
        (Type::Tagged, _, Some(float)) if !float.is_nan() => write!(out, "{float:?}"),
        (Type::Tagged, ..) if bits & 1 == 0 => write!(out, "{}", word::to_int(bits)),
        _ => write!(out, "{bits:#x}"),
    }
}

/// The type that a constant has unless it is given one, or `None` if `text` is a name.
pub(super) fn constant_type(text: &str) -> Option<Type> {
    let numeric = text.starts_with(|first: char| first.is_ascii_digit() || first == '-') || text == "inf";
    match text {
        "null" => Some(Type::FuncRef),
        _ if numeric => Some(if integer(text).is_some() { Type::I32 } else { Type::F64 }),
        _ => named(SINGLETONS, text).map(|_| Type::Tagged),
    }
}

/// The bits of a constant of type `ty`. Hexadecimal gives the bits themselves.
pub(super) fn constant(ty: Type, text: &str) -> Option<u64> {
    let width = ty.bits().min(64);
    let float = || text.parse::<f64>().ok().filter(|float| !float.is_nan());
    if matches!(ty, Type::I32 | Type::I64 | Type::V128) || text.starts_with("0x") {
        let value = integer(text).filter(|value| (-1 << (width - 1)..1 << width).contains(value))?;
        return Some(value as u64 & ty.mask());
    }
    match (ty, integer(text)) {
        (Type::F32, _) => float().and(text.parse::<f32>().ok()).map(|float| float.to_bits().into()),
        (Type::F64, _) => float().map(f64::to_bits),
        (Type::Tagged, Some(value)) => i64::try_from(value)
            .ok()
            .filter(|value| (word::INT_MIN..=word::INT_MAX).contains(value))
            .map(word::from_int),
        (Type::Tagged, None) => named(SINGLETONS, text).or_else(|| word::from_float(float()?)),
        _ => (ty.heap().is_some() && text == "null").then_some(0),
    }
}
