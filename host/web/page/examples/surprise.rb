# The numbers are Integers until round 300. The warm-up tab
# shows the deoptimisation, and the compilation after it.
def scale(x, factor) = x * factor

def batch(factor)
  sum = 0
  200.times { |i| sum += scale(i, factor) }
  sum
end

total = 0
600.times do |round|
  Time.now if round % 20 == 0
  total += batch(round < 300 ? 3 : 1.5)
end
puts total
