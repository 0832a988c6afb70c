# Fractions of Integers, in lowest terms and with a positive denominator.
class Rational < Numeric
  include Core::Immediate

  fields numerator: :any, denominator: :any

  def self.new(...) = raise(NoMethodError, "undefined method 'new' for class Rational")
  def self.allocate = raise(NoMethodError, "undefined method 'allocate' for class Rational")

  intrinsic def numerator = @numerator
  intrinsic def denominator = @denominator

  def +(other)
    return __coerce(:+, other) unless Core.exact?(other)

    Core.fraction(@numerator * other.denominator + other.numerator * @denominator, @denominator * other.denominator)
  end

  def -(other) = Core.exact?(other) ? self + -other : __coerce(:-, other)

  def *(other)
    Core.exact?(other) ? Core.fraction(@numerator * other.numerator, @denominator * other.denominator) : __coerce(:*, other)
  end

  def /(other)
    Core.exact?(other) ? Core.fraction(@numerator * other.denominator, @denominator * other.numerator) : __coerce(:/, other)
  end
  alias quo /

  def **(exponent)
    return __coerce(:**, exponent) unless Core.exact?(exponent)
    return Core.rational(1, 1) if exponent.zero? || self == 1
    return exponent > 0 ? self : 1 / self if zero?
    return to_f**exponent.to_f if exponent.denominator != 1

    count = exponent.numerator
    count < 0 ? (1 / self)**-count : Core.rational(@numerator**count, @denominator**count)
  end

  def fdiv(other) = other == 0 ? to_f / 0.0 : (self / other).to_f
  def -@ = Core.rational(-@numerator, @denominator)
  def abs = Core.rational(@numerator.abs, @denominator)
  def zero? = @numerator == 0
  def positive? = @numerator > 0
  def negative? = @numerator < 0
  alias magnitude abs

  def <=>(other)
    return @numerator * other.denominator <=> other.numerator * @denominator if Core.exact?(other)

    Prim.float?(other) ? to_f <=> other : __coerced_order(other)
  end

  def ==(other)
    return @numerator == other.numerator && @denominator == other.denominator if Core.exact?(other)

    Prim.float?(other) ? to_f == other : !!(other == self)
  end

  def hash = [@numerator, @denominator].hash

  def coerce(other)
    return [other, to_f] if Prim.float?(other)

    Core.exact?(other) ? [other.to_r, self] : raise(TypeError, "#{other.class} can't be coerced into Rational")
  end

  def __coerce(operator, other) = Prim.float?(other) ? operator.to_proc.call(to_f, other) : super

  def floor(digits = Prim.undefined) = Prim.undefined?(digits) ? @numerator / @denominator : __to_places(digits, &:floor)
  def ceil(digits = Prim.undefined) = Prim.undefined?(digits) ? -(-@numerator / @denominator) : __to_places(digits, &:ceil)
  def truncate(digits = Prim.undefined) = Prim.undefined?(digits) ? to_i : __to_places(digits, &:to_i)
  def to_i = negative? ? ceil : floor

  def round(digits = Prim.undefined, half: :up)
    mode = Core.rounding_mode(half)
    return __to_places(digits) { |scaled| scaled.round(half: mode) } unless Prim.undefined?(digits)

    whole, rest = @numerator.abs.divmod(@denominator)
    whole += 1 if rest * 2 > @denominator || (rest * 2 == @denominator && !whole.__tie_stays?(mode))
    negative? ? -whole : whole
  end

  # The block rounds to a whole number.
  def __to_places(digits)
    raise TypeError, "not an integer" unless Prim.is_a?(digits, Integer)

    scale = 10**digits
    rounded = yield(self * scale).to_r / scale
    digits < 1 ? rounded.to_i : rounded
  end

  def to_f = @numerator.fdiv(@denominator)
  def to_r = self
  def to_s = "#{@numerator}/#{@denominator}"
  def inspect = "(#{@numerator}/#{@denominator})"
end

module Core
  class << self
    intrinsic def exact?(value) = Prim.is_a?(value, Integer) || Prim.exact?(value, Rational)

    # Of two Integers that are in lowest terms already.
    intrinsic def rational(numerator, denominator) = Prim.new(Rational, numerator, denominator)

    def fraction(numerator, denominator)
      raise ZeroDivisionError, "divided by 0" if denominator == 0

      common = numerator.gcd(denominator)
      common = -common if denominator < 0
      rational(numerator / common, denominator / common)
    end
  end
end
