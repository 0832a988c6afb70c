# Hash: order, defaults, kinds of keys, growth and deletion.
def attempt
  p yield
rescue StandardError => e
  p e.class
end

h = { a: 1, "b" => 2, 3 => [4], nil => nil, 1.5 => :f, [1, 2] => :pair }
p h, h[:a], h["b"], h[3], h[3.0], h[1.5], h[[1, 2]], h[:z], h.size, h.empty?, {}, h.keys, h.values
p [h.key?(nil), h.has_key?(:z), h.include?("b"), h.value?(2), h.key(2), h.dig(3, 0), h.dig(:z, 0), h.values_at(:a, :z)]
p h.fetch(nil), h.fetch(:z, 0), h.fetch(:z) { |key| key }, h.delete(:a), h.delete(:a), h.delete(:a) { 0 }, h.shift, h
h[:a] = 9
h[3] = 0
p h, h.to_a, h.clear, h.shift

n = { a: 1, b: 2, c: 3 }
p n.merge({ b: 0, d: 4 }), n.merge({ b: 5 }) { |_key, old, new| old + new }, n.dup.merge!({ z: 0 }, { y: 1 }), { **n, a: 0 }
p n.invert, n.transform_values { |v| v * 2 }, n.transform_keys(&:to_s), n.transform_keys({ a: :x }), n.to_h { |k, v| [v, k] }
p n.select { |_k, v| v.odd? }, n.reject { |k, _v| k == :a }, n.slice(:c, :z), n.except(:a), { a: nil, b: 1 }.compact
p n.map { |k, v| [k, v] }, n.map { |pair| pair }, n.sum { |_k, v| v }, n.min_by { |_k, v| -v }, n.sort_by { |_k, v| -v }
p n.count { |_k, v| v > 1 }, n.any? { |_k, v| v > 2 }, n.all? { |_k, v| v > 2 }, n.find { |_k, v| v == 2 }, n.first, n.first(2)
p n.group_by { |_k, v| v.odd? }, n.partition { |_k, v| v > 1 }, n.each_with_index.map { |(k, v), i| [k, v, i] }, n.sort
p n.inject(0) { |sum, (_k, v)| sum + v }, n.each_with_object({}) { |(k, v), out| out[v] = k }, n.each_key.to_a, n.each_value.to_a
p n.dup.delete_if { |_k, v| v < 3 }, n.dup.keep_if { |_k, v| v < 2 }, n.dup.reject! { false }, n.dup.transform_values!(&:succ)
p [n == { c: 3, b: 2, a: 1 }, n == { a: 1 }, n != n.dup, { a: 1 } <= n, n.hash == n.to_a.reverse.to_h.hash, { n => 1 }[n.dup]]
n.each_pair { |key, value| print key, value }
puts n, Hash[[[1, 2]]]

counts = Hash.new(0)
"abracadabra".each_char { |c| counts[c] += 1 }
lists = Hash.new { |table, key| table[key] = [] }
lists[:x] << 1
fibonacci = Hash.new { |table, i| table[i] = i < 2 ? i : table[i - 1] + table[i - 2] }
p counts, counts["z"], counts.default, counts.dup["y"], lists, fibonacci[80], counts.fetch("z", nil)

class Point
  attr_reader :x

  def initialize(x) = @x = x
  def hash = x % 2
  def eql?(other) = other.is_a?(Point) && x == other.x
end
points = (1..6).to_h { |i| [Point.new(i), i] }
plain = Object.new
p points[Point.new(5)], points[Point.new(7)], { plain => 1 }[plain], { plain => 1 }[Object.new]

big = {}
300.times { |i| big[i << 40] = i }
300.times { |i| big.delete(i << 40) if i % 7 != 0 }
200.times { |i| big[i % 3] = big.delete(i % 3) || i }
big.each { |key, value| big.delete(key) if value.odd? }
p big.size, big.values, big[14 << 40], big[15 << 40]
cyclic = {}
cyclic[:self] = cyclic
p cyclic
attempt { n.fetch(:z) }
attempt { n.merge(1) }
attempt { n.freeze[:a] = 1 }
attempt { n.delete(:a) }

growing = { a: 1 }
growing.each { attempt { growing[:b] = 2 } }
attempt { growing.each_key { |key| growing[:b] = growing.delete(key) } }
growing = { a: 1 }
growing.each { p growing.dup.merge!(b: 2), growing[:a] = 3 }
growing.each { break }
p growing.merge!(c: 4)
pair = ->(key, value) { [value, key] }
p growing.map(&pair), growing.find(&pair), growing.to_h(&pair), growing.to_h { |key| [key, 0] }
attempt { growing.each(&pair) }

begin
  growing.fetch(:absent)
rescue KeyError => e
  p e.key, e.receiver, e.message
end
class Counts < Hash; end
p Counts.new(0).to_h.then { |plain| [plain.class, plain[:absent]] }
