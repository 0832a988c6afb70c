//! The head of a Ruby method does what the method did.

use crate::run;

/// `Gauge#read` has a large rest that one call in 50 needs. It may raise there, or be left by a block's `break`. Late
/// in the run its head meets a Float. `FIRST` stands for what it does before its test.
const GAUGE: &str = r#"
class Gauge
  attr_reader :log
  def initialize = (@log = []; @reads = 0)
  def read(n)
    FIRST
    return n + 1 if n % 50 != 7
    @log << n << n * 2 << n * 3 << n * 4 << n * 5 << n * 6 << n * 7 << n * 8 << @reads
    raise ArgumentError, "at #{n}" if n % 150 == 7
    yield n
  end
end
def step(gauge, n)
  gauge.read(n) { |m| break -m if m % 100 == 7; m }
rescue ArgumentError => error
  error.message.size
end
gauge, sum = Gauge.new, 0
20_000.times { |n| sum += step(gauge, n < 19_000 ? n : n.to_f) }
p sum, gauge.log.sum
"#;

fn heads(first: &str, settings: &[&str]) -> usize {
    let settings = [&["compiler=native", "inline.partial=true"], settings].concat();
    let trace = run(&GAUGE.replace("FIRST", first), &settings).trace;
    let decisions = trace.compilations.iter().flat_map(|each| &each.decisions);
    let heads = decisions.filter(|each| each.inlined && each.features.callee.left_out > 0);
    heads.filter(|each| each.callee.is_some_and(|id| trace.name(id) == "Gauge#read")).count()
}

#[test]
fn a_rare_rest_stays_a_call_with_its_handlers_and_its_block() {
    for setting in ["inline.guard=deopt", "inline.guard=fallback", "stress.deopt=random", "inline.order=tree"]
    {
        assert!(heads("", &[setting]) > 0, "{setting}");
    }
}

#[test]
fn a_method_that_has_changed_something_is_not_started_again() {
    assert_eq!(heads("@reads += 1", &[]), 0);
}
