# Rational, with Integers and Floats on either side, and the conversions to it.
def show
  yield.inspect
rescue StandardError => e
  "#{e.class}"
end

FRACTIONS = [0r, 1r, Rational(3, 4), Rational(5, -2), 1.25r, Rational(2**70, 3)]
FRACTIONS.product(FRACTIONS + [0, 2, -3, 2**64, 0.5]) do |a, b|
  puts [[a, b], [b, a]].map { |x, y|
    [show { [x + y, x - y, x * y, x <=> y, x == y, x < y, x.eql?(y)] }, show { [x / y, x.quo(y), x.fdiv(y)] },
     show { [x % y, x.divmod(y), x.div(y), x.remainder(y)] }]
  }.join(" ")
end
(FRACTIONS + [Rational(7, 2), Rational(-22, 7)]).each do |a|
  p [a.floor, a.ceil, a.round, a.truncate, a.to_i, a.round(half: :even), a.round(2), a.floor(1), a.ceil(-1), a.to_f, a.to_s]
  puts show { [-a, a.abs, a**2, a.zero?, a.positive?, a.integer?, a.frozen?, format("%.3f %d", a, a), a**-2] }
end
p 2**-2, 4**Rational(1, 2), 2**3r, 3.to_r, 3.quo(6), 0.75.to_r, 1e20.to_r, 0.1.to_r, 0.1.rationalize, 3.14.rationalize(Rational(1, 100))
p 0.333.rationalize(0.01), -1.5.rationalize, Rational(22, 7).rationalize(Rational(1, 4)), 0.5.numerator, 6.denominator, nil.to_r
["3/4", " -1_0.5e1/7 ", "2", "1.", ".5", "1/0", "1/x", "", "1e", "1__0"].each { |text| puts "#{show { text.to_r }} #{show { Rational(text) }}" }
puts show { Rational(1, 0) }, show { Rational(nil) }, show { Rational(0.5, "1/3") }, show { Rational("x", exception: false) }
p [1, Rational(1, 3), Rational(2, 3)].sum, [Rational(1, 2), 0.25].sum, { 1/2r => 1 }[Rational(2, 4)], [3/2r, 1, 0.5].sort
p 0.step(1, 1/3r).to_a, (0..1).step(1/2r).to_a, (1..5/2r).to_a, Integer(7/2r), Float(1/4r), [1, 2, 3][3/2r], Math.sqrt(9/4r)
p 1.0.next_float, 1.0.prev_float, 0.0.prev_float, Float::MAX.next_float, Math.frexp(12.5), Math.ldexp(0.75, 4), 5.coerce(2.5)
p 2.345.round(2, half: :even), 2.355.round(2, half: :down), 25.0.round(-1, half: :even), 0.125.round(2, half: :even)
