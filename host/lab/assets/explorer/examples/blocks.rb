# A loop written with a block. Inlining `times` and then
# the block leaves no call and no closure.
def square(x) = x * x

def sum_of_squares(n)
  sum = 0
  n.times { |i| sum += square(i) }
  sum
end

total = 0
600.times { |round| total += sum_of_squares(round) }
puts total
