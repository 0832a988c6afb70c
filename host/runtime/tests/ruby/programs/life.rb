# Simulation: Conway's Life on nested Arrays, written for brevity.
# Timed at size 550.
class Board
  OFFSETS = [-1, 0, 1].product([-1, 0, 1]) - [[0, 0]]

  attr_reader :rows

  def initialize(rows)
    @rows = rows
  end

  def alive?(x, y) = rows[y % rows.size][x % rows.first.size]
  def population = rows.sum { |row| row.count(true) }
  def to_s = rows.map { |row| row.map { |cell| cell ? "█" : "·" }.join }.join("\n")

  def step
    Board.new(rows.each_with_index.map do |row, y|
      row.map.with_index do |cell, x|
        case OFFSETS.count { |dx, dy| alive?(x + dx, y + dy) }
        when 3 then true
        when 2 then cell
        else false
        end
      end
    end)
  end
end

generations = (ARGV[0] || 2).to_i
side = generations > 10 ? 48 : 12
board = Board.new(Array.new(side) { |y| Array.new(side) { |x| (x * x * 3 + y * 7 + x * y) % 5 < 2 } })
history = generations.times.map { (board = board.step).population }
puts board
p history.minmax, history.last(5)
