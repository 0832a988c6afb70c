# Number puzzles: primes, digits, permutations and backtracking.
# Timed at size 750000.
def primes_up_to(limit)
  sieve = Array.new(limit + 1, true).fill(false, 0, 2)
  2.upto(Integer.sqrt(limit)) { |i| (i * i).step(limit, i) { |multiple| sieve[multiple] = false } if sieve[i] }
  sieve.each_index.select { |i| sieve[i] }
end

def queens(size, placed = [])
  return 1 if placed.size == size

  (0...size).sum do |column|
    safe = placed.each_with_index.none? { |other, row| other == column || (other - column).abs == placed.size - row }
    safe ? queens(size, placed + [column]) : 0
  end
end

limit = (ARGV[0] || 500).to_i
size = limit.digits.size + 2
primes = primes_up_to(limit * 5)
p primes.size, primes.each_cons(2).map { |a, b| b - a }.max
p (1..limit).count { |n| n.to_s == n.to_s.reverse || n % n.digits.sum == 0 }
p (1..limit).select { |n| n.gcd(360) == 1 }.map { |n| n.pow(65_537, 1_000_003) }.reduce(:^)
p (1..size).to_a.permutation.count { |order| order.each_with_index.all? { |value, i| value != i + 1 } }
p queens(size)
for n in [limit, limit + 1]
  steps = 0
  n, steps = n.even? ? n / 2 : 3 * n + 1, steps + 1 until n == 1
  p steps
end
