//! Objects and variables at fixed addresses. They are made here and copied to the program's memory later.

use std::ops::Range;
use std::sync::Arc;

use inlab_guest_ir::ir::ClassId;
use inlab_guest_ir::ruby::layout::{STATIC_BYTES, STATICS};
use inlab_guest_ir::word;
use rustc_hash::FxHashMap;

use super::{Constant, Model, known};
use crate::ruby::ast::Name;

/// A range of addresses that is filled from its start.
struct Area {
    range: Range<u32>,
    /// The end of what has been copied to memory.
    flushed: u32,
    pending: Vec<u8>,
}

impl Area {
    fn new(range: Range<u32>) -> Self {
        Area { flushed: range.start, range, pending: Vec::new() }
    }

    fn end(&self) -> u32 {
        self.flushed + self.pending.len() as u32
    }

    /// Adds an object of these bytes, padded to whole words, and gives the reference to it.
    fn object(&mut self, class: ClassId, contents: &[u8]) -> u64 {
        let address = self.end();
        self.pending.extend(word::header(class, contents.len().div_ceil(8) as u32).to_le_bytes());
        self.pending.extend(contents);
        self.pending.resize(self.pending.len().next_multiple_of(8), 0);
        word::from_address(address)
    }

    fn flush(&mut self, memory: &mut [u8]) {
        assert!(
            self.end() <= self.range.end,
            "the limits on literals and symbols keep statics in their area"
        );
        memory[self.flushed as usize..self.end() as usize].copy_from_slice(&self.pending);
        self.flushed = self.end();
        self.pending.clear();
    }

    fn is_half_full(&self) -> bool {
        self.end() > self.range.start.midpoint(self.range.end)
    }
}

pub struct Statics {
    words: Area,
    bytes: Area,
    pub empty_slots: u64,
    pub empty_bytes: u64,
    texts: FxHashMap<Arc<[u8]>, u64>,
    symbols: FxHashMap<Name, u64>,
    symbol_names: FxHashMap<u64, Name>,
    arrays: FxHashMap<Vec<u64>, u64>,
}

impl Default for Statics {
    fn default() -> Self {
        let (mut words, mut bytes) = (Area::new(STATICS), Area::new(STATIC_BYTES));
        Statics {
            empty_slots: words.object(word::SLOTS, &[]),
            empty_bytes: bytes.object(word::BYTES, &[]),
            words,
            bytes,
            texts: FxHashMap::default(),
            symbols: FxHashMap::default(),
            symbol_names: FxHashMap::default(),
            arrays: FxHashMap::default(),
        }
    }
}

impl Statics {
    /// Adds a variable and gives its address.
    pub fn variable(&mut self, initial: u64) -> u32 {
        self.words.pending.extend(initial.to_le_bytes());
        self.words.end() - 8
    }

    /// Adds an object and gives the reference to it.
    pub fn object(&mut self, class: ClassId, fields: &[u64]) -> u64 {
        self.words.object(class, &fields.iter().flat_map(|field| field.to_le_bytes()).collect::<Vec<u8>>())
    }

    pub fn flush(&mut self, memory: &mut [u8]) {
        self.words.flush(memory);
        self.bytes.flush(memory);
    }

    pub fn in_use(&self) -> Range<u32> {
        STATICS.start..self.words.flushed
    }

    /// Whether a running program must stop making symbols and classes, to leave room for its literals.
    pub fn is_half_full(&self) -> bool {
        self.words.is_half_full() || self.bytes.is_half_full()
    }

    pub fn symbol_name(&self, symbol: u64) -> Option<&Name> {
        self.symbol_names.get(&symbol)
    }
}

impl Model {
    /// A static object whose first fields are given.
    pub fn static_object(&mut self, class: ClassId, given: &[u64]) -> u64 {
        let layout = self.layout(class);
        let rest = layout.iter().skip(given.len()).map(|member| member.initial);
        self.statics.object(class, &given.iter().copied().chain(rest).collect::<Vec<_>>())
    }

    /// The frozen String with these bytes.
    pub fn text(&mut self, bytes: &[u8]) -> u64 {
        if let Some(&text) = self.statics.texts.get(bytes) {
            return text;
        }
        let text = self.static_string(bytes, word::TRUE);
        self.statics.texts.insert(bytes.into(), text);
        text
    }

    pub fn static_string(&mut self, bytes: &[u8], frozen: u64) -> u64 {
        let row = self.statics.bytes.object(word::BYTES, bytes);
        let fields = [word::from_int(bytes.len() as i64), row, frozen, word::from_bool(bytes.is_ascii())];
        self.static_object(known::STRING, &fields)
    }

    pub fn static_large_integer(&mut self, is_negative: bool, digits: &[u8]) -> Constant {
        let (class, size) = (self.large_integer(), digits.len().div_ceil(8) as i64);
        let row = self.statics.bytes.object(word::BYTES, digits);
        let size = word::from_int(if is_negative { -size } else { size });
        Constant::Object(class, self.static_object(class, &[size, row]))
    }

    pub fn symbol(&mut self, name: &Name) -> u64 {
        if let Some(&symbol) = self.statics.symbols.get(name) {
            return symbol;
        }
        let fields = [vec![self.text(name.as_bytes())], self.early_dispatchers(name)].concat();
        let symbol = self.static_object(known::SYMBOL, &fields);
        self.statics.symbols.insert(name.clone(), symbol);
        self.statics.symbol_names.insert(symbol, name.clone());
        symbol
    }

    pub fn static_array(&mut self, elements: &[u64], frozen: u64) -> u64 {
        let slots = self.statics.object(word::SLOTS, elements);
        self.static_object(known::ARRAY, &[word::from_int(elements.len() as i64), slots, frozen])
    }

    /// The frozen Array with these elements.
    pub fn list(&mut self, elements: Vec<u64>) -> u64 {
        if let Some(&list) = self.statics.arrays.get(&elements) {
            return list;
        }
        let list = self.static_array(&elements, word::TRUE);
        self.statics.arrays.insert(elements, list);
        list
    }

    /// The address of a global variable.
    pub fn global(&mut self, name: &Name) -> u32 {
        self.static_variable(known::LIBRARY, name, word::NIL)
    }
}
