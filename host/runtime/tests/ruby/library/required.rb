require "benchmark"
require "pp"
require "prime"

p Prime.first(5), Prime.each(30).to_a, Prime.take_while { |prime| prime < 10 }, Prime.lazy.select { it % 4 == 3 }.first(2)
p 360.prime_division, -17.prime_division, Integer.from_prime_division([[2, 3], [5, 1]]), (0..20).select(&:prime?)
p (2**61 - 1).prime?, 3_215_031_751.prime?, Prime.prime?(1_000_003), Prime.each(10_000).count, Prime.each.next

p Benchmark.realtime { 1 }.class, Benchmark.measure { 1 }.real >= 0, require("prime")
puts Benchmark::Tms.new(1.0, 2.0, 0.0, 0.0, 4.0) * 2

Point = Struct.new(:name, :tags)
words = %w[alpha beta gamma delta epsilon zeta eta theta iota kappa lambda]
pp words, { short: 1, "text" => "a\nb" }, { words: words, 1 => { again: words.reverse } }, Point.new("p", words), words.to_set
pp "#{words.join(" ")}\n" * 2, (1..30).each_slice(10).to_a
p pp(1, 2), pp, words.first(2).pretty_inspect
PP.pp([1, [2, 3]], $stdout, 8)

key = +"a"
table = { key => 1 }.compare_by_identity
table[key] = 2
table[+"a"] = 3
p table.size, table[key], table["a"], table.compare_by_identity?, table.dup.compare_by_identity?, {}.compare_by_identity?
p Set[].compare_by_identity.merge([key, key, key.dup]).size
