# Reports over a ledger of orders, written as Enumerable pipelines.
#
# Effect: `select`, `map`, `inject` and the rest are shared by all their callers, so their `yield` sites see many
# blocks. Inlining a method into its caller gives it a private copy in which the block is known
# (`inline.replacements`, `inline.blocks`). The three reports run at very different rates.
#
# Usage: pipeline.rb [DAYS]

class Order
  attr_reader :customer, :price, :quantity

  def initialize(customer, price, quantity)
    @customer = customer
    @price = price
    @quantity = quantity
  end

  def total = price * quantity
  def bulk? = quantity >= 5
end

# Everything but `each` comes from Enumerable.
class Ledger
  include Enumerable

  def initialize(orders) = @orders = orders

  def each
    @orders.each { |order| yield order }
    self
  end
end

def revenue(ledger, lowest_price)
  ledger.select { |order| order.price >= lowest_price }.map { |order| order.total }.inject(0) { |sum, n| sum + n }
end

def bulk_share(ledger, customer)
  own = ledger.reject { |order| order.customer != customer }
  own.count { |order| order.bulk? } * 100 / own.size
end

def best_customer(ledger, discount)
  (0...8).max_by do |customer|
    ledger.sum { |order| order.customer == customer ? order.total - discount * customer : 0 }
  end
end

days = (ARGV[0] || 2_000).to_i
ledger = Ledger.new(Array.new(64) { |i| Order.new(i % 8, i * 37 % 101 + 1, i * 5 % 9 + 1) })
revenues = 0
shares = 0
winners = 0
days.times do |day|
  revenues += revenue(ledger, day % 100)
  shares += bulk_share(ledger, day / 5 % 8) if day % 5 == 0
  winners += best_customer(ledger, day % 23) if day % 60 == 0
end
puts revenues, shares, winners
