# Four shapes of recursion: doubly recursive, nested, mutual, and over a tree.
#
# Effect: a method that is inlined into itself saves a share of its calls but doubles or triples in size with
# each level, so `inline.max_recursion` and `inline.budget` trade run fuel against compile fuel. The four differ
# a hundredfold in how often they are called.
#
# Usage: recursion.rb [ROUNDS]

def fibonacci(n)
  n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2)
end

def takeuchi(x, y, z)
  return z unless y < x

  takeuchi(takeuchi(x - 1, y, z), takeuchi(y - 1, z, x), takeuchi(z - 1, x, y))
end

# Hofstadter's pair of sequences.
def female(n) = n == 0 ? 1 : n - male(female(n - 1))
def male(n) = n == 0 ? 0 : n - female(male(n - 1))

class Leaf
  def insert(key) = Branch.new(key, self, self)
  def height = 0
  def total = 0
end

class Branch
  def initialize(key, left, right)
    @key = key
    @left = left
    @right = right
  end

  def insert(key)
    if key < @key
      @left = @left.insert(key)
    else
      @right = @right.insert(key)
    end
    self
  end

  def height
    left = @left.height
    right = @right.height
    (left > right ? left : right) + 1
  end

  def total = @left.total + @key + @right.total
end

rounds = (ARGV[0] || 60).to_i
tree = Leaf.new
numbers = 0
shapes = 0
rounds.times do |round|
  numbers += fibonacci(16 + round % 3) + takeuchi(12, 8, 3 + round % 3) + female(10 + round % 8)
  4.times { |i| tree = tree.insert((round * 4 + i) * 7919 % 1009) }
  shapes += tree.total
  shapes += tree.height if round % 10 == 0
end
puts numbers, shapes
