# One call site with three receivers: each gets a guard.
class Square
  def initialize(side) = @side = side
  def area = @side * @side
end

class Rectangle
  def initialize(w, h) = (@w, @h = w, h)
  def area = @w * @h
end

class Dot
  def area = 0
end

def total_area(shapes)
  sum = 0
  shapes.each { |shape| sum += shape.area }
  sum
end

shapes = [Square.new(3), Rectangle.new(2, 5), Dot.new]
total = 0
40_000.times { total += total_area(shapes) }
puts total
