# Integer's number theory, rounding and conversion to text.
class Integer
  def self.sqrt(value)
    square = Core.whole(value)
    raise Math::DomainError, 'Numerical argument is out of domain - "isqrt"' if square < 0
    return __large_root(square) unless Prim.int?(square)

    # Converting to a Float can round up to the next square, but never down past one.
    root = Core.least(Prim.sqrt(square.to_f).to_i, 0x7fff_ffff)
    root * root > square ? root - 1 : root
  end

  # The root of the upper half gives half of the digits, and a step of Newton's method the rest.
  def self.__large_root(square)
    shift = (square.bit_length - 1) / 4
    guess = sqrt(square >> 2 * shift) + 1 << shift
    root = guess + square / guess >> 1
    root -= 1 while root * root > square
    root
  end

  def self.try_convert(value)
    return value if Prim.is_a?(value, Integer)

    number = value.to_int if value.respond_to?(:to_int)
    Core.checked(value, :to_int, number, Integer) unless number.nil?
  end

  def coerce(other) = Prim.is_a?(other, Integer) ? [other, self] : [Float(other), to_f]
  def divmod(other) = Prim.is_a?(other, Integer) ? [self / other, self % other] : __coerce(:divmod, other)

  def div(other)
    return self / other if Prim.is_a?(other, Integer)

    Prim.float?(other) ? super : __coerce(:div, other)
  end

  def fdiv(other)
    return Prim.float?(other) ? to_f / other : __coerce(:fdiv, other) unless Prim.is_a?(other, Integer)
    return to_f / other if self == 0 || other == 0 || (__fits_float? && other.__fits_float?)

    common = gcd(other)
    (self / common).__ratio(other / common)
  end

  # CRuby divides the upper words in the cases where it does not trust Floats.
  def __ratio(other)
    return to_f / other if Prim.int?(self) ? other.__fits_float? : Prim.int?(other) && to_f.finite?

    above = bit_length - 128
    below = other.bit_length - 64
    ratio = Host.ldexp(((abs >> above) / (other.abs >> below)).to_f, above - below)
    negative? == other.negative? ? ratio : -ratio
  end

  def ceildiv(other) = -div(0 - other)

  def __power(exponent)
    return __coerce(:**, exponent) unless Prim.is_a?(exponent, Integer)
    return to_r**exponent if exponent < 0 && abs != 1
    return exponent.zero? ? 1 : exponent.odd? ? self : abs if abs <= 1
    raise ArgumentError, "exponent is too large" unless Prim.int?(exponent)

    Core.limit_bits((bit_length - 1) * exponent) if Prim.gt(exponent, 64)
    result = 1
    square = self
    while true
      result *= square if Prim.eq(Prim.and(exponent, 1), 1)
      exponent = Prim.shr(exponent, 1)
      return result if Prim.eq(exponent, 0)

      square *= square
    end
  end

  def pow(exponent, modulus = Prim.undefined)
    return self**exponent if Prim.undefined?(modulus)
    unless Prim.is_a?(exponent, Integer) && Prim.is_a?(modulus, Integer)
      needed = Prim.is_a?(exponent, Integer) ? "all arguments are integers" : "a 1st argument is integer"
      raise TypeError, "Integer#pow() 2nd argument not allowed unless #{needed}"
    end
    raise RangeError, "Integer#pow() 1st argument cannot be negative when 2nd argument specified" if exponent < 0
    return 0 if self == 0 && exponent > 0

    size = modulus.abs
    result = 1
    square = self % size
    while exponent > 0
      result = result.__times_modulo(square, size) if exponent.odd?
      square = square.__times_modulo(square, size)
      exponent >>= 1
    end
    result % modulus
  end

  def __times_modulo(other, modulus)
    return self * other % modulus unless Prim.int?(self) && Prim.int?(modulus)
    return Host.multiply_modulo(self, other, modulus) if Prim.gt(modulus, 0x8000_0000)

    Prim.rem(Prim.times(self, other), modulus)
  end

  def gcd(other)
    raise TypeError, "not an integer" unless Prim.is_a?(other, Integer)

    a = self
    until Prim.int?(a) && Prim.int?(other)
      return a.abs if other == 0

      a, other = other, a % other
    end
    until Prim.eq(other, 0)
      rest = Prim.rem(a, other)
      a = other
      other = rest
    end
    a.abs
  end

  def lcm(other) = (divisor = gcd(other)) == 0 ? 0 : (self / divisor * other).abs
  def gcdlcm(other) = [gcd(other), lcm(other)]

  intrinsic def bit_length = Prim.minus(64, Prim.clz(Prim.xor(self, Prim.shr(self, 63))))

  def __bit(bit)
    return __bits_in(bit) if Prim.is_a?(bit, Range)

    position = Core.whole(bit)
    position < 0 ? 0 : (self >> position) & 1
  end

  def __bits(first, count) = count < 0 ? self >> first : (self >> first) & (1 << count) - 1

  def __bits_in(range)
    first = range.begin
    last = range.end
    count = last - (first || 0) + (range.exclude_end? ? 0 : 1) if last
    return last && first <= last ? __bits(first, count) : self >> first if first
    return 0 if !last || count < 0 || __bits(0, count) == 0

    raise ArgumentError, "The beginless range for Integer#[] results in infinity"
  end

  def allbits?(mask) = ~self & Core.whole(mask) == 0
  def anybits?(mask) = self & Core.whole(mask) != 0
  def nobits?(mask) = self & Core.whole(mask) == 0
  def size = 8
  def numerator = self
  def denominator = 1
  def to_r = Core.rational(self, 1)
  def rationalize(_tolerance = nil) = to_r

  def digits(base = 10)
    radix = Core.whole(base)
    raise ArgumentError, radix < 0 ? "negative radix" : "invalid radix #{radix}" if radix < 2
    raise Math::DomainError, "out of domain" if self < 0
    return to_s(radix).bytes.reverse!.map! { |byte| Core.digit_value(byte) } if !Prim.int?(self) && radix <= 36

    result = []
    rest = self
    begin
      result << rest % radix
      rest /= radix
    end while rest > 0
    result
  end

  intrinsic def floor(digits = Prim.undefined) = Prim.undefined?(digits) ? self : self - self % __unit(digits)
  intrinsic def ceil(digits = Prim.undefined) = Prim.undefined?(digits) ? self : self + -self % __unit(digits)
  def truncate(digits = 0) = self < 0 ? ceil(digits) : floor(digits)

  def round(digits = Prim.undefined, half: :up)
    mode = Prim.same?(half, :up) ? half : Core.rounding_mode(half)
    return self if Prim.undefined?(digits)

    digits = Core.small_int(digits)
    return 0 if -digits > bit_length

    unit = __unit(digits)
    units, rest = abs.divmod(unit)
    units += 1 if rest * 2 > unit || (rest * 2 == unit && !units.__tie_stays?(mode))
    self < 0 ? -units * unit : units * unit
  end

  # What rounding to this many decimal places rounds to a multiple of.
  def __unit(digits) = 10**Core.most(-Core.small_int(digits), 0)

  # Whether a number halfway between this one and the next from zero rounds to this one.
  def __tie_stays?(mode) = mode == :down || (mode == :even && even?)

  def chr(encoding = nil)
    Core.outside_subset("Integer#chr with an encoding") if encoding
    raise RangeError, "bignum out of char range" unless Prim.int?(self)
    raise RangeError, "#{self} out of char range" unless Prim.below(self, 256)

    Core.byte_string(self, Prim.le(self, Core::DELETE) ? Core::US_ASCII : Core::BINARY)
  end

  def to_s(base = Prim.undefined)
    radix = Prim.undefined?(base) ? 10 : Core.radix(base)
    size = Prim.le(self, 0) ? 1 : 0
    rest = self
    until Prim.eq(rest, 0)
      size = Prim.plus(size, 1)
      rest = Prim.quot(rest, radix)
    end

    bytes = Prim.new_bytes(size)
    Prim.set_byte(bytes, 0, Prim.lt(self, 0) ? Core::MINUS : Core::DIGIT_0)
    position = size
    rest = self
    until Prim.eq(rest, 0)
      digit = Prim.rem(rest, radix)
      digit = Prim.minus(0, digit) if Prim.lt(digit, 0)
      position = Prim.minus(position, 1)
      Prim.set_byte(bytes, position, Prim.byte(Prim.get(Core::DIGITS, String, :bytes), digit))
      rest = Prim.quot(rest, radix)
    end
    Prim.new(String, size, bytes, nil, true)
  end
  alias inspect to_s
end

module Core
  DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"

  def self.rounding_mode(half)
    name = half.nil? ? "up" : Prim.is_a?(half, Symbol) ? half.name : try_to_str(half)
    return name.downcase.to_sym if Prim.is_a?(name, String) && %w[up down even].include?(name.downcase)

    raise ArgumentError, "invalid rounding mode: #{half}"
  end

  def self.radix(base)
    radix = int(base)
    raise ArgumentError, "invalid radix #{radix}" if radix < 2 || radix > 36

    radix
  end
end
