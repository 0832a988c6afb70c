//! Chooses the Wasm module of the hosted compiler: the checked-in one, or a fresh one if its sources have changed.
//!
//! `INLAB_GUEST=pin` replaces the checked-in module, and `INLAB_GUEST=check` fails if it is stale.
//! `INLAB_NATIVE_ONLY=1` builds without a module, for quick turns while working on the compiler.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

const PACKAGE: &str = "inlab-guest-ir";
const TARGET: &str = "wasm32-unknown-unknown";
/// Calls are dear in Wasm, and so is `memory.copy` for a small struct, which the engine hands to a routine.
const CODEGEN: [&str; 3] =
    ["-Cllvm-args=-inline-threshold=500", "-Cllvm-args=-max-store-memcpy=16", "-Ctarget-feature=+simd128"];
const PINNED_MODULE: &str = "guest/compiler.wasm";
const PINNED_STAMP: &str = "guest/stamp";

fn main() -> Result<()> {
    println!("cargo::rerun-if-env-changed=INLAB_GUEST");
    println!("cargo::rerun-if-env-changed=INLAB_NATIVE_ONLY");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let module = if env::var_os("INLAB_NATIVE_ONLY").is_some() { Vec::new() } else { current_module(&out)? };
    Ok(fs::write(out.join("compiler.wasm"), module)?)
}

fn current_module(out: &Path) -> Result<Vec<u8>> {
    println!("cargo::rerun-if-changed=guest");
    let root = Path::new("../..");
    // A packaged crate has no sources beside it, and its module was current when it was packaged.
    if !root.join("guest-ir/src").is_dir() {
        return Ok(fs::read(PINNED_MODULE)?);
    }
    let stamp = stamp(root)?;
    if fs::read_to_string(PINNED_STAMP).is_ok_and(|pinned| pinned.trim() == stamp) {
        return Ok(fs::read(PINNED_MODULE)?);
    }
    let mode = env::var("INLAB_GUEST").unwrap_or_default();
    ensure!(mode != "check", "the checked-in compiler module is stale; run scripts/pin-guest");
    let module = build(root, &out.join("guest"))?;
    if mode == "pin" {
        fs::write(PINNED_MODULE, &module)?;
        fs::write(PINNED_STAMP, stamp + "\n")?;
    }
    Ok(module)
}

/// A hash of the compiler's sources, with LF line ends, of its flags, and of the versions of its dependencies.
fn stamp(root: &Path) -> Result<String> {
    let mut hash = Sha256::new_with_prefix(CODEGEN.concat());
    let mut pending = vec!["guest-ir/Cargo.toml".to_owned(), "guest-ir/src".to_owned()];
    for name in pending.iter().map(String::as_str).chain(["Cargo.lock"]) {
        println!("cargo::rerun-if-changed={}", root.join(name).display());
    }
    while let Some(name) = pending.pop() {
        let path = root.join(&name);
        if path.is_dir() {
            let entries =
                fs::read_dir(path)?.map(|entry| Ok(format!("{name}/{}", entry?.file_name().display())));
            pending.extend(entries.collect::<Result<BTreeSet<_>>>()?);
        } else if name.ends_with(".rs") || name.ends_with(".toml") {
            hash.update(format!("{name}\n{}", fs::read_to_string(path)?.replace("\r\n", "\n")));
        }
    }
    for dependency in locked_dependencies(root)? {
        hash.update(dependency);
    }
    Ok(format!("{:x}", hash.finalize()))
}

/// `name version` of every package that the compiler depends on, however indirectly.
fn locked_dependencies(root: &Path) -> Result<BTreeSet<String>> {
    let lock: toml::Table = fs::read_to_string(root.join("Cargo.lock"))?.parse()?;
    let packages = lock["package"].as_array().context("Cargo.lock lists no packages")?;
    let text = |value: &toml::Value| value.as_str().unwrap_or_default().to_owned();
    let mut found = BTreeSet::new();
    let mut pending = vec![PACKAGE.to_owned()];
    while let Some(wanted) = pending.pop() {
        for package in packages {
            let name = text(&package["name"]);
            let versioned = format!("{name} {}", text(&package["version"]));
            if (wanted == name || wanted == versioned) && found.insert(versioned) {
                pending.extend(
                    package
                        .get("dependencies")
                        .and_then(|list| list.as_array())
                        .into_iter()
                        .flatten()
                        .map(text),
                );
            }
        }
    }
    Ok(found)
}

fn build(root: &Path, target_dir: &Path) -> Result<Vec<u8>> {
    // Panic messages hold source paths, which must not tell where the module was built.
    let registries =
        fs::read_dir(Path::new(&env::var("CARGO_HOME")?).join("registry/src")).into_iter().flatten();
    let flags: Vec<String> = registries
        .flatten()
        .map(|registry| format!("--remap-path-prefix={}=deps", registry.path().display()))
        .collect();
    let status = Command::new(env::var("CARGO")?)
        .args(["rustc", "--locked", "--package", PACKAGE, "--crate-type", "cdylib", "--profile", "guest"])
        .args(["--target", TARGET, "--target-dir"])
        .arg(target_dir)
        .arg("--")
        .args(CODEGEN)
        .current_dir(root)
        .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"))
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .status()?;
    ensure!(
        status.success(),
        "guest-ir has changed, and building it as Wasm failed. If the target is missing: rustup target add {TARGET}"
    );
    Ok(fs::read(target_dir.join(TARGET).join("guest/inlab_guest_ir.wasm"))?)
}
