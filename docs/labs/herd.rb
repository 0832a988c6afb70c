# A herd of sheep is counted again and again. Halfway through, as many as the argument says turn into geese.
class Sheep
  def legs = 4
end

class Goose
  def legs = 2
end

def count_legs(herd)
  legs = 0
  herd.each { |animal| legs += animal.legs }
  legs
end

def count_often(herd)
  legs = 0
  days = 0
  while days < 500
    legs += count_legs(herd)
    days += 1
  end
  legs
end

herd = Array.new(100) { Sheep.new }
puts count_often(herd)
ARGV[0].to_i.times { |i| herd[i] = Goose.new }
puts count_often(herd)
