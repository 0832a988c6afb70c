# Tables: edit distance, knapsack, and a memoised count of partitions.
# Timed at size 1550.
def edit_distance(a, b)
  previous = (0..b.length).to_a
  a.each_char.with_index(1) do |letter, i|
    current = [i]
    (1..b.length).each do |j|
      current << [previous[j] + 1, current[j - 1] + 1, previous[j - 1] + (letter == b[j - 1] ? 0 : 1)].min
    end
    previous = current
  end
  previous.last
end

def knapsack(items, capacity)
  best = [0] * (capacity + 1)
  items.each do |item|
    capacity.downto(item[:weight]) { |room| best[room] = [best[room], best[room - item[:weight]] + item[:value]].max }
  end
  best.last
end

def partitions(n, largest, memo = {})
  return 1 if n.zero?
  return 0 if n.negative? || largest.zero?

  memo[[n, largest]] ||= (partitions(n - largest, largest, memo) + partitions(n, largest - 1, memo)) % 1_000_000_007
end

size = (ARGV[0] || 30).to_i
first = (1..size).map { |i| (97 + i * i % 7).chr }.join
second = (1..size).map { |i| (97 + i * i * i % 11 % 7).chr }.join
puts edit_distance(first, second)
puts knapsack((1..size).map { |i| { weight: i * 17 % 43 + 1, value: i * 29 % 97 } }, size * 3)
puts partitions(size / 2, size / 2)
