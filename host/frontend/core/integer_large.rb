# Integers beyond 63 bits. The host does their arithmetic, and gives a small Integer whenever the result fits one.
class Integer
  intrinsic def __words = 1

  def __large_sum(other) = Host.large_sum(self, other, __room_beside(other))
  def __large_difference(other) = Host.large_difference(self, other, __room_beside(other))
  def __large_product(other) = Host.large_product(self, other, Core.room_for_words(__words + other.__words))
  intrinsic def __room_beside(other) = Core.room_for_words(Core.most(__words, other.__words) + 1)

  # An operator with an Integer on the other side, where one of the two is large.
  intrinsic def __large(operator, other)
    case operator
    when :+ then __large_sum(other)
    when :- then __large_difference(other)
    when :* then __large_product(other)
    when :& then Host.large_and(self, other, __room_beside(other))
    when :| then Host.large_or(self, other, __room_beside(other))
    when :^ then Host.large_xor(self, other, __room_beside(other))
    else
      raise ZeroDivisionError, "divided by 0" if Prim.same?(other, 0)
      return Host.large_quotient(self, other, Core.room_for_words(__words)) if Prim.same?(operator, :/)

      Host.large_modulo(self, other, Core.room_for_words(other.__words))
    end
  end

  def __coerce(operator, other)
    return __large(operator, other) if Prim.is_a?(other, Integer)

    Prim.float?(other) ? operator.to_proc.call(to_f, other) : super
  end

  # Shifts left by any count, or right by a negative one.
  def __shift(count)
    return negative? ? -1 : 0 if zero? || count < -64 * __words
    raise RangeError, "shift width too big" if count.bit_length > 67

    Core.limit_bits(count)
    Host.large_shift(self, count, Core.room_for_words(__words + Core.most(count, 0) / 64 + 1))
  end
end

module Core
  # The most bits that an Integer may have. That is five million digits.
  BITS_MAX = 16_777_216

  class << self
    # An object for the host to put a result in.
    def room_for_words(count)
      limit_bits(64 * (count - 2))
      Prim.new(Large, 0, Prim.new_bytes(Prim.times(count, 8)))
    end

    intrinsic def limit_bits(count) = (past_limit("an Integer may have at most #{BITS_MAX} bits") if count > BITS_MAX)
  end

  # It stands in for each method of Integer that takes `self` to be small. To a program its class is Integer.
  class Large < Integer
    # The number of words, negative if the Integer is, and the words of its magnitude, lowest first.
    fields size: :int, digits: :bytes

    intrinsic def __negative? = Prim.lt(@size, 0)
    intrinsic def __words = __negative? ? Prim.minus(0, @size) : @size
    intrinsic def __fits_float? = false

    def +(other) = Prim.is_a?(other, Integer) ? __large(:+, other) : __coerce(:+, other)
    def -(other) = Prim.is_a?(other, Integer) ? __large(:-, other) : __coerce(:-, other)
    def *(other) = Prim.is_a?(other, Integer) ? __large(:*, other) : __coerce(:*, other)
    def /(other) = Prim.is_a?(other, Integer) ? __large(:/, other) : __coerce(:/, other)
    def %(other) = Prim.is_a?(other, Integer) ? __large(:%, other) : __coerce(:%, other)
    def &(other) = Prim.is_a?(other, Integer) ? __large(:&, other) : __not_bits(:&, other)
    def |(other) = Prim.is_a?(other, Integer) ? __large(:|, other) : __not_bits(:|, other)
    def ^(other) = Prim.is_a?(other, Integer) ? __large(:^, other) : __not_bits(:^, other)
    def **(exponent) = __power(exponent)
    def <<(count) = __shift(Core.whole(count))
    def >>(count) = __shift(-Core.whole(count))
    def [](bit, count = Prim.undefined) = Prim.undefined?(count) ? __bit(bit) : __bits(bit, count)
    def ~ = -1 - self
    def -@ = __large_product(-1)
    alias modulo %

    def <=>(other)
      return __negative? ? -1 : 1 if Prim.int?(other)

      Prim.exact?(other, Large) ? Host.large_order(self, other) : __order(other)
    end

    def <(other) = Prim.is_a?(other, Integer) ? (self <=> other) < 0 : __compare(:<, other)
    def <=(other) = Prim.is_a?(other, Integer) ? (self <=> other) <= 0 : __compare(:<=, other)
    def >(other) = Prim.is_a?(other, Integer) ? (self <=> other) > 0 : __compare(:>, other)
    def >=(other) = Prim.is_a?(other, Integer) ? (self <=> other) >= 0 : __compare(:>=, other)
    def ==(other) = Prim.int?(other) ? false : __equals?(other)
    def !=(other) = !(self == other)
    def eql?(other) = Prim.exact?(other, Large) && self == other
    def hash = Prim.xor(Host.hash(@digits, 8 * __words), @size)
    def object_id = Core.object_number(Prim.identity(self), self)
    alias === ==

    def abs = __negative? ? -self : self
    def succ = self + 1
    def pred = self - 1
    def zero? = false
    def odd? = Prim.byte(@digits, 0).odd?
    def even? = !odd?
    def bit_length = Host.large_bits(self)
    def size = (abs.bit_length + 7) / 8
    def to_f = Host.large_float(self)
    alias magnitude abs
    alias next succ

    def times(&block) = block_given? ? 0.upto(self - 1, &block) && self : __enumerator(:times) { |given| times(&given) }
    def upto(limit, &block) = block_given? ? __count(__limit(limit), 1, &block) : super
    def downto(limit, &block) = block_given? ? __count(__limit(limit), -1, &block) : super
    def __step(last, stride, &block) = __count(last, stride, &block)

    def to_s(base = Prim.undefined)
      radix = Prim.undefined?(base) ? 10 : Core.radix(base)
      bytes = Prim.new_bytes(64 * __words / (radix.bit_length - 1) + 2)
      Prim.new(String, Host.large_text(self, radix, bytes), bytes, nil, true)
    end
    alias inspect to_s
  end
end
