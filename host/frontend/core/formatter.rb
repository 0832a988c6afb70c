module Core
  # One run of `format`. A directive is `%`, flags, a width, a precision and a letter.
  class Formatter
    fields template: :any, position: :int, arguments: :any, taken: :int, result: :any,
           left: :any, zeros: :any, alternate: :any, sign: :any, width: :int, precision: :any, named: :any,
           sized: :any, style: :any

    def initialize(template, arguments)
      @template = template.__share
      @arguments = arguments
      @result = Core.buffer(template.bytesize + 16)
    end

    def result
      while (percent = @template.__search("%", @position))
        @result.__append_part(@template, @position, percent)
        @position = percent + 1
        directive
      end
      @result.__append_part(@template, @position, @template.bytesize)
    end

    def directive
      @left = @zeros = @alternate = @precision = @named = @sized = nil
      @sign = ""
      @width = 0
      while true
        byte = @template.getbyte(@position) ||
          raise(ArgumentError, "incomplete format specifier; use %% (double %) instead")
        next width_or_index if Core.digit?(byte) && byte != DIGIT_0

        @position += 1
        character = Core.byte_string(byte)
        return convert(character) if Core.letter?(byte) || !modifier(character)
      end
    end

    # Takes note of a flag, width, precision or name. Gives false for anything else.
    def modifier(character)
      case character
      when "." then precision
      when "0" then @zeros = flag
      when "-" then @left = flag
      when "+" then @sign = "+" if flag
      when " " then @sign = " " if flag && @sign.empty?
      when "#" then @alternate = flag
      when "*" then width(Core.small_int(starred_argument))
      when "<" then choose(named_argument(">"))
      else return false
      end
      true
    end

    def number
      value = 0
      while (byte = @template.getbyte(@position)) && Core.digit?(byte)
        value = value * 10 + byte - DIGIT_0
        raise ArgumentError, "width or precision too big" if value > LENGTH_MAX

        @position += 1
      end
      value
    end

    def flag = @sized ? raise(ArgumentError, "flag after width or precision") : true

    # In `%2$s`, what seemed to be a width picks the argument.
    def width_or_index
      value = number
      dollar? ? choose(numbered_argument(value)) : width(value)
    end

    def dollar? = @template.getbyte(@position) == DOLLAR && (@position += 1)

    def width(value)
      raise ArgumentError, "width after width or precision" if @sized

      @sized = :width
      @left = true if value < 0
      @width = value.abs
    end

    def precision
      raise ArgumentError, "precision given twice" if @sized == :precision

      @sized = :precision
      return @precision = number unless @template.getbyte(@position) == STAR

      @position += 1
      value = Core.small_int(starred_argument)
      @precision = value if value >= 0
    end

    def starred_argument
      start = @position
      index = number
      return numbered_argument(index) if dollar?

      @position = start
      next_argument
    end

    def choose(value)
      raise ArgumentError, "value given twice" if @named

      @named = [value]
    end

    # One template takes its arguments in turn, by number or by name.
    def keep_to(style)
      raise ArgumentError, "#{style} arguments mixed with #{@style} ones" if @style && @style != style

      @style = style
    end

    def argument = @named ? @named[0] : next_argument

    def next_argument
      keep_to(:unnumbered) unless Prim.same?(@style, :unnumbered)
      raise ArgumentError, "too few arguments" if @taken == @arguments.size

      @arguments[(@taken += 1) - 1]
    end

    def numbered_argument(index)
      keep_to(:numbered)
      raise ArgumentError, "too few arguments" unless index.between?(1, @arguments.size)

      @arguments[index - 1]
    end

    def named_argument(closer)
      stop = @template.__search(closer, @position) || raise(ArgumentError, "malformed name - unmatched parenthesis")
      keep_to(:named)
      table = Prim.try(@arguments[0], :to_hash)
      raise ArgumentError, "one hash required" unless @arguments.size == 1 && Prim.is_a?(table, Hash)

      name = @template.__part(@position, stop).to_sym
      @position = stop + 1
      table.fetch(name) do
        default = table[name]
        next default unless default.nil?

        raise KeyError.new("key#{closer == ">" ? "<" : "{"}#{name}#{closer} not found", receiver: table, key: name)
      end
    end

    def convert(letter)
      case letter
      when "d", "i", "u" then integer(10, "")
      when "s" then text(Core.text(argument))
      when "f", "e", "g", "E", "G" then float(letter)
      when "x" then integer(16, "0x")
      when "X" then integer(16, "0X")
      when "o" then integer(8, "0")
      when "b" then integer(2, "0b")
      when "B" then integer(2, "0B")
      when "p" then text(Core.text(argument.inspect))
      when "c" then character(argument)
      when "{" then text(Core.text(named_argument("}")))
      when "%" then percent
      when "a", "A" then Core.outside_subset("the format %#{letter}")
      else raise ArgumentError, "malformed format string - %#{letter}"
      end
    end

    def text(text) = pad("", @precision ? text[0, @precision] : text, nil)

    def character(value)
      given = Prim.try(value, :to_str)
      code = Core.small_int(given) unless Prim.is_a?(given, String)
      raise ArgumentError, "invalid character" if code && !code.between?(0, 0x10_ffff)

      pad("", code ? "".dup << code : given.chr, nil)
    end

    def percent
      raise ArgumentError, "invalid format character - %" if @sized || @left || @zeros || @alternate || !@sign.empty?

      @result << "%"
    end

    def integer(radix, mark)
      given = argument
      value = Prim.int?(given) ? given : Integer(given)
      prefix = @alternate && value != 0 ? mark : ""
      filler = "0"
      if value < 0 && radix != 10 && @sign.empty?
        # Two's complement: the dots stand for endless copies of the top digit.
        filler = (radix - 1).to_s(radix)
        digits = filler + complement(value, radix)
        prefix = radix == 8 ? ".." : "#{prefix}.."
      else
        digits = value < 0 ? value.to_s(radix)[1..] : value.to_s(radix)
        prefix = (value < 0 ? "-" : @sign) + prefix
      end
      digits = digits.rjust(filler == "0" ? @precision : @precision - 2, filler) if @precision
      digits = "" if @precision == 0 && value == 0
      prefix = prefix.chop if radix == 8 && prefix.end_with?("0") && digits.start_with?("0")
      digits = "0" if radix == 8 && @alternate && digits.empty?
      filler, digits = filler.upcase, digits.upcase if mark == "0X"
      pad(prefix, digits, @zeros && !@precision ? filler : nil)
    end

    def complement(value, radix)
      places = value == -1 ? 0 : (~value).to_s(radix).size
      places == 0 ? "" : (radix**places + value).to_s(radix).rjust(places, "0")
    end

    def float(letter)
      given = argument
      return exact_number(given) if Core.real?(given) && !Prim.float?(given) && letter == "f" && !@alternate

      value = Prim.float?(given) ? given : Float(given)
      sign = Prim.flt(Prim.copysign(1.0, value), 0.0) && !value.nan? ? "-" : @sign
      return pad(sign, value.nan? ? "NaN" : "Inf", nil) unless value.finite?

      Core.outside_subset("the flag # in the format %#{letter}") if @alternate
      precision = @precision || 6
      # The largest Float has 309 digits before the point.
      bytes = Prim.new_bytes(Core.length(precision + (value.abs < 1e15 ? 24 : 320)))
      digits = Prim.new(String, Host.format_float(value.abs, letter.ord, precision, bytes), bytes, nil, true)
      pad(sign, digits, @zeros ? "0" : nil)
    end

    # An Integer or a Rational keeps all its digits, even those that a Float would lose.
    def exact_number(value)
      places = @precision || 6
      digits = (value.abs * 10**places).round.to_s.rjust(places + 1, "0")
      digits.insert(-places - 1, ".") if places > 0
      pad(value < 0 ? "-" : @sign, digits, @zeros ? "0" : nil)
    end

    # Appends a field. A `filler` goes between its prefix and its body; spaces go outside.
    def pad(prefix, body, filler)
      missing = @width == 0 ? 0 : @width - prefix.bytesize - body.size
      return @result << prefix << body if missing <= 0
      return @result << prefix << body << " " * missing if @left

      filler ? @result << prefix << filler * missing << body : @result << " " * missing << prefix << body
    end
  end
end
