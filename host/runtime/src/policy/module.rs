//! Policy modules: a user's Wasm, which can see the features of a site and its own numbers, and nothing else.
//!
//! docs/policies.md describes the interface.

use std::collections::HashMap;

use anyhow::{Context, Result, anyhow, bail};
use inlab_guest_ir::inline::policy::FEATURES;
use inlab_guest_ir::inline::{Features, Link, Question};
use inlab_guest_ir::ir::{FuncId, Signature, Type};
use inlab_guest_ir::params::Params;

use super::function::as_priority;
use crate::engine::{Code, Current, Engine, Given, Item, Purpose, Settings, Store, Wanted, export};
use crate::files::File;
use crate::hints::did_you_mean;
use crate::stop::Stop;

/// The module that features are imported from. Its name carries the version of the interface.
const FEATURES_MODULE: &str = "inlab_v1";
/// The module that `policy.*` numbers are imported from.
const NUMBERS_MODULE: &str = "policy";
/// What a module with a memory needs besides the features: which site a question is about, and whether it is a probe.
const SITE: &str = "site_number";
const IS_PROBE: &str = "is_probe";
const ENTRY: &str = "priority";

const FUEL_PER_SITE: u64 = 10_000_000;
const MAX_MEMORY_BYTES: u64 = 256 << 20;
const MAX_FILE_BYTES: u64 = 64 << 20;

#[derive(Clone)]
pub(super) struct PolicyModule {
    name: String,
    code: Code,
}

/// A running module. It lasts for one run, so it may remember earlier sites.
pub(super) struct Instance {
    module: PolicyModule,
    params: Params,
    store: Box<dyn Store>,
    imports: Vec<Import>,
    entry: Item,
    fuel: u64,
    /// The number of each target of each site, in the order in which it was first asked about them.
    numbers: HashMap<(Vec<Link>, FuncId), u32>,
}

/// What a module can see of a question.
#[derive(Default)]
struct Site {
    features: Features,
    number: u32,
    is_probe: bool,
}

/// What an import gives.
enum Import {
    Feature(fn(&Features) -> f64),
    SiteNumber,
    IsProbe,
    /// A function of the value that the number has unless it is set.
    Number(Option<f64>),
}

impl PolicyModule {
    pub fn load(file: &File, params: &Params) -> Result<Self> {
        let binary =
            wat::Parser::new().parse_bytes(Some(file.name.as_ref()), file.at_most(MAX_FILE_BYTES)?)?;
        let fuel = params.fuel_model.metered();
        let code = Current::compile(
            &binary,
            Settings {
                purpose: Purpose::Policy,
                fuel,
                may_cache: false,
                may_split: false,
                may_inline: false,
            },
        );
        let name = file.base_name().to_owned();
        Ok(PolicyModule { code: code.with_context(|| format!("the policy module {name}"))?, name })
    }

    /// The `policy.*` numbers that it imports.
    pub fn number_names(&self) -> impl Iterator<Item = String> {
        let imports =
            Current::imports(&self.code).into_iter().filter(|import| import.module == NUMBERS_MODULE);
        imports.map(|import| format!("policy.{}", import.name))
    }

    pub fn start(&self, params: &Params) -> Result<Instance> {
        self.instantiate(params).with_context(|| format!("the policy module {}", self.name))
    }

    fn instantiate(&self, params: &Params) -> Result<Instance> {
        let imports = Current::imports(&self.code).into_iter().map(|wanted| Import::of(wanted, params));
        let imports = imports.collect::<Result<Vec<_>>>()?;
        let given: Vec<_> = (0..imports.len() as u32).map(Given::Host).collect();
        let (mut store, mut fuel) = (Current::store(&self.code, MAX_MEMORY_BYTES), 0);
        let exports = metered(&mut *store, &mut fuel, |store| {
            let site = Site::default();
            store.instantiate(&self.code, &given, &mut |_, id, args| {
                Ok(imports[id as usize].give(&site, args))
            })
        })?;
        let Some(entry) =
            export(&exports, ENTRY).filter(|&entry| store.signature(entry) == Some(of_floats(0)))
        else {
            bail!("it must export a function `{ENTRY}` that takes nothing and returns an f64")
        };
        let (module, params) = (self.clone(), params.clone());
        Ok(Instance { module, params, store, imports, entry, fuel, numbers: HashMap::new() })
    }
}

