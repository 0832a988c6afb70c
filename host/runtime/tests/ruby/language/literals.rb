# Literals of every kind, and variables of every kind.
name = "world"
p nil, true, false, self.to_s, 0x1f, 0b101, 0o17, 1_000, -4_611_686_018_427_387_904, 1e300, 2.5e-300, -0.0, ?a
p "a#{name}b#{1 + 2}#{nil}#{:c}#{1.5}#{[1, "x"]}" 'd' "e#{name.size}"
p :plain, :"with space", :"a#{name}", %w[a b c], %i[x y], %W[#{name} z]
puts <<~ONE, <<-'TWO'
  first #{name}
    indented
ONE
  raw #{name}
TWO
p 1..3, 1...3, (1..), (..3), { a: 1, "b" => 2, 3 => [4], "c d": 5 }, { name:, **{ z: 1 }, name => 2 }, [], {}
p [*1..3, *nil, *[4], *5, *{ a: 1 }], [[*[]]], __FILE__, __FILE__ == $0, __LINE__
table = -> { [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, :x, 1.5] }
table.call << 1
p table.call.size, table.call.last
p [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, name, 1e300]
fresh = Array.new(2) { "same" }
fresh[0] << "!"
p fresh

def own_name = [1].map { __method__ }
p own_name, __method__

$total = $unset.to_i + 1
@mine = 5
def add_mine = @mine += $total
add_mine
p @mine, @missing

class Counter
  @@made = 0
  @label = :counter
  class << self
    attr_accessor :label
    def made = @@made
  end
  def initialize = @@made += 1
  def cache = @@cache ||= []
  def broken = @@never
end

class SubCounter < Counter
  def bump = @@made += 10
end
SubCounter.new.bump
Counter.new.cache << 1
p Counter.made, Counter.label, SubCounter.label, SubCounter.new.cache
p((Counter.new.broken rescue $!.class))

TINY = 1e-300
LIST = [1, 2]
LIST << 3
module Outer
  DEPTH = 1
  module Inner
    def self.depth = DEPTH
    class << self
      def list = LIST
    end
  end
end
Outer::LATE = "late"
Outer::Inner::DEPTH = 2
MAYBE ||= 7
MAYBE ||= 8
holder = Outer
p TINY, Outer::Inner.depth, Outer::Inner.list, holder::LATE, ::MAYBE, Outer::Inner.name
p((Outer::LIST rescue $!.class), (Counter::LIST rescue $!.class), (Nowhere rescue $!.class), (3::X rescue $!.class))
