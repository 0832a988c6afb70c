# Assignment: with operators on every target, and to many targets.
class Box
  attr_accessor :value

  def initialize = @items = {}
  def [](*keys) = @items[keys]

  def []=(*keys, value)
    @items[keys] = value
    :ignored
  end

  def other=(_value)
    :ignored
  end

  def update
    self.hidden = 1
    self.hidden += 2
    self.hidden &&= hidden * 2
  end

  private

  attr_accessor :hidden
end

def note(value)
  print value.is_a?(Box) ? "box" : value, " "
  value
end

box = Box.new
p(box.other = 1, box[1, 2] = 3, box.update)
note(box)[note(1), note(2)] += note(4)
note(box).value ||= note(5)
note(box).value ||= note(6)
note(box).value &&= note(7)
box[*[8, 9]] ||= 10
p box[1, 2], box.value, box[8, 9]
nothing = nil
p(nothing&.value += note(1), nothing&.value = note(2), nothing&.size(note(3)), box&.value += 1, false&.to_s)

a = b = 3
a **= 2
a <<= 1
a %= 7
b &&= nil
b ||= a
$g ||= 1
$g += 1
@i ||= 2
@i *= 3
p a, b, $g, @i

a, b = b + 1, a
p [a, b]
a, b, c = 1, 2
p [a, b, c]
a, b = 1, 2, 3
p [a, b]
a, *b = 1
p [a, b]
*a, b = 1, 2, 3
p [a, b]
a, *b, c, d = 1, 2
p [a, b, c, d]
a, (b, (c, *d)), e = 1, [2, [3, 4, 5]], 6
p [a, b, c, d, e]
a, = [7, 8]
*, b = 7, 8
c, d = nil
e = *nil
p [a, b, c, d, e], (a, b = 5, 6), (a, b = 9)
list = [1, 2, 3]
list[0], list[2] = list[2], list[0]
list[1], list[0] = list
p list
note(box).value, note(list)[note(0)], @i, $g, FIRST = note(11), note(12), 13, 14, 15
p box.value, list, @i, $g, FIRST
i = 0
i, list[i] = 2, :old_index
p list

class Pair
  def to_ary = [:left, :right]
end
a, b = Pair.new
p a, b
[Pair.new].each { |x, y| p [x, y] }
def two = (return 1, 2)
def spread(list) = (return *list)
p two, spread([1]), spread(nil)
