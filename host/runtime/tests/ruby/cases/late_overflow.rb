# Arithmetic overflows only after it has been optimised: in a callee, in a loop, in the library, and where it is invariant.
MAX = 2**62 - 1

def add(n) = n + (MAX - 2000)
def scale(n) = n * 2_305_843_009_213_693
def square(n) = (n << 20) * (n << 20)
def negate(n) = -(-MAX - 1 + 2500 - n)

p (1..3000).sum { |n| add(n) % 1000 + scale(n) % 1000 + square(n) % 1000 + negate(n) % 1000 }

total = 0
3000.times { |n| total += n * 1_500_000_000_000 }
p total

def invariant(a, b)
  sum = 0
  40.times { |i| sum += i.odd? ? (a * b) % 7 : 1 }
  sum
end
p (1..100).sum { |n| invariant(n, n) }, invariant(2**40, 2**40), invariant(3, 4)

state = 1
2000.times { state = (state * 6_364_136_223_846_793_005 + 1_442_695_040_888_963_407) & 0xffff_ffff_ffff_ffff }
p state
