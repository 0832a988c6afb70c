# Pattern matching, Data, `defined?`, and `catch`.
def try
  p yield
rescue StandardError => error
  puts "#{error.class}: #{error.message}"
end

Point = Data.define(:x, :y) do
  def norm = x.abs + y.abs
end
Pair = Struct.new(:left, :right)

def describe(value, pinned = 7)
  case value
  in nil | true then :constant
  in ^pinned | ^(pinned + 1) then :pinned
  in Integer | Float => number if number > 100 then [:large, number]
  in ..0 unless value.zero? then :negative
  in [] then :empty
  in [Integer => only] then [:only, only]
  in Point[0, y] then [:on_axis, y]
  in Point(x:, y: 1..) then [:above, x]
  in Pair(left: [a, *], right:) then [a, right]
  in [:add, [a, b], *rest, last] then [a, b, rest, last]
  in [*before, String => text, :after, *after] then [before, text, after]
  in [first,] then [:first, first]
  in { kind: :exact, **nil } then :exact
  in { kind: String => kind, **rest } then [kind, rest]
  in {} then :no_keys
  in ->(x) { x == :odd } then :lambda
  else :other
  end
end
[nil, 7, 8, 200.5, -1, 0, [], [1], Point.new(0, 2), Point.new(3, 4), Point.new(3, 0), Pair.new([1, 2], 3),
 [:add, [1, 2], 3, 4, 5], [1, "a", "b", :after, 2], %i[a b], { kind: :exact }, { kind: :exact, more: 1 },
 { kind: "k", size: 2 }, {}, :odd].each { p describe(_1) }

{ name: "Ada", tags: %w[x y] } => { name:, tags: [tag, *] }
p name, tag, (1 in String), ([1, 1] in [same, ^same]), [[1, 2], [3]].map { |row| row in [_, _] }
try { 5 => String }
try { [1, 2] => [_] }
try { [1] => [_, _, *] }
try { 5 => [] }
try { 5 => { a: } }
try { { a: 1 } => { b: } }
try { { a: 1, b: 2 } => { a:, **nil } }
try { { a: 1 } => {} }
try { [1] => [*, 2, *] }
try { case 1; in x if x > 1 then x end }
try { case 1; in 2 then 2; in 3 then 3 end }

class Counted
  def deconstruct = puts("deconstruct") || [1, 2]
  def deconstruct_keys(keys) = p(keys) && { a: 1 } || 5
end
p((case Counted.new; in [0] | [_] then 1; in [_, x] then x end), (Counted.new in { a:, b: }))
try { Counted.new in { a:, **rest } }

point = Point.new(1, -2)
p point, Point.new(y: 1, x: 2), Point[*[1, 2]], point.norm, point.to_h, point.with(y: 5), Point.members, point.frozen?
p point == Point.new(1, -2), point.eql?(Point.new(1.0, -2)), { point => 1 }[Point.new(1, -2)], Data.define.new, point.dup.frozen?
class Measure < Data.define(:amount, :unit)
  def initialize(amount:, unit: "m") = super(amount: Float(amount), unit:)
  def spoil = @spoilt = true
end
p Measure.new(1), Measure.new(amount: 2, unit: "s").with(amount: 3), point.respond_to?(:x=)
try { Point.new(1) }
try { Point.new(1, 2, 3) }
try { Point.new(x: 1, y: 2, z: 3) }
try { Measure.new(1).spoil }
try { Data.new }

class Probe
  @@shared = 1
  def initialize = (@first = defined?(@second); @second = nil)
  def all = [@first, defined?(@second), defined?(@third), defined?(@@shared), defined?(@@none), defined?(yield), defined?(super)]
  def to_s = defined?(super)
  def noisy = puts("evaluated") || self
  def broken = raise("broken")
  private def hidden = 1
end
probe = Probe.new
p probe.all, probe.all {}, probe.to_s, defined?(probe), defined?(absent), defined?(puts), defined?(puts(absent))
p defined?(probe.hidden), defined?(probe.noisy.noisy.all), defined?(probe.broken.all), defined?(absent.all), defined?(1 + 1)
p defined?(Probe), defined?(Absent), defined?(Float::NAN), defined?(Absent::NAN), defined?(::Probe), defined?(Probe.new)
p defined?(nil), defined?(self), defined?(1), defined?(z = 1), defined?([absent]), defined?(absent && 1), defined?(())
p defined?($later), ($later = nil), defined?($later), defined?($stdout)

p catch(:done) { 10.times { |i| throw :done, i if i == 3 } }, catch { |tag| catch(:inner) { throw tag, 1 }; 2 }, catch(:none) { 4 }
catch(:out) do
  throw :out
rescue Exception
  puts "never"
ensure
  puts "ensured"
end
try { throw :done }
try { catch("a") { throw "a".dup } }
