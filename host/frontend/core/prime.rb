# Prime, and the methods that it adds to Integer.
#
# Loaded for: "prime"
module Core
  # The primes that have been found so far. Each round sieves up to twice as far.
  def self.prime(index)
    primes = @primes ||= [2, 3]
    while index >= primes.size
      first = primes.last + 2
      is_prime = Array.new(first / 2 + 1, true)
      primes.each do |prime|
        break if prime * prime > 2 * first
        next if prime == 2

        multiple = first + -first % prime
        (((multiple.odd? ? multiple : multiple + prime) - first) / 2).step(is_prime.size - 1, prime) { |i| is_prime[i] = false }
      end
      is_prime.each_with_index { |found, i| primes << first + 2 * i if found }
    end
    primes[index]
  end
end

class Prime
  extend Enumerable

  class EratosthenesGenerator
    include Enumerable

    fields index: :int, upper_bound: :any
    attr_accessor :upper_bound

    def succ = Core.prime((@index += 1) - 1)
    def rewind = (@index = 0) && self
    def size = Float::INFINITY
    def with_index(offset = 0, &block) = __enumerator(:each) { |given| each(&given) }.with_index(offset, &block)
    def with_object(memo, &block) = each_with_object(memo, &block)
    alias next succ

    def each
      return dup unless block_given?

      last = nil
      while (prime = succ)
        return last if @upper_bound && prime > @upper_bound

        last = yield prime
      end
    end
  end

  class << self
    unsupported %i[new allocate]

    def instance = self
    def each(bound = nil, _generator = nil, &block) = Prim.new(EratosthenesGenerator, 0, bound).each(&block)
    def include?(object) = Prim.is_a?(object, Integer) ? object.prime? : object.is_a?(Module) && super
    def prime_division(number, _generator = nil) = number.prime_division
    def int_from_prime_division(factors) = factors.inject(1) { |product, (prime, power)| product * prime**power }

    def prime?(number, _generator = nil)
      Prim.is_a?(number, Integer) ? number.prime? : raise(ArgumentError, "Expected an integer, got #{number}")
    end
  end
end

class Integer
  def self.each_prime(bound, &block) = Prime.each(bound, &block)
  def self.from_prime_division(factors) = Prime.int_from_prime_division(factors)

  def prime?
    return self > 1 if self < 4
    return false if self % 2 == 0 || self % 3 == 0
    return 5.step(Integer.sqrt(self), 6).none? { |factor| self % factor == 0 || self % (factor + 2) == 0 } if self < 1 << 20
    return false unless 13.times.all? { |index| __passes_miller_rabin?(Core.prime(index)) }

    # Up to here those 13 bases are known to be enough.
    self < 3_317_044_064_679_887_385_961_981 || prime_division.size == 1
  end

  def __passes_miller_rabin?(base)
    twos = ((self - 1) & (1 - self)).bit_length - 1
    power = base.pow(self - 1 >> twos, self)
    power == 1 || twos.times.any? { (power == self - 1).tap { power = power.pow(2, self) } }
  end

  def prime_division(_generator = nil)
    raise ZeroDivisionError if self == 0

    factors = self < 0 ? [[-1, 1]] : []
    rest = abs
    factor = 2
    while factor * factor <= rest
      power = 0
      rest, power = rest / factor, power + 1 while rest % factor == 0
      factors << [factor, power] if power > 0
      factor += factor == 2 ? 1 : 2
    end
    rest > 1 ? factors << [rest, 1] : factors
  end
end
