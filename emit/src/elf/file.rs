//! The ELF container. It has a `.text` section and symbols, for objdump, perf and debuggers.

use object::write::elf::{FileHeader, ProgramHeader, SectionHeader, Sym, Writer};
use object::{Endianness, elf};

use super::pages::{PAGE, Segment};
use crate::native::abi::CODE;
use crate::native::{Image, Isa};

/// The file that holds `segments` and starts at `entry`.
pub fn write(image: &Image, segments: &[Segment], entry: u64) -> Vec<u8> {
    let (endianness, machine) = match image.isa() {
        Isa::X64 { .. } => (Endianness::Little, elf::EM_X86_64),
        Isa::S390x(_) => (Endianness::Big, elf::EM_S390),
    };
    let functions = image.functions();
    let names: Vec<String> = functions.iter().map(|placed| image.name(placed.id).replace('\0', "")).collect();
    let mut bytes = Vec::new();
    let mut writer = Writer::new(endianness, true, &mut bytes);

    writer.reserve_file_header();
    writer.reserve_program_headers(segments.len() as u32 + 1);
    let offsets: Vec<usize> =
        segments.iter().map(|segment| writer.reserve(segment.bytes.len(), PAGE as usize)).collect();
    let (text_name, text) = (writer.add_section_name(b".text"), writer.reserve_section_index());
    let names: Vec<_> =
        names.iter().map(|name| (!name.is_empty()).then(|| writer.add_string(name.as_bytes()))).collect();
    for _ in functions {
        writer.reserve_symbol_index(Some(text));
    }
    writer.reserve_symtab_section_index();
    writer.reserve_strtab_section_index();
    writer.reserve_shstrtab_section_index();
    writer.reserve_symtab();
    writer.reserve_strtab();
    writer.reserve_shstrtab();
    writer.reserve_section_headers();

    let header = FileHeader {
        os_abi: 0,
        abi_version: 0,
        e_type: elf::ET_EXEC,
        e_machine: machine,
        e_entry: entry,
        e_flags: 0,
    };
    writer.write_file_header(&header).expect("a vector can take any size");
    writer.write_align_program_headers();
    let mut text_offset = 0;
    for (segment, &offset) in segments.iter().zip(&offsets) {
        let is_code = segment.address == CODE;
        text_offset = if is_code { offset } else { text_offset };
        let flags = elf::PF_R | if is_code { elf::PF_X } else { elf::PF_W };
        writer.write_program_header(&program_header(elf::PT_LOAD, flags, offset, segment));
    }
    // Without this, the kernel would make all data executable.
    let nothing = Segment { address: 0, bytes: Vec::new() };
    writer.write_program_header(&program_header(elf::PT_GNU_STACK, elf::PF_R | elf::PF_W, 0, &nothing));
    for (segment, &offset) in segments.iter().zip(&offsets) {
        writer.pad_until(offset);
        writer.write(&segment.bytes);
    }

    writer.write_null_symbol();
    for (placed, name) in functions.iter().zip(names) {
        writer.write_symbol(&Sym {
            name,
            section: Some(text),
            st_info: elf::STB_GLOBAL << 4 | elf::STT_FUNC,
            st_other: 0,
            st_shndx: 0,
            st_value: placed.address,
            st_size: placed.code.len() as u64,
        });
    }
    writer.write_strtab();
    writer.write_shstrtab();
    writer.write_null_section_header();
    writer.write_section_header(&SectionHeader {
        name: Some(text_name),
        sh_type: elf::SHT_PROGBITS,
        sh_flags: (elf::SHF_ALLOC | elf::SHF_EXECINSTR).into(),
        sh_addr: CODE,
        sh_offset: text_offset as u64,
        sh_size: functions.last().map_or(0, |last| last.addresses().end - CODE),
        sh_link: 0,
        sh_info: 0,
        sh_addralign: 16,
        sh_entsize: 0,
    });
    writer.write_symtab_section_header(1);
    writer.write_strtab_section_header();
    writer.write_shstrtab_section_header();
    bytes
}

fn program_header(p_type: u32, p_flags: u32, offset: usize, segment: &Segment) -> ProgramHeader {
    let (address, size) = (segment.address, segment.bytes.len() as u64);
    ProgramHeader {
        p_type,
        p_flags,
        p_offset: offset as u64,
        p_vaddr: address,
        p_paddr: address,
        p_filesz: size,
        p_memsz: size,
        p_align: PAGE,
    }
}
