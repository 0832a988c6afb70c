# The benchmark that came with JRuby's inliner: sum the numbers below n with Integer#times and a block.
#
# Effect: once both `times` and its block are inlined, the closure and the captured `s` disappear and a bare
# counting loop is left. Inlining only one of the two gains little.
#
# Usage: times.rb [ITERATIONS [CALLS]]. JRuby's size is `times.rb 10000000 20`. Timings go to standard error.

def sum_below(n)
  s = 0
  n.times do |i|
    s += i
  end
  s
end

iterations = (ARGV[0] || 20_000).to_i
calls = (ARGV[1] || 100).to_i

checksum = 0
calls.times do
  start = Time.now
  sum = sum_below(iterations)
  elapsed = Time.now - start
  warn elapsed if iterations >= 1_000_000 # Shorter calls are too quick to time.
  checksum += sum
end
puts checksum
