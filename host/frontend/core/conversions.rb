# Implicit conversions. Primitives check nothing, so every value that comes from the user's program passes a class
# test or one of these before it reaches one. Use the result: it need not be the value that was passed.
module Core
  class << self
    intrinsic def int(value) = Prim.int?(value) ? value : convert_to_int(value)
    intrinsic def string(value) = Prim.is_a?(value, String) ? value : insist(try_to_str(value), String)
    intrinsic def array(value) = Prim.is_a?(value, Array) ? value : insist(try_to_ary(value), Array)
    def table(value) = Prim.is_a?(value, Hash) ? value : insist(try_to_hash(value), Hash)

    intrinsic def float(value)
      return value if Prim.float?(value)

      Prim.int?(value) ? Prim.to_float(value) : convert_to_float(value)
    end

    # The size of a new Array or String.
    intrinsic def length(value)
      Prim.int?(value) && Prim.below(value, LENGTH_MAX) ? value : convert_to_length(value)
    end

    # A number of elements.
    def amount(value, if_negative = "negative array size")
      amount = int(value)
      fail(ArgumentError, if_negative) if Prim.lt(amount, 0)

      amount
    end

    intrinsic def to_take(value) = amount(value, "attempt to take negative size")
    intrinsic def to_drop(value) = amount(value, "attempt to drop negative size")

    # An argument that CRuby keeps in 32 bits.
    intrinsic def small_int(value)
      number = int(value)
      Prim.below(Prim.wrap_add(number, 0x8000_0000), 0x1_0000_0000) ? number : too_big(number)
    end

    # An Integer of any size.
    def whole(value)
      return value if Prim.is_a?(value, Integer)
      raise TypeError, "no implicit conversion from nil to integer" if value.nil?

      insist(value.respond_to?(:to_int) ? converted(value, :to_int, value.to_int, Integer) : value, Integer)
    end

    def too_big(number) = raise(RangeError, "integer #{number} too big to convert to 'int'")

    # Only a program that could have a Regexp pays for this test.
    intrinsic def regexp?(value) = Prim.regexps? && Prim.is_a?(value, Regexp)

    # A String where CRuby would take a Regexp too.
    intrinsic def matcher(value) = Prim.is_a?(value, String) ? value : convert_to_matcher(value)

    def convert_to_matcher(value)
      text = try_to_str(value)
      Prim.is_a?(text, String) ? text : raise(TypeError, "wrong argument type #{describe(value)} (expected Regexp)")
    end

    # The name of a method.
    def symbol(value) = Prim.is_a?(value, Symbol) ? value : convert_to_symbol(value)

    def convert_to_symbol(value)
      text = try_to_str(value)
      Prim.is_a?(text, String) ? text.to_sym : raise(TypeError, "#{value.inspect} is not a symbol nor a string")
    end

    # CRuby takes 64 bits. As an index or a count, the nearest small Integer means the same.
    def convert_to_int(value)
      if Prim.float?(value) && !Prim.flt(Prim.fabs(value), 9.223372036854775807e18)
        raise RangeError, "float #{format("%.10g", value)} out of range of integer"
      end
      number = whole(value)
      return number if Prim.int?(number)
      raise RangeError, "bignum too big to convert into 'long'" if number.bit_length > 63

      number < 0 ? -INT_MAX : INT_MAX
    end

    # What an object's `hash` gave, as a small Integer.
    intrinsic def hash_bits(code) = Prim.int?(code) ? code : whole(code).hash

    def convert_to_float(value)
      cannot_convert(value, Float) unless value.is_a?(Numeric)
      by_to_f(value)
    end

    def by_to_f(value)
      value && value.respond_to?(:to_f) ? checked(value, :to_f, value.to_f, Float) : cannot_convert(value, Float)
    end

    def convert_to_length(value)
      length = amount(value)
      return length if length < LENGTH_MAX

      past_limit("an Array or String of size #{length} is too large")
    end

    # These give the value itself if it offers no conversion.
    def try_to_str(value)
      return value if Prim.is_a?(value, String) || !value.respond_to?(:to_str)

      converted(value, :to_str, value.to_str, String)
    end

    def try_to_ary(value)
      return value if Prim.is_a?(value, Array) || !value.respond_to?(:to_ary)

      converted(value, :to_ary, value.to_ary, Array)
    end

    def try_to_hash(value)
      return value if Prim.is_a?(value, Hash) || !value.respond_to?(:to_hash)

      converted(value, :to_hash, value.to_hash, Hash)
    end

    # A conversion may give nil to decline.
    def converted(value, name, result, target) = Prim.nil?(result) ? value : checked(value, name, result, target)

    # The result of converting a value by the method of this name.
    def checked(value, name, result, target)
      return result if target.__instance?(result)

      raise TypeError, "can't convert #{value.class} to #{target} (#{value.class}##{name} gives #{result.class})"
    end

    def cannot_convert(value, target) = raise(TypeError, "can't convert #{describe(value)} into #{target}")

    def insist(value, target)
      return value if target.__instance?(value)

      raise TypeError, "no implicit conversion of #{describe(value)} into #{target}"
    end

    # What `to_s` gives, even if the user's version gives something other than a String.
    intrinsic def text(value)
      return value if Prim.defines?(:to_s) && Prim.is_a?(value, String)

      text = value.to_s
      Prim.is_a?(text, String) ? text : value.__address_text
    end

    # What `Integer()` gives.
    def parse_integer(value, base)
      text = Prim.try(value, :to_str)
      return parse_integer_text(text, base) if Prim.exact?(value, String)
      raise ArgumentError, "base specified for non string value" if base && !Prim.is_a?(text, String)
      return value.to_i if Prim.is_a?(value, Integer) || Prim.float?(value)
      cannot_convert(value, Integer) if value.nil?

      number = value.to_int if !base && value.respond_to?(:to_int)
      return number if Prim.is_a?(number, Integer)
      return parse_integer_text(text, base) if Prim.is_a?(text, String)

      value.respond_to?(:to_i) ? checked(value, :to_i, value.to_i, Integer) : cannot_convert(value, Integer)
    end

    intrinsic def parse_integer_text(text, base)
      text.__parse_integer(base ? int(base) : 0, true) ||
        raise(ArgumentError, "invalid value for Integer(): #{text.inspect}")
    end

    # What `Float()` gives.
    def parse_float(text)
      return by_to_f(text) unless Prim.is_a?(text, String)
      return text.to_f if text.__float?

      outside_subset("Float() of a hexadecimal number") if text.downcase.include?("0x")
      raise ArgumentError, "invalid value for Float(): #{text.inspect}"
    end

    # For the option `exception: false`.
    def nil_on_error(exception)
      raise ArgumentError, "expected true or false as exception" unless Prim.same?(exception, false)

      begin
        yield
      rescue StandardError
        nil
      end
    end
  end
end
