# Real functions. All but `sqrt` are host calls, which give the same bits on every machine.
module Math
  PI = 3.141592653589793
  E = 2.718281828459045

  class DomainError < ArgumentError; end

  module_function

  intrinsic def sqrt(x)
    value = Core.float(x)
    # Adding zero turns -0.0 into 0.0.
    Prim.flt(value, 0.0) ? Core.out_of_domain("sqrt") : Prim.sqrt(Prim.fadd(value, 0.0))
  end

  intrinsic def sin(x) = Host.sin(Core.float(x))
  intrinsic def cos(x) = Host.cos(Core.float(x))
  intrinsic def tan(x) = Host.tan(Core.float(x))
  intrinsic def atan(x) = Host.atan(Core.float(x))
  intrinsic def atan2(y, x) = Host.atan2(Core.float(y), Core.float(x))
  intrinsic def sinh(x) = Host.sinh(Core.float(x))
  intrinsic def cosh(x) = Host.cosh(Core.float(x))
  intrinsic def tanh(x) = Host.tanh(Core.float(x))
  intrinsic def exp(x) = Host.exp(Core.float(x))
  intrinsic def cbrt(x) = Host.cbrt(Core.float(x))
  intrinsic def erf(x) = Host.erf(Core.float(x))
  intrinsic def hypot(x, y) = Host.hypot(Core.float(x), Core.float(y))
  intrinsic def erfc(x) = Host.erfc(Core.float(x))
  intrinsic def asinh(x) = Host.asinh(Core.float(x))
  intrinsic def expm1(x) = Host.expm1(Core.float(x))

  def acosh(x) = Host.acosh(Core.in_domain("acosh", x, 1.0, Float::INFINITY))
  def atanh(x) = Host.atanh(Core.in_domain("atanh", x, -1.0, 1.0))
  def log1p(x) = Host.log1p(Core.in_domain("log1p", x, -1.0, Float::INFINITY))
  def asin(x) = Host.asin(Core.in_domain("asin", x, -1.0, 1.0))
  def acos(x) = Host.acos(Core.in_domain("acos", x, -1.0, 1.0))
  def log2(x) = Core.logarithm("log2", x, 1.0) { |value| Host.log2(value) }
  def log10(x) = Core.logarithm("log10", x, 0.3010299956639812) { |value| Host.log10(value) }
  def ldexp(x, exponent) = Host.ldexp(Core.float(x), Core.small_int(exponent))

  # As in CRuby, small factorials are exact.
  def gamma(x)
    value = Core.float(x)
    return Host.tgamma(value) unless value == Prim.ffloor(value) && value != 0.0

    Core.out_of_domain("gamma") if value < 0.0
    value <= 23.0 ? Core.falling_product(value.to_i - 1, value.to_i - 1).to_f : Host.tgamma(value)
  end

  def lgamma(x)
    value = Core.float(x)
    Core.out_of_domain("lgamma") if value == -Float::INFINITY
    is_negative = value == 0.0 ? 1.0 / value < 0.0 : value < 0.0 && value != value.floor && value.floor.odd?
    [Host.lgamma(value), is_negative ? -1 : 1]
  end

  def frexp(x)
    value = Core.float(x)
    return [value, value.finite? ? 0 : -1] if value == 0.0 || !value.finite?

    exponent = value.__exponent + value.__mantissa.abs.bit_length
    [Host.ldexp(value, -exponent), exponent]
  end

  def log(x, base = Prim.undefined)
    natural = Core.logarithm("log", x, 0.6931471805599453) { |value| Host.log(value) }
    Prim.undefined?(base) ? natural : natural / Math.log(base)
  end
end

module Core
  class << self
    intrinsic def in_domain(function, x, low, high)
      value = float(x)
      Prim.flt(value, low) || Prim.fgt(value, high) ? out_of_domain(function) : value
    end

    # The block takes the logarithm of a Float. An Integer that is too large for one is shifted first.
    def logarithm(function, x, of_two)
      shift = Prim.exact?(x, Large) && x > 0 && x.bit_length >= Float::MAX_EXP - 1 ? x.bit_length - Float::MANT_DIG : 0
      return yield(in_domain(function, x, 0.0, Float::INFINITY)) if Prim.eq(shift, 0)

      yield((x >> shift).to_f) + shift * of_two
    end

    def out_of_domain(function) = raise(Math::DomainError, "Numerical argument is out of domain - #{function}")
  end
end
