# The operators and loops of small Integers, which have 63 bits. integer_large.rb has those of the others.
class Integer
  include Core::Immediate

  intrinsic def +(other)
    return Prim.add(self, other) if Prim.int?(other)

    Prim.float?(other) ? Prim.fadd(Prim.to_float(self), other) : __coerce(:+, other)
  end

  intrinsic def -(other)
    return Prim.sub(self, other) if Prim.int?(other)

    Prim.float?(other) ? Prim.fsub(Prim.to_float(self), other) : __coerce(:-, other)
  end

  intrinsic def *(other)
    return Prim.mul(self, other) if Prim.int?(other)

    Prim.float?(other) ? Prim.fmul(Prim.to_float(self), other) : __coerce(:*, other)
  end

  intrinsic def <(other)
    return Prim.lt(self, other) if Prim.int?(other)

    Prim.float?(other) && __fits_float? ? Prim.flt(Prim.to_float(self), other) : __compare(:<, other)
  end

  intrinsic def <=(other)
    return Prim.le(self, other) if Prim.int?(other)

    Prim.float?(other) && __fits_float? ? Prim.fle(Prim.to_float(self), other) : __compare(:<=, other)
  end

  intrinsic def >(other)
    return Prim.gt(self, other) if Prim.int?(other)

    Prim.float?(other) && __fits_float? ? Prim.fgt(Prim.to_float(self), other) : __compare(:>, other)
  end

  intrinsic def >=(other)
    return Prim.ge(self, other) if Prim.int?(other)

    Prim.float?(other) && __fits_float? ? Prim.fge(Prim.to_float(self), other) : __compare(:>=, other)
  end

  intrinsic def ==(other)
    return Prim.eq(self, other) if Prim.int?(other)

    Prim.float?(other) && __fits_float? ? Prim.feq(Prim.to_float(self), other) : __equals?(other)
  end
  alias === ==

  intrinsic def !=(other) = Prim.not(Prim.int?(other) ? Prim.eq(self, other) : self == other)

  intrinsic def <=>(other)
    return __order(other) unless Prim.int?(other)
    return -1 if Prim.lt(self, other)

    Prim.gt(self, other) ? 1 : 0
  end

  # Whether it lies between -2^53 and 2^53, where Floats have no gaps.
  intrinsic def __fits_float? = Prim.below(Prim.wrap_add(self, 0x20_0000_0000_0000), 0x40_0000_0000_0000)

  def __order(other)
    return other.__negative? ? 1 : -1 if Prim.exact?(other, Core::Large)
    return __coerced_order(other) unless Prim.float?(other)
    return -other.infinite? if other.infinite?

    rounded = to_f
    rounded == other ? self <=> other.to_i : rounded <=> other
  end

  # Division rounds down. With a constant divisor, all but one of these cases fold away.
  intrinsic def /(other)
    if Prim.int?(other) && Prim.gt(other, 0)
      return Prim.shr(self, Prim.minus(63, Prim.clz(other))) if Prim.eq(Prim.and(other, Prim.minus(other, 1)), 0)

      Prim.ge(self, 0) ? Prim.quot(self, other) : Prim.minus(Prim.quot(Prim.plus(self, 1), other), 1)
    else
      Prim.float?(other) ? Prim.fdiv(Prim.to_float(self), other) : __divide(other)
    end
  end

  intrinsic def %(other)
    return __modulo(other) unless Prim.int?(other) && Prim.gt(other, 0)

    mask = Prim.minus(other, 1)
    return Prim.and(self, mask) if Prim.eq(Prim.and(other, mask), 0)

    rest = Prim.rem(self, other)
    Prim.lt(rest, 0) ? Prim.plus(rest, other) : rest
  end
  alias modulo %

  def __divide(other)
    return __coerce(:/, other) unless Prim.int?(other)
    raise ZeroDivisionError, "divided by 0" if Prim.eq(other, 0)

    return -self if Prim.eq(other, -1)

    quotient = Prim.quot(self, other)
    Prim.gt(Prim.rem(self, other), 0) ? Prim.minus(quotient, 1) : quotient
  end

  def __modulo(other)
    return __coerce(:%, other) unless Prim.int?(other)
    raise ZeroDivisionError, "divided by 0" if Prim.eq(other, 0)

    rest = Prim.rem(self, other)
    Prim.gt(rest, 0) ? Prim.plus(rest, other) : rest
  end

  intrinsic def **(exponent) = Prim.same?(exponent, 2) ? Prim.mul(self, self) : __power(exponent)

  intrinsic def &(other) = Prim.int?(other) ? Prim.and(self, other) : __not_bits(:&, other)
  intrinsic def |(other) = Prim.int?(other) ? Prim.or(self, other) : __not_bits(:|, other)
  intrinsic def ^(other) = Prim.int?(other) ? Prim.xor(self, other) : __not_bits(:^, other)
  intrinsic def ~ = Prim.xor(self, -1)

  def __not_bits(operator, other)
    raise TypeError, "#{other} can't be coerced into Integer" if Prim.float?(other)

    __coerce(operator, other)
  end

  intrinsic def <<(count)
    Prim.int?(count) && Prim.below(count, 62) ? Prim.mul(self, Prim.shl(1, count)) : __shift(Core.whole(count))
  end

  intrinsic def >>(count)
    Prim.int?(count) && Prim.below(count, 64) ? Prim.shr(self, count) : __shift(-Core.whole(count))
  end

  intrinsic def [](bit, count = Prim.undefined)
    return __bits(bit, count) unless Prim.undefined?(count)

    Prim.int?(bit) && Prim.below(bit, 64) ? Prim.and(Prim.shr(self, bit), 1) : __bit(bit)
  end

  intrinsic def -@ = Prim.sub(0, self)
  intrinsic def abs = Prim.lt(self, 0) ? Prim.sub(0, self) : self
  intrinsic def succ = Prim.add(self, 1)
  intrinsic def pred = Prim.sub(self, 1)
  intrinsic def zero? = Prim.eq(self, 0)
  intrinsic def even? = Prim.eq(Prim.and(self, 1), 0)
  intrinsic def odd? = Prim.eq(Prim.and(self, 1), 1)
  intrinsic def to_i = self
  intrinsic def to_f = Prim.to_float(self)
  intrinsic def hash = self
  intrinsic def eql?(other) = Prim.same?(self, other)
  def object_id = self * 2 + 1
  alias magnitude abs
  alias next succ
  alias to_int to_i
  alias ord to_i

  def times
    return __enumerator(:times) { |block| times(&block) } unless block_given?

    i = 0
    while Prim.lt(i, self)
      yield i
      i = Prim.plus(i, 1)
    end
    self
  end

  # These loops test before they count, so that the counter never passes the limit and cannot overflow.
  def upto(limit)
    return __enumerator(:upto, limit) { |block| upto(limit, &block) } unless block_given?
    return __count(__limit(limit), 1) { |i| yield i } unless Prim.int?(limit)
    return self if Prim.gt(self, limit)

    i = self
    while true
      yield i
      return self unless Prim.lt(i, limit)

      i = Prim.plus(i, 1)
    end
  end

  def downto(limit)
    return __enumerator(:downto, limit) { |block| downto(limit, &block) } unless block_given?
    return __count(__limit(limit), -1) { |i| yield i } unless Prim.int?(limit)
    return self if Prim.lt(self, limit)

    i = self
    while true
      yield i
      return self unless Prim.gt(i, limit)

      i = Prim.minus(i, 1)
    end
  end

  def __step(last, stride)
    turn = Prim.sub(last, stride) if Prim.int?(last) && Prim.int?(stride)
    return __count(last, stride) { |i| yield i } unless Prim.int?(turn)

    rising = Prim.gt(stride, 0)
    return if rising ? Prim.gt(self, last) : Prim.lt(self, last)

    i = self
    while true
      yield i
      return if rising ? Prim.gt(i, turn) : Prim.lt(i, turn)

      i = Prim.plus(i, stride)
    end
  end

  def __limit(limit) = limit.nil? ? Core.cannot_compare(self, limit) : limit
end