impl Import {
    fn of(Wanted { module, name, signature }: Wanted, params: &Params) -> Result<Self> {
        let (import, takes) = match (module.as_str(), FEATURES.iter().find(|feature| feature.name == name)) {
            (FEATURES_MODULE, Some(feature)) => (Import::Feature(feature.of), 0),
            (FEATURES_MODULE, None) if name == SITE => (Import::SiteNumber, 0),
            (FEATURES_MODULE, None) if name == IS_PROBE => (Import::IsProbe, 0),
            (FEATURES_MODULE, None) => {
                let hint =
                    did_you_mean(&name, FEATURES.iter().map(|feature| feature.name).chain([SITE, IS_PROBE]));
                bail!("there is no feature `{name}`{hint}")
            }
            (NUMBERS_MODULE, _) => {
                (Import::Number(params.policy_numbers.get(&format!("policy.{name}")).copied()), 1)
            }
            _ => bail!(
                "it imports `{module}.{name}`, but may import only from `{FEATURES_MODULE}` and `{NUMBERS_MODULE}`"
            ),
        };
        if signature != Some(of_floats(takes)) {
            let takes = if takes == 0 { "nothing" } else { "an f64" };
            bail!(
                "incompatible import type: `{module}.{name}` is a function that takes {takes} and returns an f64"
            );
        }
        Ok(import)
    }

    fn give(&self, site: &Site, args: &[u64]) -> u64 {
        f64::to_bits(match self {
            Import::Feature(of) => of(&site.features),
            Import::SiteNumber => site.number.into(),
            Import::IsProbe => site.is_probe.into(),
            Import::Number(set) => set.unwrap_or(f64::from_bits(args[0])),
        })
    }
}

/// The type of a function from `count` `f64`s to one.
fn of_floats(count: usize) -> Signature {
    Signature { params: vec![Type::F64; count], results: vec![Type::F64] }
}

impl Instance {
    /// Forgets all but the fuel that it has used.
    pub fn restart(&mut self) -> Result<()> {
        let fresh = self.module.start(&self.params)?;
        *self = Instance { fuel: self.fuel + fresh.fuel, ..fresh };
        Ok(())
    }

    /// The priority that the module gives.
    pub fn priority(&mut self, Question { path, callee, features, is_probe, .. }: Question) -> Result<f32> {
        let Instance { module: PolicyModule { name, .. }, store, imports, entry, fuel, numbers, .. } = self;
        let next = numbers.len() as u32;
        let site = &Site { features, number: *numbers.entry((path, callee)).or_insert(next), is_probe };
        let results = metered(&mut **store, fuel, |store| {
            store.call(*entry, &[], &mut |_, id, args| Ok(imports[id as usize].give(site, args)))
        });
        Ok(as_priority(f64::from_bits(results.with_context(|| format!("the policy module {name}"))?[0])))
    }

    pub fn fuel(&self) -> u64 {
        self.fuel
    }
}

/// Does `work` with the fuel for one site, and adds what it takes to `used`.
fn metered<T>(
    store: &mut dyn Store,
    used: &mut u64,
    work: impl FnOnce(&mut dyn Store) -> Result<T, Stop>,
) -> Result<T> {
    store.set_fuel(FUEL_PER_SITE);
    let result = work(store);
    let left = store.fuel().expect("a policy is always metered");
    *used += FUEL_PER_SITE - left;
    result.map_err(|stop| match stop {
        _ if left == 0 => anyhow!("it gave no answer within {FUEL_PER_SITE} fuel; does it loop for ever?"),
        _ if stop.to_string() == Stop::out_of_memory(MAX_MEMORY_BYTES).to_string() => {
            anyhow!("it was stopped for growing memory or tables past {} MiB", MAX_MEMORY_BYTES >> 20)
        }
        Stop::Trap(why) | Stop::Limit(why) => anyhow!("it trapped: {why}"),
        other => other.into(),
    })
}
