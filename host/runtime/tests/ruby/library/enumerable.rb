# Enumerable on an Array, a Range and a class of the user's; Enumerator.
def attempt
  p yield
rescue StandardError => e
  p e.class
end

class Bag
  include Enumerable

  def initialize(*items) = @items = items

  def each
    @items.each { |item| yield item }
    self
  end
end

[[1, 2, 3, 4, 5], 1..5, Bag.new(1, 2, 3, 4, 5), []].each do |e|
  p [e.map { |x| x * 2 }, e.flat_map { |x| [x, [x]] }, e.select(&:odd?), e.reject(&:odd?), e.filter_map { |x| -x if x > 3 }]
  p [e.find(&:even?), e.find_index(3), e.find_index(&:even?), e.include?(4), e.first(2), e.take(0), e.drop(3), e.to_a]
  p [e.inject(:+), e.inject(2, :*), e.reduce { |a, b| a - b }, e.inject(1) { |a, b| a + b }, e.sum, e.sum(0.5), e.sum { |x| x * x }]
  p [e.count, e.count(2), e.count(&:odd?), e.min, e.max, e.minmax, e.min(2), e.max(2), e.max { |a, b| b <=> a }]
  p [e.min_by(&:-@), e.max_by { |x| x % 3 }, e.min_by(2, &:-@), e.minmax_by(&:-@), e.sort { |a, b| b <=> a }, e.sort_by(&:-@)]
  p [e.group_by(&:odd?), e.partition(&:even?), e.tally, e.uniq { |x| x / 2 }, e.zip([7, 8]), e.zip(1..2, 3..), e.to_h { |x| [x, 0] }]
  p [e.take_while { |x| x < 3 }, e.drop_while(&:odd?), e.any?, e.all?(Integer), e.none?(&:zero?), e.one?(2), e.any?(4..9), e.grep(2..3)]
  p [e.each_with_index.to_a, e.each_with_object([]) { |x, out| out << x }, e.each_slice(2).to_a, e.each_cons(4).to_a]
  p [e.reverse_each.to_a, e.chunk_while { |_a, b| b != 3 }.to_a, e.chunk { |x| x / 3 }.to_a, e.cycle.first(7), e.slice_before(4).to_a]
end

class Pairs
  include Enumerable

  def each
    yield 1, 2
    yield 3, 4
  end
end
pairs = Pairs.new
p pairs.to_a, pairs.map { |a| a }, pairs.map { |a, b| a + b }, pairs.select { |_a, b| b > 2 }, pairs.first, pairs.to_h
p pairs.count { |a| a == 1 }, pairs.any? { |a, b| a + b == 7 }, pairs.flat_map { |a| [a, a] }, pairs.find_index([3, 4])

letters = %w[a b c]
p letters.map.with_index(1) { |s, i| s * i }, letters.each_with_index.map { |s, i| [i, s] }, letters.each.with_index(5).to_a
p letters.select.with_index { |_s, i| i != 1 }, letters.each_with_index.max_by { |_s, i| -i }, letters.each_with_index.to_h
p 3.times.map { |i| i * i }, 1.upto(6).each_slice(4).map(&:sum), letters.each_cons(2).map(&:join), letters.sum("")
p letters.sort_by.with_index { |_s, i| -i }, letters.each.with_object([]) { |s, out| out << s }, [[1], [2]].sum([])
p loop.with_index { |_, i| break i if i == 3 }, loop { raise StopIteration }.nil?
squares = Enumerator.new do |out|
  1.step { |i| out << i * i }
end
p squares.take(3), squares.find { |x| x > 50 }, squares.lazy.select(&:even?).map(&:succ).first(2), Enumerator.produce(1) { |x| x * 2 }.take(4)
p (1..).lazy.reject(&:odd?).drop(1).flat_map { |x| [x, -x] }.take_while { |x| x < 8 }.to_a, (1..Float::INFINITY).lazy.take(2).force

state = 1
numbers = Array.new(150) { (state = state * 1103 % 65_537) % 100 }
p numbers.sort, numbers.sort == numbers.sort { |a, b| a - b }, numbers.uniq.sort_by { |x| [x % 3, -x] }.first(12)
p numbers.map(&:to_s).sort.first(9), numbers.map { |x| x.odd? ? x / 2.0 : x }.sort.last(6)
attempt { letters.each_slice(0) }
attempt { letters.sum }
attempt { letters.to_h }
attempt { letters.sort { nil } }
scrambled = Array.new(200) { |i| i * 37 % 211 }
p scrambled.max(3), scrambled.min(3), scrambled.max_by(2, &:-@), scrambled.min_by(2, &:to_s), scrambled.max(0), [2, 1].min(5)
p Bag.new(1, 2).enum_for.with_index(1).to_a, [1, 2, 3].to_enum(:each_slice, 2).to_a

def countdown(from, by: 1, &block) = block ? from.step(1, -by, &block) : enum_for(:countdown, from, by: by)
p countdown(6, by: 2).map { |n| n * n }
