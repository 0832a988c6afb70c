# Random numbers, which for a given seed are CRuby's. Where CRuby would ask the system for a seed, the seeds are a
# fixed sequence, so that a run can be repeated.
#
# Loaded for: Random rand srand shuffle shuffle! sample
module Core
  # The Mersenne Twister, MT19937.
  class Twister
    SIZE = 624
    SHIFT = 397
    WORD = 0xffff_ffff

    fields state: :any, used: :int, seed: :any
    attr_reader :state, :used, :seed

    def initialize(seed)
      @seed = seed
      key = seed.abs.digits(WORD + 1)
      word = key.size == 1 ? key[0] : 19_650_218
      @state = Array.new(SIZE) { |i| word = i == 0 ? word : spread(word, 1_812_433_253) + i & WORD }
      # CRuby leaves out a highest word of 1.
      stir(key.last == 1 ? key[0...-1] : key) if key.size > 1
      @used = SIZE
    end

    def __detach_from(_original)
      @state = @state.__unshared
    end

    def spread(word, factor) = Prim.and(Prim.wrap_mul(word ^ word >> 30, factor), WORD)

    # Mixes in a seed of several words.
    def stir(key)
      rounds = Core.most(SIZE, key.size)
      (rounds + SIZE - 1).times do |round|
        i = round % (SIZE - 1) + 1
        term = round < rounds ? key[round % key.size] + round % key.size : -i
        @state[i] = (@state[i] ^ spread(@state[i - 1], round < rounds ? 1_664_525 : 1_566_083_941)) + term & WORD
        @state[0] = @state[i] if i == SIZE - 1
      end
      @state[0] = 0x8000_0000
    end

    def twist
      SIZE.times do |i|
        joined = @state[i] & 0x8000_0000 | @state[i - SIZE + 1] & 0x7fff_ffff
        @state[i] = @state[i + SHIFT - SIZE] ^ joined >> 1 ^ -(joined & 1) & 0x9908_b0df
      end
      @used = 0
    end

    # The next 32 bits.
    def word
      twist if Prim.eq(@used, SIZE)
      bits = Prim.slot(@state.__slots, @used)
      @used = Prim.plus(@used, 1)
      bits = Prim.xor(bits, Prim.shr(bits, 11))
      bits = Prim.xor(bits, Prim.and(Prim.times(bits, 1 << 7), 0x9d2c_5680))
      bits = Prim.xor(bits, Prim.and(Prim.times(bits, 1 << 15), 0xefc6_0000))
      Prim.xor(bits, Prim.shr(bits, 18))
    end

    # From 0 up to 1.
    def fraction = ((word >> 5 << 26) + (word >> 6)) / 9_007_199_254_740_992.0

    # The same with 1 included.
    def closed_fraction = (((high = word) << 21) + (word + (high >> 21) >> 11)) / 9_007_199_254_740_992.0

    # An Integer from 0 to `limit`. Its words are drawn from the top, and one that is too large starts it again.
    def at_most(limit)
      length = limit.bit_length
      missing = length
      value = 0
      while missing > 0
        width = (missing - 1 & 31) + 1
        missing -= width
        value = value << width | word & (1 << width) - 1
        next if value <= limit >> missing

        missing = length
        value = 0
      end
      value
    end

    # A number below `limit`, or within it if it is a Range. Gives nil if there is none.
    def within(limit)
      return within_range(limit) if Prim.is_a?(limit, Range)
      return (fraction * limit if finite(limit) > 0.0) if Prim.float?(limit)

      count = Core.random_integer(limit)
      at_most(count - 1) if count > 0
    end

    def within_range(range)
      finite(Float::NAN) if range.begin.nil? || range.end.nil?
      raise TypeError, "no implicit conversion of Range into Integer" unless range.end.respond_to?(:-)

      width = range.end - range.begin
      if Prim.float?(width)
        return nil if finite(width) < 0.0 || (width == 0.0 && range.exclude_end?)

        range.begin + (width == 0.0 ? 0.0 : (range.exclude_end? ? fraction : closed_fraction) * width)
      else
        most = Core.random_integer(width) - (range.exclude_end? ? 1 : 0)
        range.begin + at_most(most) if most >= 0
      end
    end

    def finite(value) = value.finite? ? value : Core.outside_subset("a random number with no finite limit")

    def number(limit)
      return fraction if Prim.undefined?(limit) || (Prim.float?(limit) && limit == 0.0)

      (within(limit) unless limit.nil?) || raise(ArgumentError, "invalid argument - #{limit}")
    end

    def bytes(count)
      bits = 0
      Core.amount(count, "negative string size (or size too big)").times.with_object(String.new) do |i, text|
        text.__append_byte((bits = i & 3 == 0 ? word : bits >> 8) & 255)
      end
    end
  end

  class << self
    def twister = @twister ||= Twister.new(new_seed)
    def new_seed = @last_seed = ((@last_seed || 0) * 1_664_525 + 1_013_904_223) & Twister::WORD
    def random_integer(value) = Prim.is_a?(value, Integer) ? value : whole(value)

    def reseed(seed)
      earlier = twister.seed
      @twister = Twister.new(random_integer(seed))
      earlier
    end

    # An index below `count`, from what was given as `random:`.
    def random_index(random, count)
      return twister.at_most(count - 1) if Prim.same?(random, Random)
      return random.__twister.at_most(count - 1) if Prim.is_a?(random, Random)
      return 0 if count == 1

      index = int(random.rand(count))
      raise RangeError, "random number too #{index < 0 ? "small" : "big"} #{index}" unless Prim.below(index, count)

      index
    end
  end
