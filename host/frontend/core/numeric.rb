# What Integer and Float share, and the rare cases that their operators leave out of line.
class Numeric
  include Comparable

  intrinsic def +@ = self
  intrinsic def zero? = self == 0
  intrinsic def positive? = self > 0
  intrinsic def negative? = self < 0
  intrinsic def integer? = Prim.int?(self)
  def nonzero? = zero? ? nil : self
  def finite? = true
  def infinite? = nil
  def abs2 = self * self
  def fdiv(other) = to_f / other

  def div(other)
    raise ZeroDivisionError, "divided by 0" if other == 0

    (self / other).floor
  end

  def remainder(other)
    rest = self % other
    rest != 0 && (self < 0) != (other < 0) ? rest - other : rest
  end

  def step(limit = nil, stride = 1, to: limit, by: stride, &block)
    raise ArgumentError, "step can't be 0" if by == 0
    return __enumerator { |given| step(to, by, &given) } unless block_given?

    if Prim.int?(self) && Prim.int?(by) && (Prim.int?(to) || Prim.nil?(to))
      __step(to || (Prim.gt(by, 0) ? Core::INT_MAX : -Core::INT_MAX), by, &block)
    else
      to_f.__step(to ? Core.float(to) : by * Float::INFINITY, Core.float(by), false, &block)
    end
    self
  end

  # Arithmetic with something that is not a number, which may know how to stand in for one.
  def __coerce(operator, other)
    unless other.respond_to?(:coerce)
      raise TypeError, "#{Core.describe(other)} can't be coerced into #{self.class}"
    end

    left, right = other.coerce(self)
    operator.to_proc.call(left, right)
  end

  # `<`, `<=`, `>` or `>=` with anything but a number that a Float holds exactly.
  def __compare(operator, other)
    if Prim.int?(other) || Prim.float?(other)
      order = self <=> other
      order ? operator.to_proc.call(order, 0) : false
    else
      other.respond_to?(:coerce) ? __coerce(operator, other) : Core.cannot_compare(self, other)
    end
  end

  # `==` in the same cases.
  def __equals?(other)
    return (self <=> other) == 0 if Prim.int?(other) || Prim.float?(other)

    other == self ? true : false
  end
end
