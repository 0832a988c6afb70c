# Has the host do one kind of work over and over: press.rb KIND [SHARE]. SHARE scales the number of rounds.
# With no KIND, it lists them.

class Plain
  def value = 1
end

module Greeting
  def greet = 1
end

def nested(depth, &block) = depth == 0 ? block.call : nested(depth - 1, &block)

def math(rounds)
  sum = 0.0
  rounds.times { |i| sum += yield(0.1 + (i % 1000) * 0.0008) }
  sum
end

def with_text(rounds, text)
  result = nil
  rounds.times { result = yield(text) }
  result
end

def collect(rounds, live)
  keep = nil
  rounds.times { |i| keep = [i, i] }
  live.size + keep.size
end

LONG = 100_000
KINDS = {
  "sin" => [10_000_000, ->(n) { math(n) { |x| Math.sin(x * 9) } }],
  "sin-huge" => [3_000_000, ->(n) { math(n) { |x| Math.sin(x * 1e30) } }],
  "tan" => [10_000_000, ->(n) { math(n) { |x| Math.tan(x * 9) } }],
  "asin" => [10_000_000, ->(n) { math(n) { |x| Math.asin(x) } }],
  "atan2" => [10_000_000, ->(n) { math(n) { |x| Math.atan2(x, 0.3) } }],
  "sinh" => [10_000_000, ->(n) { math(n) { |x| Math.sinh(x) } }],
  "exp" => [10_000_000, ->(n) { math(n) { |x| Math.exp(x) } }],
  "log" => [10_000_000, ->(n) { math(n) { |x| Math.log(x) } }],
  "cbrt" => [10_000_000, ->(n) { math(n) { |x| Math.cbrt(x) } }],
  "erf" => [10_000_000, ->(n) { math(n) { |x| Math.erf(x * 3) } }],
  "hypot" => [10_000_000, ->(n) { math(n) { |x| Math.hypot(x, 0.3) } }],
  "square" => [10_000_000, ->(n) { math(n) { |x| x**2.0 } }],
  "power-12" => [5_000_000, ->(n) { math(n) { |x| x**12.0 } }],
  "power-4000" => [2_000_000, ->(n) { math(n) { |x| (1.0 + x * 1e-3)**4000.0 } }],
  "power-real" => [5_000_000, ->(n) { math(n) { |x| x**1.7 } }],
  "large-sum" => [3_000_000, ->(n) { with_text(n, 7**30) { |x| x + x } }],
  "large-sum-long" => [20_000, ->(n) { with_text(n, 7**100_000) { |x| x + x } }],
  "large-product" => [500_000, ->(n) { with_text(n, 7**500) { |x| x * x } }],
  "large-product-long" => [300, ->(n) { with_text(n, 7**100_000) { |x| x * x } }],
  "large-quotient" => [100_000, ->(n) { with_text(n, [7**1000, 3**900]) { |x, y| x / y } }],
  "large-quotient-long" => [300, ->(n) { with_text(n, [7**100_000, 3**90_000]) { |x, y| x / y } }],
  "large-text" => [100, ->(n) { with_text(n, 7**100_000) { |x| x.to_s.size } }],
  "modulo" => [10_000_000, ->(n) { math(n) { |x| x % 0.03 } }],
  "modulo-far" => [500_000, ->(n) { math(n) { |x| (x * 1e300) % 3e-300 } }],
  "modular-power" => [200_000, ->(n) { n.times { |i| (i + 2).pow(1_000_003, 2**61 - 1) } }],
  "round" => [10_000_000, ->(n) { math(n) { |x| x.round(3) } }],
  "round-exactly" => [100_000, ->(n) { math(n) { |x| x.round(15) } }],
  "round-tiny" => [10_000, ->(n) { math(n) { |x| (x * 1e-300).round(310) } }],
  "to_s" => [3_000_000, ->(n) { math(n) { |x| x.to_s.size } }],
  "to_s-huge" => [1_000_000, ->(n) { math(n) { |x| (x * 1e30).to_s.size } }],
  "format" => [1_000_000, ->(n) { math(n) { |x| format("%.3f", x).size } }],
  "format-g" => [500_000, ->(n) { math(n) { |x| format("%g", x).size } }],
  "format-long" => [10_000, ->(n) { math(n) { |x| format("%.1000f", x * 1e-300).size } }],
  "to_f" => [3_000_000, ->(n) { with_text(n, "3.14159", &:to_f) }],
  "to_f-long" => [1_000, ->(n) { with_text(n, "1" * LONG, &:to_f) }],
  "to_f-hard" => [30_000, ->(n) { with_text(n, "2.47032822920623272088e-324", &:to_f) }],
  "equal" => [10_000_000, ->(n) { other = "k" * 40; with_text(n, "k" * 40) { |text| text == other } }],
  "equal-long" => [100_000, ->(n) { other = "k" * LONG; with_text(n, "k" * LONG) { |text| text == other } }],
  "hash" => [10_000_000, ->(n) { with_text(n, "k" * 40, &:hash) }],
  "hash-long" => [10_000, ->(n) { with_text(n, "k" * LONG, &:hash) }],
  "ascii-long" => [100_000, ->(n) { with_text(n, "k" * LONG, &:ascii_only?) }],
  "find" => [2_000_000, ->(n) { with_text(n, "k" * 60 + "needle") { |text| text.include?("needle") } }],
  "find-long" => [50_000, ->(n) { with_text(n, "k" * LONG) { |text| text.include?("needle") } }],
  "find-near-misses" => [2_000, ->(n) { with_text(n, "aab" * (LONG / 3)) { |text| text.include?("aab" * 20 + "b") } }],
  "find-last-long" => [5_000, ->(n) { with_text(n, "k" * LONG) { |text| text.rindex("needle") } }],
  "upcase" => [1_000_000, ->(n) { with_text(n, "élan vital", &:upcase) }],
  "upcase-long" => [300, ->(n) { with_text(n, "éa" * (LONG / 3), &:upcase) }],
  "downcase-long" => [300, ->(n) { with_text(n, "ÉA" * (LONG / 3), &:downcase) }],
  "match" => [2_000_000, ->(n) { with_text(n, "size=31") { |text| text.match?(/(\w+)=(\d+)/) } }],
  "match-long" => [300, ->(n) { with_text(n, "k" * LONG) { |text| text.match?(/[a-j]/) } }],
  "match-backtracking" => [200, ->(n) { with_text(n, "a" * 20) { |text| text.match?(/(a|aa)+b/) } }],
  "new-regexps" => [30_000, ->(n) { n.times { |i| Regexp.new("(\\w+)-#{i}[a-f]*") } }],
  "input" => [1, ->(n) { n.times { $stdin.read } }],
  "write" => [5_000_000, ->(n) { with_text(n, "a line") { |text| puts text } }],
  "write-long" => [2_000, ->(n) { with_text(n, "k" * LONG) { |text| print text } }],
  "warn" => [200_000, ->(n) { with_text(n, "a line") { |text| $stderr.puts text } }],
  "clock" => [5_000_000, ->(n) { n.times { Process.clock_gettime(Process::CLOCK_MONOTONIC) } }],
  "to_sym" => [3_000_000, ->(n) { with_text(n, +"name", &:to_sym) }],
  "to_sym-long" => [10_000, ->(n) { with_text(n, "k" * 60_000, &:to_sym) }],
  "inherits" => [1_000_000, ->(n) { n.times { Integer <= Comparable } }],
  "responds" => [1_000_000, ->(n) { names = %i[size nothing]; n.times { |i| "".respond_to?(names[i & 1]) } }],
  "redefine" => [30_000, ->(n) { n.times { Plain.alias_method(:other, :value); Plain.new.other } }],
  "new-classes" => [300, ->(n) { n.times { |i| Struct.new(:a).new(i).a } }],
  "recompile" => [100, ->(n) { n.times { |i| Plain.alias_method(:flip, i.odd? ? :value : :hash); k = 0; Plain.new.flip while (k += 1) < 9_000 } }],
  "garbage" => [30_000_000, ->(n) { collect(n, []) }],
  "garbage-and-live" => [20_000_000, ->(n) { collect(n, Array.new(n / 20) { |i| [i] }) }],
  "garbage-and-shuffled" => [20_000_000, ->(n) { all = Array.new(n / 20) { |i| [i] }; collect(n, Array.new(all.size) { |i| all[i * 7919 % all.size] }).tap { all.clear } }],
  "garbage-and-numbers" => [30_000_000, ->(n) { collect(n, Array.new(n / 10, 1)) }],
  "garbage-and-stack" => [20_000_000, ->(n) { nested(9_000) { collect(n, []) } }],
  "large-objects" => [200_000, ->(n) { keep = nil; n.times { keep = Array.new(1_000) }; keep }],
  "fresh-memory" => [40, ->(n) { Array.new(n) { Array.new(1_000_000) }.size }],
  "move" => [500_000, ->(n) { list = Array.new(4_000, 1); n.times { list.insert(2_000, 2).delete_at(1_000) } }],
  "copy" => [30_000, ->(n) { with_text(n, "k" * LONG) { |text| text + "!" } }]
}.freeze

if ARGV.empty?
  puts KINDS.keys
else
  rounds, work = KINDS.fetch(ARGV[0])
  work.call((rounds * (ARGV[1] || 1).to_f).ceil)
end
