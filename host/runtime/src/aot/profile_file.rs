//! Profiles as JSON files.

use anyhow::{Context, bail, ensure};
use inlab_guest_ir::aot::Profile;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Program;
use crate::files;

/// It changes with the layout of the file, and with the order in which the lifter numbers branches and sites.
/// Version 1 lacks only the counts by caller.
const VERSION: u32 = 2;
const MOST_BYTES: u64 = 256 << 20;

#[derive(Serialize, Deserialize)]
struct File<P> {
    version: u32,
    /// The SHA-256 of the program that the counts belong to.
    module: String,
    profile: P,
}

#[derive(Deserialize)]
struct Versioned {
    version: u32,
}

fn digest(program: &Program) -> String {
    format!("{:x}", Sha256::digest(&program.bytes))
}

impl Program {
    /// The text of the file that keeps a `profile` of this program.
    pub fn profile_text(&self, profile: &Profile) -> anyhow::Result<String> {
        Ok(serde_json::to_string(&File { version: VERSION, module: digest(self), profile })? + "\n")
    }
}

pub fn read(file: &files::File, program: &Program) -> anyhow::Result<Profile> {
    let (name, text) = (&file.name, &file.text(MOST_BYTES)?);
    let malformed = || format!("{name} is not a profile from --save-profile");
    let Versioned { version } = serde_json::from_str(text).with_context(malformed)?;
    ensure!(
        (1..=VERSION).contains(&version),
        "{name} has version {version}, and this inlab reads versions 1 to {VERSION}; train again"
    );
    let file: File<Profile> = serde_json::from_str(text).with_context(malformed)?;
    ensure!(file.module == digest(program), "{name} is the profile of a different module; train again");
    if let Some(id) = file.profile.misfit(&program.module) {
        bail!("{name} is damaged: its counts do not fit function {}; train again", id.as_u32());
    }
    Ok(file.profile)
}
