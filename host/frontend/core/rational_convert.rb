# Making Rationals of other values.
module Kernel
  module_function

  def Rational(numerator, denominator = Prim.undefined, exception: true)
    return Core.nil_on_error(exception) { Core.quotient(numerator, denominator) } unless Prim.same?(exception, true)

    Core.quotient(numerator, denominator)
  end
end

class NilClass
  def to_r = 0.to_r
  def rationalize(_tolerance = nil) = to_r
end

class Float
  def to_r = __exponent < 0 ? Core.fraction(__mantissa, 1 << -__exponent) : to_i.to_r
  def numerator = finite? ? to_r.numerator : self
  def denominator = finite? ? to_r.denominator : 1

  # With no tolerance, it is the simplest fraction that is nearer to this Float than to any other.
  def rationalize(tolerance = Prim.undefined)
    if Prim.undefined?(tolerance)
      zero? || __exponent >= 0 ? to_r : to_r.rationalize(Core.rational(1, 2 << -__exponent))
    else
      Core.simplest_near(self, tolerance.abs)
    end
  end
end

class Rational
  def rationalize(tolerance = Prim.undefined) = Prim.undefined?(tolerance) ? self : Core.simplest_near(self, tolerance.abs)
end

class String
  def to_r = Core::RationalReader.new(self).number || 0.to_r
end

module Core
  class << self
    def quotient(numerator, denominator)
      return to_rational(numerator) if Prim.undefined?(denominator)
      return fraction(numerator, denominator) if Prim.is_a?(numerator, Integer) && Prim.is_a?(denominator, Integer)

      to_rational(numerator) / to_rational(denominator)
    end

    def to_rational(value)
      return value.to_r if real?(value)
      return RationalReader.new(value).whole_text if Prim.is_a?(value, String)
      cannot_convert(value, Rational) if value.nil?
      outside_subset("Rational() of #{describe(value)}") if value.is_a?(Numeric) || value.respond_to?(:to_str)
      return checked(value, :to_r, value.to_r, Rational) if value.respond_to?(:to_r) && !value.respond_to?(:to_int)

      value.respond_to?(:to_int) ? outside_subset("Rational() of #{describe(value)}") : cannot_convert(value, Rational)
    end

    # The fraction with the least denominator within `slack`. It follows the continued fractions of both bounds until
    # they part. As in CRuby, the bounds are Floats if either operand is one.
    def simplest_near(number, slack)
      return -simplest_near(-number, slack) if number < 0

      low = number - slack
      high = number + slack
      return number.to_r if low == high

      above, below, earlier_above, earlier_below = 1, 0, 0, 1
      until (term = low.ceil) < high
        term -= 1
        above, earlier_above = term * above + earlier_above, above
        below, earlier_below = term * below + earlier_below, below
        low, high = 1 / (high - term), 1 / (low - term)
      end
      fraction(term * above + earlier_above, term * below + earlier_below)
    end
  end

  # Reads a fraction such as `-1_000.5e2/3`.
  class RationalReader
    fields text: :any, position: :int

    def initialize(text) = @text = text.lstrip

    def whole_text
      value = number
      return value if value && !@text.end_with?("\0") && @text.byteslice(@position..).strip.empty?

      raise ArgumentError, @text.include?("\0") ? "string contains null byte" : "invalid value for convert(): #{@text.inspect}"
    end

    # The longest number at the start, or nil.
    def number
      sign = self.sign
      value = decimal or return
      divisor = attempt { decimal if skip("/") }
      sign * value / (divisor || 1)
    end

    def decimal
      whole = digits
      places = digits if skip(".")
      return unless whole || places
      return whole.to_i.to_r if !places && @text.getbyte(@position - 1) == ".".ord

      exponent = attempt { [sign, digits].then { |by, size| by * size.to_i if size } if skip("eE") }
      "#{whole}#{places}".to_i.to_r * 10**((exponent || 0) - (places || "").size)
    end

    def sign = skip("-") ? -1 : (skip("+") && 1) || 1

    # A single underscore may stand between two digits.
    def digits
      found = skip("0123456789") or return
      while (digit = attempt { skip("_") && skip("0123456789") } || skip("0123456789"))
        found << digit
      end
      found
    end

    # Passes over one of these characters, and gives it.
    def skip(characters)
      byte = @text.getbyte(@position)
      return unless byte && byte < 128 && characters.include?(byte.chr)

      @position += 1
      byte.chr
    end

    # Goes back unless the block finds something.
    def attempt
      start = @position
      yield || ((@position = start) && nil)
    end
  end
end