end

class Random
  fields twister: :any

  def self.rand(limit = Prim.undefined) = Core.twister.number(limit)
  def self.random_number(limit = nil) = (Core.twister.within(limit) if limit) || Core.twister.fraction
  def self.bytes(count) = Core.twister.bytes(count)
  def self.seed = Core.twister.seed
  def self.new_seed = Core.new_seed
  def self.srand(seed = Core.new_seed) = Core.reseed(seed)

  def initialize(seed = Core.new_seed)
    @twister = Core::Twister.new(Core.random_integer(seed))
  end

  def __detach_from(_original)
    @twister = @twister&.dup
  end

  # The user's `initialize` need not call this class's.
  def __twister = @twister ||= Core::Twister.new(Core.new_seed)
  def __progress = [seed, __twister.used, __twister.state]

  def rand(limit = Prim.undefined) = __twister.number(limit)
  def random_number(limit = nil) = (__twister.within(limit) if limit) || __twister.fraction
  def bytes(count) = __twister.bytes(count)
  def seed = __twister.seed
  def ==(other) = other.instance_of?(self.class) && __progress == other.__progress
end

module Kernel
  module_function

  def rand(limit = nil)
    return Core.twister.within(limit) if Prim.is_a?(limit, Range)

    count = limit ? Core.random_integer(limit).abs : 0
    count == 0 ? Core.twister.fraction : Core.twister.at_most(count - 1)
  end

  def srand(seed = Core.new_seed) = Core.reseed(seed)
end

class Array
  def shuffle(random: Random) = __unshared.shuffle!(random: random)

  def shuffle!(random: Random)
    Core.frozen(self) if Prim.frozen?
    size = @size
    size.downto(2) do |count|
      index = Core.random_index(random, count)
      raise "modified during shuffle" if @size != size

      self[count - 1], self[index] = self[index], self[count - 1]
    end
    self
  end

  def sample(count = Prim.undefined, random: Random)
    return self[@size < 2 ? 0 : Core.random_index(random, @size)] if Prim.undefined?(count)

    size = @size
    draws = Array.new(Core.least(Core.amount(count, "negative sample number"), size)) do |i|
      Core.random_index(random, size - i)
    end
    (draws.size <= 10 ? draws.__ranks_to_indices : draws.__swaps_to_indices).map { |index| self[index] }
  end

  # For a small sample, each draw counts among the elements that are left.
  def __ranks_to_indices
    each_with_object([]) do |rank, chosen|
      chosen << chosen.sort.inject(rank) { |index, taken| index < taken ? index : index + 1 }
    end
  end

  # For a large one, each draw swaps an element to the front.
  def __swaps_to_indices
    moved = {}
    each_with_index.map do |draw, front|
      index = moved.fetch(front + draw, front + draw)
      moved[front + draw] = moved.fetch(front, front)
      index
    end
  end
end
