def attempt
  p yield
rescue => error
  puts error.class
end

p [1, 2, 3].rfind(&:odd?), [1, 2].fetch_values(0, -1), [1].fetch_values(4) { |index| -index }, { a: 1 }.rassoc(1)
p Array.try_convert([1]), Array.try_convert(1), Hash.try_convert(a: 1), Hash.try_convert(1), Hash(nil), Hash([])
attempt { Hash(1) }
p Set[1, 2, 3, 4].classify(&:even?), Set[1, 2, 3].divide { |n| n % 2 }, Set[1, Set[2, Set[3]]].flatten, Set[1].flatten!, Set[1].reset
p [2..3, 5..6, 6..7, ..0, ..1, 3...3, 4.., "a".."b"].map { |range| [(1..5).overlap?(range), (1...5).overlap?(range)] }
p (0.0..10.0).bsearch { |x| x * x >= 2 }, (0.0..Float::INFINITY).bsearch { |x| Math.log(x) >= 1 }, (-1.0...0.0).bsearch { |x| x >= 0 }
p (1..).bsearch { |n| n * n >= 1000 }, (..50).bsearch { |n| n >= -77 }, (1..).bsearch { |n| 42 - n }, (-9.0..9).bsearch { |x| -2.5 <=> x }
p RuntimeError.new("a\nb").detailed_message, RuntimeError.new("").detailed_message

p [Math.erfc(0.5), Math.asinh(1), Math.acosh(2), Math.atanh(0.5), Math.expm1(0.1), Math.log1p(0.1), Math.gamma(0.5)].map { _1.round(12) }
p [1, 5, 23, 0.0, -0.0, Float::INFINITY].map { |x| Math.gamma(x) }, Math.atanh(1)
p [0.0, -0.0, 1, -0.5, -1.5, -2].map { |x| Math.lgamma(x).then { |size, sign| [size.finite? ? size.round(12) : size, sign] } }
attempt { Math.gamma(-1) }
attempt { Math.acosh(0) }
p 23.315.round(2, half: :even), 2.345.round(2, half: :even), 45.76.rationalize(0.01), "1.e2".to_r

start = Time.now
sleep(0.05)
p Time.now - start >= 0.05
attempt { sleep(-1) }
