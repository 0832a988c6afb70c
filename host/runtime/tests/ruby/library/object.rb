# Object, Comparable, Struct, Proc, exceptions and clocks.
def attempt
  p yield
rescue StandardError => e
  p e.class
end

p [nil.to_a, nil.to_s, nil.to_i, nil.inspect, nil & 1, nil | 1, nil.nil?, 1.nil?, !nil, !0, true & nil, true ^ true, false | 2]
p [true.to_s, false.inspect, 1.then { |x| x + 1 }, 1.tap { |x| x + 1 }, 1.itself, nil <=> nil, nil <=> 1, nil.frozen?]
p [1.class, 1.5.class, nil.class, "".instance_of?(String), [].is_a?(Enumerable), :a.respond_to?(:size), 1.respond_to?(:nothing)]

class Version
  include Comparable
  attr_accessor :parts

  def initialize(*parts) = @parts = parts
  def <=>(other) = other.is_a?(Version) ? parts <=> other.parts : nil
  def to_s = parts.join(".")
  def inspect = "v#{self}"

  def initialize_copy(original)
    @parts = original.parts.dup
  end
end
old = Version.new(1, 2)
new = Version.new(1, 10)
p [old < new, old >= new, old == Version.new(1, 2), old != new, old == 1, old.between?(old, new), Version.new(3).clamp(old, new)]
p [new, old].sort, [old, new].max, [old].include?(Version.new(1, 2)), "#{old}", [old].join, { old: old }
copy = old.dup
copy.parts << 3
p old, copy, old.freeze.frozen?, old.dup.frozen?, old.clone.frozen?
attempt { old < 1 }
attempt { old.parts = [] }

class Node
  def initialize(name)
    @name = name
    @next = self
  end
end
p Node.new("n").inspect.split(" ").map { |part| part.split(":")[0] }, Object.new.to_s.size

Point = Struct.new(:x, :y) do
  def norm = x.abs + y.abs
end
Options = Struct.new(:size, :colour, keyword_init: true)
point = Point.new(1, -2)
point.x += 1
point[:y] = 5
point[0] += 1
p point, point.norm, point.to_a, point.to_h, point["x"], point[-1], Point.new(1), Point.members, point.each.to_a, point.dup
p [point == Point.new(3, 5), point.eql?(Point.new(3.0, 5)), { point => 1 }[Point.new(3, 5)], point == [3, 5], point.sum]
p Options.new(size: 1).to_h, Options.new(colour: :red).colour
puts point
attempt { point[:z] }
attempt { point[2] }
attempt { Point.new(1, 2, 3) }

add = ->(a, b) { a + b }
double = proc { |x| x * 2 }
p [add.(1, 2), add[1, 2], add.yield(1, 2), double === 2, add.arity, add.lambda?, (add >> double).call(1, 2), (double << add).call(2, 2)]
p add.curry[1][2]

class Overdrawn < StandardError
  def initialize(amount = 0) = super("short by #{amount}")
end

class Quiet < StandardError
  def message = "hush"
end

[
  -> { raise "plain" }, -> { raise ArgumentError }, -> { raise KeyError, "key" }, -> { raise Overdrawn }, -> { raise Overdrawn, 5 },
  -> { raise Overdrawn.new(7) }, -> { raise TypeError.new("old"), "new" }, -> { raise Quiet }, -> { 1 / 0 }, -> { fail NotImplementedError },
  -> { exit 3 }
].each do |action|
  action.call
rescue Exception => e
  p [e, e.message, e.class.superclass, e.is_a?(StandardError)]
end
attempt { raise 42 }

start = Time.now
p [(Time.now - start).class, Time.now >= start, start.to_f.class, (start + 1.5) - start]
p [Process.clock_gettime(Process::CLOCK_MONOTONIC).class, Process.clock_gettime(Process::CLOCK_MONOTONIC, :millisecond).class]
