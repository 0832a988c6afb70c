# What the whole library shares.
module Core
  INT_MAX = 4_611_686_018_427_387_903
  # The most elements or bytes that one row can hold.
  LENGTH_MAX = 2_147_483_647
  # Up to this many bytes are compared, searched or hashed in Ruby. For more, a call to the host pays.
  SHORT_TEXT = 12
  # A part of an Array or String with up to this many elements or bytes is always a copy.
  SHORT_PART = 256
  # Up to this many elements are moved within an Array without a call to the host.
  SHORT_MOVE = 24
  # An odd number near 2^63 divided by the square of the golden ratio. Multiplying by it scatters nearby keys.
  SCATTER = 0x30e4_4323_405a_c1f5

  class << self
    # How error messages name a value.
    def describe(value) = value.nil? || true.equal?(value) || false.equal?(value) ? value.inspect : value.class.to_s

    # The same in errors of arithmetic and comparison.
    def operand(value) = number?(value) || Prim.exact?(value, Symbol) ? value.inspect : describe(value)

    # What `inspect` gives, as a String.
    def inspected(value) = text(value.inspect)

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

    # The same as `after?(b, a)`, except that it is `a` that is asked.
    intrinsic def before?(a, b)
      if Prim.int?(a) && Prim.int?(b)
        Prim.lt(a, b)
      elsif Prim.float?(a) && Prim.float?(b) && Prim.feq(a, a) && Prim.feq(b, b)
        Prim.flt(a, b)
      else
        Prim.lt(compare(a, b), 0)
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

    # `a <=> b`, when only `b` could know.
    def reversed_order(a, b)
      answer = unless_cyclic(a, :<=>, nil) { b <=> a }
      -order(answer, a, b) unless answer.nil?
    end

    def cannot_compare(a, b)
      raise ArgumentError, "comparison of #{a.class} with #{operand(b)} failed"
    end

    intrinsic def number?(value) = Prim.int?(value) || Prim.float?(value)
    intrinsic def real?(value) = number?(value) || Prim.exact?(value, Large) || Prim.exact?(value, Rational)
    intrinsic def least(a, b) = Prim.lt(a, b) ? a : b
    intrinsic def most(a, b) = Prim.gt(a, b) ? a : b

    # A hash code of 32 bits, each of which depends on the whole of an Integer.
    intrinsic def scatter(bits) = Prim.ushr(Prim.wrap_mul(Prim.xor(bits, Prim.shr(bits, 32)), SCATTER), 31)

    def frozen(object)
      mark = Prim.get(object, Hash, :frozen) if Prim.is_a?(object, Hash)
      object = mark if mark && !true.equal?(mark)
      text = unless_cyclic(object, :frozen, " ...") { object.inspect }
      raise FrozenError, "can't modify frozen #{object.class}: #{text}"
    end

    def need_proc = fail(ArgumentError, "tried to create Proc object without a block")
    def need_block(method) = raise(ArgumentError, "tried to call #{method} without a block")

    # Ends the program, which no `rescue` can prevent.
    def outside_subset(what) = Host.unsupported(what.__bytes, what.bytesize)

    def past_limit(message) = Host.limit(message.__bytes, message.bytesize)

    def uncaught(exception)
      Host.exit(exception.status) if Prim.is_a?(exception, SystemExit)
      report = begin
        "#{exception.message} (#{exception.class})"
      rescue Exception
        "its message raised another exception (#{exception.class})"
      end
      Host.uncaught(report.__bytes, report.bytesize)
    end
  end
end
