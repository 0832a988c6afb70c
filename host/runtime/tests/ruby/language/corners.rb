# Rules of scope, order and spreading that are easy to miss.
require "set"

def show
  p yield
rescue => e
  p e.class
end

# A name that is repeated means its first parameter, and a default sees the outer variable until it is hidden.
def repeated(_, _ = 2, *_, **_, &_) = _
x = 1
p repeated(1, 5, 6), ->(a = x; x) { [a, x] }.call, proc { |a = x, x = 2| [a, x] }.call

class Secret
  def bare = self.hidden
  def wrapped = (self).hidden
  private def hidden = 1
end
show { Secret.new.bare }
show { Secret.new.wrapped }
p __FILE__.frozen?

# Later operands change what earlier ones gave.
text = +"a"
list = [1, 2]
p "#{text} #{list} #{text << "b"} #{list.pop} #{text}"
def gather(*values, **) = values
list = [1, 2]
p gather(*list, key: list.pop)

def plain = yield([1, 2])
def with_empty = yield(*[[1, 2]], **{})
p plain { |a = 5, *b| [a, b] }, plain { |a = 5, b = 6| [a, b] }, with_empty { |a, b| [a, b] }
p with_empty { |a = 5, b = 6| [a, b] }, with_empty { |a, b, k: 1| [a, b, k] }, with_empty { |*a, b| [a, b] }

# `respond_to?` notices a later definition.
class Late; end
def probe(object) = object.respond_to?(:arrived)
p (1..3000).count { probe(Late.new) }
class Late
  def arrived = 1
end
p probe(Late.new), Secret.new.respond_to?(:hidden)

# Each evaluation of a long literal makes new Arrays and Strings.
def table = [["a", 1], ["b", [2.5]], 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25,
             26, 27, 28, 29, 30, 31, :c, nil, "d"]
table.tap { |rows| rows[0][0] << "!" }.tap { |rows| rows[1][1] << rows.pop }
p table
