# What all numbers share, and the rare cases that their operators leave out of line.
class Numeric
  include Comparable

  intrinsic def +@ = self
  intrinsic def zero? = self == 0
  intrinsic def positive? = self > 0
  intrinsic def negative? = self < 0
  intrinsic def integer? = Prim.is_a?(self, Integer)
  def nonzero? = zero? ? nil : self
  def finite? = true
  def infinite? = nil
  def abs2 = self * self
  def real? = true
  def real = self
  def imaginary = 0
  def rectangular = [self, 0]
  def conjugate = self
  def angle = self < 0 ? Math::PI : 0
  def polar = [abs, angle]
  alias imag imaginary
  alias rect rectangular
  alias conj conjugate
  alias arg angle
  alias phase angle

  # Comparable's `==` would come back here.
  def <=>(other) = (0 if Prim.same?(self, other) || (Prim.overrides?(self, :==) && self == other))
  def coerce(other) = other.instance_of?(self.class) ? [other, self] : [Float(other), Float(self)]
  def -@ = coerce(0).then { |zero, number| zero - number }
  def abs = self < 0 ? -self : self
  def %(other) = self - other * div(other)
  def divmod(other) = [div(other), self % other]
  def quo(other) = Prim.float?(other) ? fdiv(other) : Core.checked(self, :to_r, to_r, Rational) / other
  def numerator = to_r.numerator
  def denominator = to_r.denominator
  def to_int = to_i
  def floor(...) = Float(self).floor(...)
  def ceil(...) = Float(self).ceil(...)
  def round(...) = Float(self).round(...)
  def truncate(...) = Float(self).truncate(...)
  alias magnitude abs
  alias modulo %

  def eql?(other) = Prim.same?(self, other) || (other.instance_of?(self.class) && !!(self == other))
  def dup = self
  def clone(freeze: nil) = Core.uncopied(self, freeze)

  def fdiv(other) = Core.parse_float(self) / other

  def div(other)
    raise ZeroDivisionError, "divided by 0" if other == 0

    (self / other).floor
  end

  def remainder(other)
    return __coerce(:remainder, other) unless other.is_a?(Numeric)
    return to_f.remainder(other) if Prim.exact?(self, Core::Large) && Prim.float?(other)

    rest = self % other
    return rest unless rest != 0 && ((self < 0 && other > 0) || (self > 0 && other < 0))

    Prim.float?(other) && other.infinite? ? self : rest - other
  end

  def step(limit = Prim.undefined, stride = Prim.undefined, to: Prim.undefined, by: Prim.undefined, &block)
    if !(Prim.undefined?(limit) || Prim.undefined?(to)) || !(Prim.undefined?(stride) || Prim.undefined?(by))
      raise ArgumentError, "the limit or the step is given twice"
    end

    last = Prim.undefined?(to) ? (limit unless Prim.undefined?(limit)) : to
    unit = Prim.undefined?(by) ? (Prim.undefined?(stride) ? 1 : stride) : by
    raise ArgumentError, "step can't be 0" if unit == 0
    unless Core.real?(self) && Core.real?(unit) && (Prim.nil?(last) || Core.real?(last))
      Core.outside_subset("Numeric#step with anything but Integers, Floats and Rationals")
    end
    unless block_given?
      written = Prim.undefined?(limit) ? [] : Prim.undefined?(stride) ? [limit] : [limit, stride]
      written = nil unless Prim.undefined?(to) && Prim.undefined?(by)
      return __sequence(written, self, last, unit, false) { |given| step(last, unit, &given) }
    end

    if Prim.float?(self) || Prim.float?(unit) || Prim.float?(last)
      to_f.__step(last ? Core.float(last) : unit * Float::INFINITY, Core.float(unit), false, &block)
    else
      __step(last, unit, &block)
    end
    self
  end

  # A loop over any kind of number. It has no end if `last` is nil.
  def __count(last, stride)
    rising = stride > 0
    number = self
    until last && (rising ? number > last : number < last)
      yield number
      number += stride
    end
    self
  end
  alias __step __count

  # Arithmetic with something that is not a number, which may know how to stand in for one.
  def __coerce(operator, other)
    unless other.respond_to?(:coerce)
      raise TypeError, "#{Core.operand(other)} can't be coerced into #{self.class}"
    end

    pair = other.coerce(self)
    raise TypeError, "coerce must return [x, y]" unless Prim.is_a?(pair, Array) && pair.size == 2

    operator.to_proc.call(pair[0], pair[1])
  end

  def __coerced_order(other) = other.respond_to?(:coerce) ? __coerce(:<=>, other) : nil

  # `<`, `<=`, `>` or `>=` with anything but a number that a Float holds exactly.
  def __compare(operator, other)
    if Prim.is_a?(other, Integer) || Prim.float?(other)
      order = self <=> other
      order ? operator.to_proc.call(order, 0) : false
    else
      answer = __coerce(operator, other) if other.respond_to?(:coerce)
      answer.nil? ? Core.cannot_compare(self, other) : answer
    end
  end

  # `==` in the same cases.
  def __equals?(other)
    return (self <=> other) == 0 if Prim.is_a?(other, Integer) || Prim.float?(other)

    other == self ? true : false
  end
end
