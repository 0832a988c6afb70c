# A little of everything that the reports must account for: receivers of several classes, blocks, `+` on Integers,
# on Floats and on anything, a guess that fails late, unwinding, a loop that is entered running, and `exit`.
class Square
  def initialize(side) = @side = side
  def area = @side * @side
end

class Circle
  def initialize(radius) = @radius = radius
  def area = 3.0 * @radius * @radius
end

def next_count(count) = count + 1
def next_weight(weight) = weight + 0.5
def rarely(count) = count * 7

def total(shapes)
  sum = 0.0
  shapes.each do |shape|
    sum += shape.area
    break if sum > 1e9
  end
  raise ArgumentError, "no shapes" if shapes.empty?
  sum
end

def round(shapes, count)
  count = rarely(count) if count % 16 == 3
  next_weight(total(shapes)) + next_count(count)
end

shapes = [Square.new(1), Square.new(2), Square.new(3)]
result = 0.0
90.times do |count|
  Time.now
  shapes << Circle.new(2) if count == 60
  result += round(shapes, count)
end
step = 0
step = next_count(step) while step < 5000
puts result, step
exit
