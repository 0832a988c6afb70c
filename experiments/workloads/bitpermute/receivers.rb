# Calls on receivers of one to five classes. It is meant to stay in baseline code, where every call looks its
# receiver's class up in a hash table that bitpermute indexes.

class Circle
  def sides = 1
end

class Lens
  def sides = 2
end

class Triangle
  def sides = 3
end

class Square
  def sides = 4
end

class Pentagon
  def sides = 5
end

shapes = [Square.new, Triangle.new, Square.new, Circle.new, Lens.new, Square.new, Pentagon.new]
total = 0
2_000.times do |i|
  total += shapes[0].sides + shapes[i % 2].sides + shapes[i % 4].sides + shapes[i % 7].sides
end
puts total
