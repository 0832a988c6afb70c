# A loop written with a block. Inlining `times` and then
# the block leaves no call and no closure.
def square(x) = x * x

def sum_of_squares(n)
  sum = 0
  n.times { |i| sum += square(i) }
  sum
end

def half(x) = x / 2

# The rarer a call, the lower the threshold that it needs.
def score(round)
  sum = sum_of_squares(round % 10)
  sum = half(sum) if round % 3 == 0
  sum = half(sum) if round % 9 == 0
  sum = half(sum) if round % 17 == 0
  sum = half(sum) if round % 300 == 0
  sum = half(sum) if round % 2000 == 0
  sum
end

total = 0
6000.times { |round| total += score(round) }
puts total
