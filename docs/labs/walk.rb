# A walk across the plane, written the way one would like to: small methods, a fresh object for each step, a block.
class Point
  attr_reader :x, :y

  def initialize(x, y)
    @x = x
    @y = y
  end

  def plus(other) = Point.new(x + other.x, y + other.y)

  def distance = x + y
end

def walk(start, steps)
  total = 0
  steps.times { |i| total += start.plus(Point.new(i, 1)).distance }
  total
end

sum = 0
round = 0
while round < 300
  sum += walk(Point.new(round, 0), 200 + round % 2)
  round += 1
end
puts sum
