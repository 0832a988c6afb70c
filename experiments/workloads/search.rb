# Searches of a grid through layers of iterators, each left early by `return` or `break` from a block.
#
# Effect: leaving a block early unwinds through every frame between it and its method. When all of those frames
# are inlined the unwinding is a plain jump, so the gain arrives at once at the depth and size that cover the
# whole nest (`inline.max_depth`, `inline.blocks`).
#
# Usage: search.rb [QUERIES]

class Grid
  def initialize(side)
    @side = side
    @cells = Array.new(side * side) { |i| (i * i * 31 + i * 17) % 251 }
  end

  def at(x, y) = @cells[y * @side + x]
  def inside?(x, y) = x >= 0 && x < @side && y >= 0 && y < @side

  def each_position
    @side.times do |y|
      @side.times { |x| yield x, y }
    end
  end

  def each_cell
    each_position { |x, y| yield at(x, y), x, y }
  end

  def each_neighbour(x, y)
    -1.upto(1) do |dy|
      -1.upto(1) do |dx|
        next if dx == 0 && dy == 0

        yield at(x + dx, y + dy) if inside?(x + dx, y + dy)
      end
    end
  end

  def position_of(wanted)
    each_cell { |value, x, y| return y * @side + x if value == wanted }
    -1
  end

  def peak?(x, y)
    height = at(x, y)
    each_neighbour(x, y) { |other| return false if other >= height }
    true
  end

  def first_peak_over(limit)
    each_cell { |value, x, y| return value if value > limit && peak?(x, y) }
    0
  end

  def cells_to_reach(goal)
    sum = 0
    each_cell do |value, x, y|
      sum += value
      break y * @side + x if sum >= goal
    end
  end
end

queries = (ARGV[0] || 3_000).to_i
grid = Grid.new(16)
positions = 0
peaks = 0
lengths = 0
queries.times do |query|
  positions += grid.position_of(query % 251)
  peaks += grid.first_peak_over(query % 240) if query % 3 == 0
  lengths += grid.cells_to_reach(query * 37 % 20_000) if query % 40 == 0
end
puts positions, peaks, lengths
