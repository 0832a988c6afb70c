# Integers of any size: each operator at the edges of 63 and 64 bits, and the methods and classes that meet them.
def show
  yield.inspect
rescue StandardError => e
  "#{e.class}"
end

MAX = 2**62 - 1
EDGES = [0, 1, -1, 7, -10, MAX, -MAX - 1, MAX + 1, -MAX - 2, 2**64, -2**64 + 1, 0xfedc_ba98_7654_3210_0123_4567_89ab, -10**40]
(EDGES + [2.5, -1e30, 4_611_686_018_427_387_904.0, Float::INFINITY]).each do |b|
  EDGES.each do |a|
    puts [show { a + b }, show { b - a }, show { a * b }, show { a / b }, show { b % a }, show { a.divmod(b) },
          show { [a < b, b <= a, a > b, b >= a, a == b, b != a, a <=> b, b <=> a, a.eql?(b)] }, show { a.fdiv(b) },
          show { a.remainder(b) }, show { [a & b, a | b, a ^ b, a.gcd(b), a.lcm(b), a.pow(3, b)] }].join(" ")
  end
end
EDGES.each do |a|
  p [-a, ~a, a.abs, a.succ, a.pred, a.odd?, a.even?, a.zero?, a.bit_length, a.to_f, a.class, a.is_a?(Integer), Integer === a]
  p [a << 1, a << 64, a >> 3, a >> 200, a << -70, a[0], a[63], a[500], a[60, 8], a[4..67], a**2, a**3, a**0, a.frozen?]
  p [a.to_s(2), a.to_s(36), a.to_s(16).to_i(16), Integer(a.to_s), format("%d %x %+o %.2f %e %30d", a, a, a, a, a, a)]
  p [a.round(-5), a.floor(-19), a.ceil(-20), (a - 1).truncate(-3), a.round(-19, half: :even), a.to_f.to_i, a.integer?]
  puts show { [a.abs.digits.sum, a.abs.digits(10**20), Integer.sqrt(a.abs), Math.log2(a.abs).round(9)] }, show { [1, 2][a] }
end

p (1..30).inject(:*), [MAX, MAX, 1].sum, [2**70, 0.5].sum, (1..10**20).sum, (1..10**20).size, (0...2**64).max
p (MAX - 1..MAX + 2).to_a, (MAX - 1..).first(3), (MAX + 1).downto(MAX - 1).to_a, MAX.upto(MAX + 1).to_a
p 1.step(by: MAX).first(3), (0..2**65).step(2**64).to_a, (0..10**30).bsearch { |n| n * n >= 10**50 }, (2**64).times.first(2)
p({ 2**64 => :a, 1 => :b }[4**32], [2**64, 4**32, 3].uniq, [2**65, -2**64, 3, 1e19].sort, [2**64, 5].minmax, (1..2**70).cover?(2**69))
p (5**4**3**2).to_s.then { |digits| [digits.size, digits[0, 20], digits[-20..]] }, Integer.sqrt(2 * 10**100), Math.log(10**400).round(9)
p 3.pow(10**30, 10**25 + 7), 1e300.round.bit_length, (10**400).fdiv(10**399), (10**400).to_f, "9#{"0" * 30}x".to_i, (2**64).size
puts show { 2**2**64 }, show { 1 << 2**70 }, show { (2**64).chr }, show { "a" * 2**64 }, show { 2**64 + nil }, show { 2**64 < "a" }

Point = Struct.new(:x) { def hash = x * 31**20 }
p({ Point.new(5) => 1 }[Point.new(5)])

class Integer
  def double = self * 2
  def -(_other) = :replaced
end
p (2**64).double, 2**64 - 1
