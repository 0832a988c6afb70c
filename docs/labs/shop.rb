# A shop whose jobs differ widely in how often they run. The argument is the number of sales.
def tax(cents) = cents * 19 / 100

def rounded(cents) = (cents + 2) / 5 * 5

def price(item) = rounded(item * 7 + tax(item * 7))

def sale(number)
  total = 0
  4.times { |item| total += price(item + number % 50) }
  total
end

def refund(number) = (1..3).sum { |item| price(item + number % 7) }

def stocktake(number) = [3, 5, 8].map { |item| price(item + number % 3) }.max

def audit(number) = [2, 4, 6].select { |item| price(item + number % 5) > 40 }.size

till = 0
number = 0
sales = ARGV.empty? ? 30_000 : ARGV[0].to_i
while number < sales
  till += sale(number)
  till -= refund(number) if number % 300 == 0
  till += stocktake(number) if number % 1000 == 0
  till += audit(number) if number % 3000 == 0
  number += 1
end
puts till
