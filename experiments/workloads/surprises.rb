# Prices a stream of orders, of which a chosen share is of a kind that the warm-up never showed.
#
# Effect: the rate of failed guesses. A fallback guard pays a dynamic call, and the loss of its inlined block, for
# every surprise. A deoptimising guard pays a recompilation for each new kind, and little after that.
#
# Usage: surprises.rb [SURPRISES_PER_MILLION]

class Order
  def initialize(size) = @size = size
  def discount = 0

  def each_line
    yield @size
    yield @size >> 1
  end
end

class Rush < Order
  def discount = -5
end

class Bulk < Order
  def discount = @size >> 3
end

class Gift < Order
  def each_line = yield(0)
end

def price(order)
  sum = 0
  order.each_line { |amount| sum += amount * 3 }
  sum - order.discount
end

def revenue(count, per_million, usual, surprises)
  seed = 1
  total = 0
  count.times do |i|
    seed = seed * 48_271 % 2_147_483_647
    # Chosen by index, so that only the class of the order can be a surprise.
    surprising = (seed % 1_000_000 - per_million) >> 62 & 1
    total += price([usual, surprises[i % 3]][surprising])
  end
  total
end

per_million = (ARGV[0] || 1_000).to_i
usual = Order.new(40)
surprises = [Rush.new(7), Bulk.new(900), Gift.new(12)]
puts((1..40).sum { |round| revenue(100, round % 2 - 1, usual, surprises) })
puts revenue(300_000, per_million, usual, surprises)
