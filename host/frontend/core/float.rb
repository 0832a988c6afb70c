# IEEE 754 doubles.
class Float
  include Core::Immediate

  INFINITY = Prim.fdiv(1.0, 0.0)
  NAN = Prim.fdiv(0.0, 0.0)
  EPSILON = 2.220446049250313e-16
  MAX = 1.7976931348623157e+308
  MIN = 2.2250738585072014e-308
  DIG = 15
  MANT_DIG = 53
  RADIX = 2
  MAX_EXP = 1024
  MIN_EXP = -1021
  MAX_10_EXP = 308
  MIN_10_EXP = -307

  intrinsic def +(other)
    return Prim.fadd(self, other) if Prim.float?(other)

    Prim.int?(other) ? Prim.fadd(self, Prim.to_float(other)) : __coerce(:+, other)
  end

  intrinsic def -(other)
    return Prim.fsub(self, other) if Prim.float?(other)

    Prim.int?(other) ? Prim.fsub(self, Prim.to_float(other)) : __coerce(:-, other)
  end

  intrinsic def *(other)
    return Prim.fmul(self, other) if Prim.float?(other)

    Prim.int?(other) ? Prim.fmul(self, Prim.to_float(other)) : __coerce(:*, other)
  end

  intrinsic def /(other)
    return Prim.fdiv(self, other) if Prim.float?(other)

    Prim.int?(other) ? Prim.fdiv(self, Prim.to_float(other)) : __coerce(:/, other)
  end

  intrinsic def <(other)
    return Prim.flt(self, other) if Prim.float?(other)

    Prim.int?(other) && other.__fits_float? ? Prim.flt(self, Prim.to_float(other)) : __compare(:<, other)
  end

  intrinsic def <=(other)
    return Prim.fle(self, other) if Prim.float?(other)

    Prim.int?(other) && other.__fits_float? ? Prim.fle(self, Prim.to_float(other)) : __compare(:<=, other)
  end

  intrinsic def >(other)
    return Prim.fgt(self, other) if Prim.float?(other)

    Prim.int?(other) && other.__fits_float? ? Prim.fgt(self, Prim.to_float(other)) : __compare(:>, other)
  end

  intrinsic def >=(other)
    return Prim.fge(self, other) if Prim.float?(other)

    Prim.int?(other) && other.__fits_float? ? Prim.fge(self, Prim.to_float(other)) : __compare(:>=, other)
  end

  intrinsic def ==(other)
    return Prim.feq(self, other) if Prim.float?(other)

    Prim.int?(other) && other.__fits_float? ? Prim.feq(self, Prim.to_float(other)) : __equals?(other)
  end
  alias === ==

  def <=>(other)
    if Prim.float?(other)
      return -1 if Prim.flt(self, other)
      return 1 if Prim.fgt(self, other)

      0 if Prim.feq(self, other)
    elsif Prim.is_a?(other, Integer)
      -other.__order(self) unless nan?
    elsif infinite? && other.respond_to?(:infinite?)
      theirs = other.infinite?
      theirs && (Core.order(theirs, self, other) < 0) == (self < 0.0) ? 0 : infinite?
    else
      __coerced_order(other)
    end
  end

  def coerce(other) = [Float(other), self]
  def __coerce(operator, other) = Prim.is_a?(other, Integer) ? operator.to_proc.call(self, other.to_f) : super
  def quo(other) = self / other
  alias fdiv quo

  intrinsic def eql?(other) = Prim.float?(other) && Prim.feq(self, other)
  intrinsic def hash = Prim.float_bits(self)

  def %(other)
    return __coerce(:%, other) unless Prim.float?(other) || Prim.int?(other)

    divisor = Core.float(other)
    raise ZeroDivisionError, "divided by 0" if Prim.feq(divisor, 0.0)

    rest = Host.fmod(self, divisor)
    Prim.flt(Prim.fmul(rest, divisor), 0.0) ? Prim.fadd(rest, divisor) : rest
  end
  alias modulo %

  def divmod(other)
    return __coerce(:divmod, other) unless Prim.float?(other) || Prim.int?(other)

    rest = self % other
    [finite? && other.infinite? ? (rest == self ? 0 : -1) : ((self - rest) / other).round, rest]
  end

  intrinsic def **(exponent) = Prim.same?(exponent, 2) ? Prim.fmul(self, self) : __power(exponent)

  def __power(exponent)
    return Host.pow(self, Prim.to_float(exponent)) if Prim.int?(exponent)
    return __coerce(:**, exponent) unless Prim.float?(exponent)
    return Prim.sqrt(self) if Prim.feq(exponent, 0.5) && Prim.fgt(self, 0.0)

    if Prim.flt(self, 0.0) && Prim.flt(Prim.ffloor(exponent), exponent)
      Core.outside_subset("a Complex result of **")
    end
    Host.pow(self, exponent)
  end

  intrinsic def -@ = Prim.fneg(self)
  intrinsic def abs = Prim.fabs(self)
  intrinsic def nan? = Prim.not(Prim.feq(self, self))
  intrinsic def finite? = Prim.flt(Prim.fabs(self), INFINITY)
  intrinsic def to_f = self
  intrinsic def to_i = Prim.flt(Prim.fabs(self), 4_611_686_018_427_387_904.0) ? Prim.to_int(self) : __large_integer
  alias magnitude abs
  alias to_int to_i

  def __large_integer = __mantissa << __exponent

  # It equals `__mantissa * 2**__exponent`.
  def __mantissa = finite? ? Prim.to_int(Host.ldexp(self, -__exponent)) : raise(FloatDomainError, to_s)
  def __exponent = Core.most(Prim.and(Prim.shr(Prim.float_bits(self), 52), 0x7ff), 1) - 1075

  def next_float
    return self == -INFINITY ? -MAX : self unless finite?

    # Towards zero from a power of two, the gap is half as wide.
    narrows = __mantissa == -(1 << 52) && self != -MIN
    following = self + Host.ldexp(narrows ? 0.5 : 1.0, __exponent)
    following == 0.0 ? -0.0 : following
  end

  def prev_float = -(-self).next_float
  def angle = nan? ? self : Prim.flt(Prim.copysign(1.0, self), 0.0) ? Math::PI : 0
  alias arg angle
  alias phase angle

  def infinite?
    self <=> 0.0 if abs == INFINITY
  end

  intrinsic def floor(digits = Prim.undefined)
    Prim.undefined?(digits) ? Prim.ffloor(self).to_i : __floor(Core.small_int(digits))
  end

  intrinsic def ceil(digits = Prim.undefined)
    Prim.undefined?(digits) ? Prim.fceil(self).to_i : __ceil(Core.small_int(digits))
  end

  def truncate(digits = 0) = self < 0.0 ? ceil(digits) : floor(digits)

  def __floor(digits) = digits > 0 ? Host.floor_to(self, digits) : floor.floor(digits)
  def __ceil(digits) = digits > 0 ? Host.ceil_to(self, digits) : ceil.ceil(digits)

  intrinsic def round(digits = Prim.undefined, half: Prim.undefined)
    return __round_half(Prim.undefined?(digits) ? 0 : digits, half) unless Prim.undefined?(half)
    return __round(Core.small_int(digits)) unless Prim.undefined?(digits)

    # Adding a whole 0.5 would carry the Float just below 0.5 up to 1.
    Prim.fadd(self, Prim.copysign(0.49999999999999994, self)).to_i
  end

  def __round(digits)
    return Host.round_to(self, digits) if digits > 0

    digits == 0 ? round : to_i.round(digits)
  end

  def __round_half(digits, half)
    half = Core.rounding_mode(half)
    return round(digits) if half == :up

    digits = Core.small_int(digits)
    return to_i.round(digits, half:) if digits < 0
    return __round_tie(digits, half) if digits > 0

    whole = to_i
    (self - whole).abs == 0.5 && whole.__tie_stays?(half) ? whole : round
  end

  # CRuby finds a tie in one way for `:even` and in another for `:down`.
  def __round_tie(digits, half)
    rounded = round(digits)
    return rounded if rounded == self || !finite?

    Core.outside_subset("Float#round to over 14 digits with half:") if digits > 14
    unit = 10.0**digits
    # For `:even`, CRuby scales the whole part and the fraction one by one.
    whole = half == :even ? abs.floor * unit : 0.0
    scaled = (half == :even ? abs - abs.floor : abs) * unit
    units = whole.to_i + scaled.floor
    rest = scaled - scaled.floor
    is_tie = half == :even ? rest == 0.5 || (rest < 0.5 && (units + 0.5) / unit <= abs) : (units + 0.5) / unit >= abs
    units += 1 if is_tie ? !units.__tie_stays?(half) : rest >= 0.5
    Prim.copysign(units / unit, self)
  end

  def to_s
    bytes = Prim.new_bytes(32)
    Prim.new(String, Host.float_text(self, bytes), bytes, nil, true)
  end
  alias inspect to_s

  # Multiplies instead of adding up, and allows for rounding error when it counts the steps.
  def __step(last, stride, exclusive)
    return (yield self if stride > 0.0 ? self <= last : self >= last) if stride.infinite?

    steps = (last - self) / stride
    slack = (abs + last.abs + (last - self).abs) / stride.abs * EPSILON
    slack = 0.5 if slack > 0.5
    i = 0.0
    while i <= steps + slack
      value = i * stride + self
      overshoots = stride > 0.0 ? value >= last : value <= last
      return if overshoots && exclusive

      yield overshoots ? last : value
      i += 1.0
    end
  end
end
