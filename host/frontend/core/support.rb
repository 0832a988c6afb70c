# What the whole library shares. Primitives check nothing, so every value that comes from the user's program passes
# a class test or one of these conversions before it reaches one.
module Core
  INT_MAX = 4_611_686_018_427_387_903
  # The most elements or bytes that one row can hold.
  LENGTH_MAX = 2_147_483_647
  # Up to this many bytes are compared, searched or hashed in Ruby. For more, a call to the host pays.
  SHORT_TEXT = 32
  # A part of an Array or String with up to this many elements or bytes is always a copy.
  SHORT_PART = 256
  # An odd number near 2^63 divided by the square of the golden ratio. Multiplying by it scatters nearby keys.
  SCATTER = 0x30e4_4323_405a_c1f5

  class << self
    intrinsic def int(value) = Prim.int?(value) ? value : convert_to_int(value)
    intrinsic def string(value) = Prim.is_a?(value, String) ? value : cannot_convert(value, String)
    intrinsic def array(value) = Prim.is_a?(value, Array) ? value : cannot_convert(value, Array)
    def table(value) = Prim.is_a?(value, Hash) ? value : cannot_convert(value, Hash)

    intrinsic def float(value)
      return value if Prim.float?(value)

      Prim.int?(value) ? Prim.to_float(value) : cannot_convert(value, Float)
    end

    # The size of a new Array or String.
    intrinsic def length(value)
      Prim.int?(value) && Prim.below(value, LENGTH_MAX) ? value : convert_to_length(value)
    end

    # A number of elements to take or drop.
    def amount(value)
      amount = int(value)
      raise ArgumentError, "negative array size" if Prim.lt(amount, 0)

      amount
    end

    def convert_to_int(value) = Prim.float?(value) ? value.to_i : cannot_convert(value, Integer)

    def convert_to_length(value)
      length = amount(value)
      return length if length < LENGTH_MAX

      message = "an Array or String of size #{length} is too large"
      Host.limit(message.__bytes, message.bytesize)
    end

    def cannot_convert(value, target)
      if value.respond_to?(:to_str) || value.respond_to?(:to_ary) || value.respond_to?(:to_int)
        outside_subset("the implicit conversion of #{value.class} into #{target}") unless built_in?(value)
      end
      raise TypeError, "no implicit conversion from nil to integer" if value.nil? && target == Integer
      raise TypeError, "can't convert #{describe(value)} into Float" if target == Float

      raise TypeError, "no implicit conversion of #{describe(value)} into #{target}"
    end

    def built_in?(value) = value.is_a?(String) || value.is_a?(Array) || value.is_a?(Numeric)

    # How error messages name a value.
    def describe(value) = value.nil? || true.equal?(value) || false.equal?(value) ? value.inspect : value.class.to_s

    # What `to_s` gives, even if the user's version gives something other than a String.
    intrinsic def text(value)
      text = value.to_s
      Prim.is_a?(text, String) ? text : value.__address_text
    end

    # Equality as collections use it: a value always equals itself.
    intrinsic def equals?(a, b)
      Prim.same?(a, b) || (Prim.int?(a) && Prim.int?(b) ? false : a == b)
    end

    # Whether `a` sorts after `b`.
    intrinsic def after?(a, b)
      if Prim.int?(a) && Prim.int?(b)
        Prim.gt(a, b)
      elsif Prim.float?(a) && Prim.float?(b) && Prim.feq(a, a) && Prim.feq(b, b)
        Prim.fgt(a, b)
      else
        Prim.gt(compare(a, b), 0)
      end
    end

    def compare(a, b) = order(a <=> b, a, b)

    # The answer of `a <=> b` or of a sorting block, as an Integer.
    intrinsic def order(answer, a, b) = Prim.int?(answer) ? answer : convert_to_order(answer, a, b)

    def convert_to_order(answer, a, b)
      cannot_compare(a, b) if answer.nil?
      return 1 if answer > 0

      answer < 0 ? -1 : 0
    end

    def cannot_compare(a, b)
      raise ArgumentError, "comparison of #{a.class} with #{b.is_a?(Numeric) ? b.inspect : describe(b)} failed"
    end

    intrinsic def least(a, b) = Prim.lt(a, b) ? a : b
    intrinsic def most(a, b) = Prim.gt(a, b) ? a : b

    # A hash code of 32 bits, each of which depends on the whole of an Integer.
    intrinsic def scatter(bits) = Prim.ushr(Prim.wrap_mul(Prim.xor(bits, Prim.shr(bits, 32)), SCATTER), 31)

    def frozen(object) = raise(FrozenError, "can't modify frozen #{object.class}: #{object.inspect}")

    # Ends the program as every other Integer overflow does.
    def overflow = Prim.add(INT_MAX, 1)

    # Ends the program, which no `rescue` can prevent.
    def outside_subset(what) = Host.unsupported(what.__bytes, what.bytesize)

    def uncaught(exception)
      Host.exit(exception.status) if Prim.is_a?(exception, SystemExit)
      report = begin
        exception.full_message
      rescue Exception
        "its message raised another exception (#{exception.class})"
      end
      Host.uncaught(report.__bytes, report.bytesize)
    end
  end
end
