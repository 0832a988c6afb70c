# Float and Math: printing, rounding, special values and reading from text.
def attempt
  p yield
rescue StandardError => e
  p e.class
end

nan = Float::NAN
inf = Float::INFINITY
p [0.0, -0.0, 1.0, 0.1, 0.1 + 0.2, 100.0, 1e14, 1e15, 1e16, 1.5e300, 0.0001, 0.00001, 5e-324, -123.456, nan, inf, -inf]
p [71_073_956_989_958.62, 3_672_515_821_935_050.5, Float::MAX, Float::MIN, Float::EPSILON]
[2.5, -2.5, 3.5, 0.49999999999999994, 1234.5678, -1234.5678, 0.29, 2.675, -1e-9].each do |x|
  p [x.round, x.floor, x.ceil, x.truncate, x.to_i, x.round(half: :even), x.round(half: :down), x.abs, -x]
  p [x.round(2), x.floor(2), x.ceil(2), x.truncate(1), x.round(-2), x.floor(-1), x.round(15), x.round(0)]
end
p [7.5 % 2, -7.5 % 2, 7.5 % -2, 7.5.divmod(2), -7.5.divmod(2), 7.5.div(2), 7.5.remainder(-2), 1.0 / 0]
p [2.0**3, 1.05**30, 10.0**-5, 9.0**0.5, 1.5**2, (-2.0)**3, 0.0**0, 8.0**(1.0 / 3)]
p [1.0 <=> 2, 2.0 <=> 2, nan <=> 1, 1.0 <=> nan, 1.0 <=> "1", 1.0 == 1, nan == nan, nan != nan, 1.0.eql?(1), 0.0 == -0.0]
p [0.0, -1.5, 1e-60, nan, inf, -inf].map { |x| [x.zero?, x.positive?, x.negative?, x.nan?, x.infinite?, x.finite?] }
p 1.0.step(2.0, 0.25).to_a, 0.0.step(0.3, 0.1).to_a, 1.0.step(0.0, -0.5).to_a, 1.0.step(0.0, 1).to_a
p 1.5.clamp(2, 3), 1e-60 * 1e-60, 1e100 == 1e100, { 1e100 => 1, 1.5 => 2 }[1e100]
p ["1.5", " -2e3x", ".5", "1_0.2_5", "e", "", "1e", "3.", "+7"].map(&:to_f)
p Float("1.5"), Float(" 2e-2 "), Float(3), Float("x", exception: false)
p [Math.sqrt(2), Math.sqrt(9), Math.sqrt(-0.0), Math::PI, Math::E, Math.log2(8), Math.log10(1000), Math.cbrt(27)]
p [Math.sin(1), Math.cos(1), Math.tan(1), Math.asin(0.5), Math.acos(0.5), Math.atan(2)].map { |x| x.round(12) }
p [Math.atan2(1, -2), Math.exp(2), Math.log(10), Math.log(8, 2), Math.hypot(3, 4), Math.tanh(1)].map { |x| x.round(12) }
p Math.log(0)
p [0.1] * 10 == Array.new(10, 0.1), ([0.1] * 10).sum, [1e100, 1.0, -1e100].sum, [1, 0.1, 2].sum, [inf, 1.0].sum
attempt { nan.to_i }
attempt { inf.round }
attempt { 1.0 + nil }
attempt { 1.0 > nil }
attempt { 1.0 % 0 }
attempt { 1.0.divmod(0) }
attempt { Math.sqrt(-1) }
attempt { Math.log(-1) }
attempt { Math.sin("1") }
attempt { Float("1.5x") }
attempt { [1.0, nan].max_by { |x| x } }

class Circle
  include Math

  def side(area) = sqrt(area / PI)
end
p Circle.new.side(Math::PI * 4)
p [1.9198580917189942.round(16), 57.304776345716455.round(15), 1.9377423487544483.floor(16), 9.112284922336698.ceil(15)]
p [1e-5, 0.000012345, 123_456_789_012_345.6, 1_234_567_890_123_456.0, -1e15, 1e21, 1.2e-7]
