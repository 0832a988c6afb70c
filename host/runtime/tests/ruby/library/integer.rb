# Integer: arithmetic, bits, loops, rounding and text, with the edges of the 63-bit range.
def attempt
  p yield
rescue StandardError => e
  p e.class
end

MAX = 4_611_686_018_427_387_903
MIN = -MAX - 1
[13, -13, 0, 16, -16, MAX, MIN + 1].each do |a|
  p [1, 4, 7, -1, -4, -7].map { |b| [a / b, a % b, a.remainder(b), a.divmod(b), a.div(b)] }
  p [a & 6, a | 6, a ^ 6, ~a, a >> 2, a >> 70, a << -1, a[0], a[3], a[70], a[-1], a.bit_length, -a, a.abs]
  p [a.even?, a.odd?, a.zero?, a.positive?, a.negative?, a.nonzero?, a.to_f, a.to_s, a.to_s(2), a.to_s(36)]
end
p MIN, MIN / 2, MIN % 3, -1 << 62, 1 << 61, 0 << 999, 3 >> -2, (-4)**31
p [1 + 2.5, 1 - 2.5, 3 * 0.5, 7 / 2.0, 7 % 2.5, 7.fdiv(2), 7.div(2.0), 7.divmod(2.5), 2**0.5, 7.ceildiv(2)]
p [2**10, 0**0, (-3)**3, 5**2, 3.pow(4), 3.pow(100, 7), 2.pow(MAX, 1_000_000_000_039), 3.pow(3, -5), 5.pow(0, 1)]
p [1 <=> 2, 2 <=> 2, 3 <=> 2.5, 1 <=> "1", 1 == 1.0, 1 != 1.0, 1.eql?(1.0), 1 == "1", 1 == nil, 1 === 1, 1.equal?(1)]
big = 2**53 + 1
p [big == big.to_f, big > big.to_f, big <= big.to_f, big.to_f < big, MAX < MAX.to_f, MAX <=> 1e30, big < 0.0 / 0]
p [12.gcd(18), -12.gcd(18), 0.gcd(0), 4.lcm(-6), 4.lcm(0), 5.succ, 5.pred, 5.next, 5.integer?, 5.finite?]
p [0, 1, 24, 25, MAX, (2**30 + 1)**2 - 1].map { |n| Integer.sqrt(n) }
p 0.digits, 1234.digits, 255.digits(16), 65.chr, 5.clamp(1, 3), 5.clamp(7..), 5.between?(5, 6)
p [1250, 1350, -1250, 1249].map { |n| [n.round(-2), n.round(-2, half: :even), n.floor(-2), n.ceil(-2), n.truncate(-2)] }
p [7.round, 7.floor, 7.ceil, 7.round(2), 7.to_i, 6.allbits?(2), 6.anybits?(1), 6.nobits?(1)]
p 3.times.to_a, 0.times.to_a, 2.upto(4).to_a, 4.downto(2).to_a, 4.upto(2).to_a, 1.upto(2.5).to_a
p 1.step(10, 3).to_a, 10.step(1, -4).to_a, 1.step(2, 0.5).to_a, 1.step(by: 2, to: 5).to_a, 1.step.first(2)
p (MAX - 1).upto(MAX).to_a, (MIN + 1).downto(MIN).to_a, (MAX - 3).step(MAX, 2).to_a
p 3.times {}, 1.upto(2) {}, 2.downto(1) {}, 1.step(3) {}
p Integer("42"), Integer(" -0x1f "), Integer("0b101"), Integer("017"), Integer("1_000"), Integer(3.9), Integer("z", 36)
p Integer("4x", exception: false), 1.is_a?(Comparable), 1.is_a?(Numeric), 1.frozen?, 1.dup
attempt { 1 / 0 }
attempt { 1 % 0 }
attempt { 1.divmod(0) }
attempt { 1 + nil }
attempt { 1 * "2" }
attempt { 1 < "2" }
attempt { 256.chr }
attempt { -1.digits }
attempt { Integer.sqrt(-1) }
attempt { 1.to_s(1) }
attempt { 1.step(3, 0) {} }
["", "1.5", "1__0", "_1", "0x", "1_"].each { |text| attempt { Integer(text) } }
attempt { Integer(nil) }

class Metres
  attr_reader :value

  def initialize(value) = @value = value
  def coerce(number) = [Metres.new(number), self]
  def *(other) = Metres.new(value * other.value)
end
p (3 * Metres.new(4)).value
p 7.round(-30), 7.5.round(-19)
