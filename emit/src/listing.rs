//! Native code as text, with its source lines, its inlined frames and the cycles of each block.

use std::collections::BTreeMap;
use std::fmt::Write;

use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter, OpKind};
use inlab_guest_ir::ir::{Frame, FuncId, Origin, Position};

use crate::native::{Image, Isa, Placed};
use crate::s390x;

/// What a listing says besides the instructions.
pub trait Annotations {
    /// The name of a function of the program.
    fn name(&self, function: FuncId) -> String;
    /// The name of placed code, where its id is not that of a function of the program.
    fn code_name(&self, code: FuncId) -> String {
        self.name(code)
    }
    /// A place in a function's source, with its text if that is known.
    fn source(&self, function: FuncId, position: Position) -> Option<String>;
}

/// The block that starts at `offset`; the last, if empty ones start there too.
fn block_at(placed: &Placed, offset: u32) -> Option<usize> {
    let last = placed.blocks.partition_point(|&start| start <= offset).checked_sub(1);
    last.filter(|&block| placed.blocks[block] == offset)
}

/// Lists the functions of an image.
pub struct Listing<'a> {
    /// The code.
    pub image: &'a Image,
    /// Names and source lines.
    pub annotations: &'a dyn Annotations,
    /// The simulated cycles that a run spent at each address; empty if there was no run.
    pub cycles: &'a BTreeMap<u64, u64>,
}

impl Listing<'_> {
    /// The name under which `placed` is listed.
    pub fn name(&self, placed: &Placed) -> String {
        if placed.is_runtime() { self.image.name(placed.id) } else { self.annotations.code_name(placed.id) }
    }

    /// The text of the functions that `wanted` picks.
    pub fn text(&self, wanted: impl Fn(&Placed) -> bool) -> String {
        let total = self.cycles.values().sum();
        let functions = self.image.functions().iter().filter(|placed| wanted(placed));
        functions.map(|placed| self.function(placed, total)).collect::<Vec<_>>().join("\n")
    }

    /// The labels and the instructions of `placed`, the latter with their origins.
    pub fn instructions(&self, placed: &Placed) -> Vec<(String, Option<Origin>)> {
        let (mut lines, mut offset) = (Vec::new(), 0);
        while offset < placed.code.len() {
            let address = placed.address + offset as u64;
            lines.extend(block_at(placed, offset as u32).map(|block| (format!(".L{block}:"), None)));
            let (length, text) = self.instruction(&placed.code[offset..], address, placed);
            lines.push((format!("  {text}"), Some(placed.origin(address))));
            offset += length;
        }
        lines
    }

    fn share(&self, start: u64, end: u64, total: u64) -> String {
        let cycles: u64 = self.cycles.range(start..end).map(|(_, cycles)| cycles).sum();
        if cycles == 0 {
            return String::new();
        }
        format!("  ; {:.2}% of simulated cycles ({cycles})", 100.0 * cycles as f64 / total as f64)
    }

    fn function(&self, placed: &Placed, total: u64) -> String {
        let at = |offset: u32| placed.address + u64::from(offset);
        let end = at(placed.code.len() as u32);
        let mut text = format!("{}:{}\n", self.name(placed), self.share(placed.address, end, total));
        let (mut offset, mut shown) = (0, None);
        while (offset as usize) < placed.code.len() {
            if let Some(block) = block_at(placed, offset) {
                let block_end = placed.blocks.get(block + 1).map_or(end, |&next| at(next));
                let _ = writeln!(text, ".L{block}:{}", self.share(at(offset), block_end, total));
            }
            let origin = placed.origin(at(offset));
            if !placed.is_runtime()
                && let Some(comment) = self.comment(placed, origin).filter(|new| Some(new) != shown.as_ref())
            {
                let _ = writeln!(text, "    ; {comment}");
                shown = Some(comment);
            }
            let bytes = &placed.code[offset as usize..];
            let (length, instruction) = self.instruction(bytes, at(offset), placed);
            let hex: String = bytes[..length].iter().map(|byte| format!("{byte:02x}")).collect();
            let _ = writeln!(text, "    {:x}  {hex:24}  {instruction}", at(offset));
            offset += length as u32;
        }
        text
    }

    /// The source of `origin`, after the calls that were inlined to get there.
    fn comment(&self, placed: &Placed, origin: Origin) -> Option<String> {
        let source = self.annotations.source(placed.frames[origin.frame].function, origin.position);
        if origin.frame == Frame::ROOT {
            return source;
        }
        let caller = |&frame: &Frame| placed.frames[frame].call.map(|(call, _)| call.frame);
        let chain = std::iter::successors(Some(origin.frame), caller).filter(|&frame| frame != Frame::ROOT);
        let mut names: Vec<String> =
            chain.map(|frame| self.annotations.name(placed.frames[frame].function)).collect();
        names.reverse();
        Some(format!("[inlined {}] {}", names.join(" > "), source.unwrap_or_default()).trim_end().into())
    }

    /// What a jump from within `from` calls `address`.
    fn target(&self, address: u64, from: &Placed) -> String {
        match self.image.function_at(address) {
            Some(placed) if placed.address == address => self.name(placed),
            Some(placed)
                if placed.id == from.id
                    && let Some(block) = block_at(placed, (address - placed.address) as u32) =>
            {
                format!(".L{block}")
            }
            _ => format!("{address:#x}"),
        }
    }

    /// The length and the text of the instruction that `bytes` start with.
    fn instruction(&self, bytes: &[u8], address: u64, from: &Placed) -> (usize, String) {
        if let Isa::S390x(_) = self.image.isa() {
            let instruction = s390x::Instruction::decode(bytes).expect("the table has all that was encoded");
            let target = |distance| self.target(address.wrapping_add_signed(distance), from);
            return (instruction.opcode.length(), instruction.text(target));
        }
        let instruction = Decoder::with_ip(64, bytes, address, DecoderOptions::NONE).decode();
        let (mut formatter, mut text) = (IntelFormatter::new(), String::new());
        let options = formatter.options_mut();
        options.set_hex_prefix("0x");
        options.set_hex_suffix("");
        options.set_uppercase_hex(false);
        options.set_space_after_operand_separator(true);
        if instruction.op0_kind() == OpKind::NearBranch64 {
            formatter.format_mnemonic(&instruction, &mut text);
            text = format!("{text} {}", self.target(instruction.near_branch64(), from));
        } else {
            formatter.format(&instruction, &mut text);
        }
        (instruction.len(), text)
    }
}
