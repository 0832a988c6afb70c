# Graphs: breadth-first search and Dijkstra's algorithm on a grid, with Arrays as the keys of Hashes.
# Timed at size 300.
class Heap
  def initialize = @items = []
  def empty? = @items.empty?

  def push(priority, value)
    @items << [priority, value]
    child = @items.size - 1
    while child > 0 && @items[parent = (child - 1) / 2][0] > @items[child][0]
      @items[parent], @items[child] = @items[child], @items[parent]
      child = parent
    end
  end

  def pop
    @items[0], @items[-1] = @items[-1], @items[0]
    top = @items.pop
    parent = 0
    loop do
      child = [2 * parent + 1, 2 * parent + 2].select { |i| i < @items.size }.min_by { |i| @items[i][0] }
      break if child.nil? || @items[parent][0] <= @items[child][0]

      @items[parent], @items[child] = @items[child], @items[parent]
      parent = child
    end
    top
  end
end

SIDE = (ARGV[0] || 14).to_i
STEPS = [[0, 1], [1, 0], [0, -1], [-1, 0]].freeze
GRID = Array.new(SIDE) { |y| Array.new(SIDE) { |x| (x * x * 73 + y * 151 + x * y * y * 37) % 1009 % 11 } }

def neighbours((x, y))
  STEPS.map { |dx, dy| [x + dx, y + dy] }.select { |a, b| a.between?(0, SIDE - 1) && (0...SIDE).cover?(b) && GRID[b][a] < 10 }
end

def hops(start)
  distance = { start => 0 }
  queue = [start]
  until queue.empty?
    cell = queue.shift
    neighbours(cell).each do |other|
      next if distance.key?(other)

      distance[other] = distance[cell] + 1
      queue.push(other)
    end
  end
  distance
end

def costs(start)
  best = Hash.new(Float::INFINITY)
  best[start] = 0
  heap = Heap.new
  heap.push(0, start)
  until heap.empty?
    cost, cell = heap.pop
    neighbours(cell).each do |other|
      total = cost + GRID[other[1]][other[0]] + 1
      heap.push(best[other] = total, other) if total < best[other]
    end
  end
  best
end

[hops([0, 0]), costs([0, 0])].each { |table| p [table.size, table.values.max, table.sum { |_, value| value }] }
