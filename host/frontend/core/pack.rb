# Array#pack and String#unpack, as on a 64-bit machine that is little-endian.
#
# Loaded for: pack unpack unpack1
module Core
  BASE64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

  # One letter of a template, with its modifiers and its count.
  class Directive
    # `count` is nil if there is none, and -1 for `*`.
    fields letter: :any, modifiers: :any, count: :any
    attr_reader :letter

    def self.each_in(template, action)
      rest = Core.string(template).lines.flat_map { |line| line.partition("#").first.chars << " " }
      while (letter = rest.shift)
        next if Core.space?(letter.getbyte(0))

        Core.outside_subset("the directive #{letter} of #{action}") if "uMpP".include?(letter)
        unless "aAZbBhHcCsSiIlLqQjJnNvVUwmdDfFeEgGxX@".include?(letter)
          raise ArgumentError, "unknown #{action} directive '#{letter.inspect[1...-1].sub("u00", "x")}' in '#{template.inspect[1...-1].split("\\u00", -1).join("\\x")}'"
        end

        modifiers = rest.shift(rest.index { |sign| !"_!<>".include?(sign) }).join
        unless modifiers.empty? || "sSiIlLqQjJ".include?(letter)
          raise ArgumentError, "'#{modifiers[0]}' allowed only after types sSiIlLqQjJ"
        end
        raise RangeError, "Can't use both '<' and '>'" if modifiers.count("<>") > 1

        digits = rest.shift(rest.index { |sign| !Core.digit?(sign.getbyte(0)) }).join
        count = !digits.empty? ? Core.int(digits.to_i) : (rest.shift && -1 if rest.first == "*")
        yield Prim.new(Directive, letter, modifiers, count)
      end
    end

    def all? = @count == -1
    def count(if_all, if_none = 1) = all? ? if_all : @count || if_none
    def float? = "dDfFeEgG".include?(@letter)
    def signed? = "csilqj".include?(@letter)
    def big_endian? = "nNgG".include?(@letter) || @modifiers.include?(">")

    # The bytes of one number.
    def width
      return 8 if "qQjJdDEG".include?(@letter) || ("lL".include?(@letter) && @modifiers.count("_!") > 0)

      "cC".include?(@letter) ? 1 : "sSnv".include?(@letter) ? 2 : 4
    end

    # For digits in base 2 or 16: how many bits each has, and where in its byte the one with an index lies.
    def digit_bits = "bB".include?(@letter) ? 1 : 4
    def digit_shift(index) = "bh".include?(@letter) ? index * digit_bits % 8 : 8 - digit_bits - index * digit_bits % 8
  end

  class Packer
    fields items: :any, text: :any

    def run(template)
      kind = US_ASCII
      first = nil
      Directive.each_in(template, "pack") do |directive|
        first ||= directive.letter
        kind = first == "U" ? nil : "m" == directive.letter ? kind : BINARY
        add(directive)
      end
      Prim.new(String, @text.bytesize, @text.__bytes, nil, kind)
    end

    def item = @items.empty? ? raise(ArgumentError, "too few arguments") : @items.shift
    def text_item = (given = item).nil? ? "".__binary_copy : Core.string(given).__binary_copy
    def resize(size) = size < @text.bytesize ? @text.__keep(0, size) : @text << "\0" * (size - @text.bytesize)

    def add(directive)
      case directive.letter
      when "a", "A", "Z" then add_text(directive, text_item)
      when "b", "B", "h", "H" then add_digits(directive, text_item)
      when "m" then add_base64(Core.string(item).bytes, directive.count(1))
      when "x" then resize(@text.bytesize + directive.count(0))
      when "X" then resize(Core.amount(@text.bytesize - directive.count(0), "X outside of string"))
      when "@" then resize(directive.count(0))
      else directive.count(@items.size).times { bytes_of(directive, item).each { |byte| @text.__append_byte(byte) } }
      end
    end

    def add_text(directive, text)
      size = directive.count(text.size + (directive.letter == "Z" ? 1 : 0))
      @text << text[0, size].ljust(size, directive.letter == "A" ? " " : "\0")
    end

    def add_digits(directive, digits)
      bits = directive.digit_bits
      wanted = directive.count(digits.size)
      digits[0, wanted].bytes.each_slice(8 / bits) do |slice|
        values = slice.map { |byte| bits == 1 ? byte & 1 : Core.letter?(byte) ? (byte & 7) + 9 & 15 : byte & 15 }
        @text.__append_byte(values.each_with_index.sum { |value, index| value << directive.digit_shift(index) })
      end
      # CRuby pads bits as if they were hexadecimal digits.
      missing = bits == 1 ? (wanted - digits.size + 1) / 2 : (wanted + 1) / 2 - (digits.size + 1) / 2
      resize(@text.bytesize + missing) if missing > 0
    end

    def add_base64(bytes, count)
      bytes.each_slice(count == 0 ? bytes.size + 1 : count <= 2 ? 45 : count / 3 * 3) do |line|
        line.each_slice(3) do |a, b, c|
          bits = a << 16 | (b || 0) << 8 | (c || 0)
          @text << BASE64[bits >> 18] << BASE64[bits >> 12 & 63] << (b ? BASE64[bits >> 6 & 63] : "=") << (c ? BASE64[bits & 63] : "=")
        end
        @text << "\n" if count > 0
      end
    end

    def bytes_of(directive, value)
      return code_point(Core.int(value)) if directive.letter == "U"
      return compressed(Core.whole(value)) if directive.letter == "w"

      width = directive.width
      bytes = if directive.float?
                Prim.new(String, width, row = Prim.new_bytes(8)).tap { Host.pack_float(Core.float(value), width, row) }.bytes
              else
                Core.whole(value).then { |number| Array.new(width) { |index| number >> 8 * index & 255 } }
              end
      directive.big_endian? ? bytes.reverse! : bytes
    end

    def code_point(code)
      raise RangeError, "pack(U): value out of range" unless code.between?(0, 0x7fff_ffff)

      Core.outside_subset("packing a code point that is no character") if code > 0x10_ffff || code >> 11 == 0x1b
      (Core.buffer(4) << code).bytes
    end

    def compressed(number)
      raise ArgumentError, "can't compress negative numbers" if number < 0

      number.digits(128).each_with_index.map { |digit, index| index == 0 ? digit : digit | 128 }.reverse!
    end
  end

  class Unpacker
    fields text: :any, position: :int, items: :any

    def run(template, only_first)
      Directive.each_in(template, "unpack") do |directive|
        read(directive)
        break if only_first && !@items.empty?
      end
      @items
    end

    def left = @text.bytesize - @position
    def take(count) = @text.__part(@position, @position += Core.least(count, left))
    def ascii(text) = Prim.new(String, text.bytesize, text.__bytes, false, US_ASCII)

    def move(directive, position)
      raise ArgumentError, "#{directive.letter} outside of string" unless position.between?(0, @text.bytesize)

      @position = position
    end

    def read(directive)
      case directive.letter
      when "a" then @items << take(directive.count(left))
      when "A" then @items << take(directive.count(left)).tap { |text| text.chop! while text.end_with?(" ", "\0") }
      when "Z" then @items << take(directive.count((@text.__search("\0", @position) || @text.bytesize) + 1 - @position)).then { |text| text[0, text.index("\0") || text.size] }
      when "b", "B", "h", "H" then @items << digits(directive)
      when "m" then @items << base64(take(left), directive.count(1) == 0)
      when "x" then move(directive, @position + directive.count(left))
      when "X" then move(directive, @position - directive.count(left))
      when "@" then move(directive, directive.count(left, 0))
      when "U" then directive.count(left).times { left > 0 ? @items << code_point : break }
      when "w" then directive.count(left).times { (number = compressed) ? @items << number : break }
      else directive.count(left / directive.width).times { @items << (number(directive) if left >= directive.width) }
      end
    end

    def digits(directive)
      bits = directive.digit_bits
      count = Core.least(directive.count(left * 8), left * 8 / bits)
      bytes = take((count * bits + 7) / 8)
      ascii(Array.new(count) { |i| (bytes.getbyte(i * bits / 8) >> directive.digit_shift(i) & (1 << bits) - 1).to_s(16) }.join)
    end

    def base64(text, is_strict)
      kept = text.delete("^A-Za-z0-9+/=")
      digits = kept.delete("=")
      Core.outside_subset("unpacking Base64 with `=` before its end") unless is_strict || kept.start_with?(digits)
      bytes = digits.chars.each_slice(4).flat_map do |group|
        bits = group.each_with_index.sum { |digit, index| BASE64.index(digit) << 18 - 6 * index }
        [bits >> 16, bits >> 8 & 255, bits & 255].first(group.size - 1)
      end
      result = bytes.pack("C*")
      is_strict && [result].pack("m0") != text ? raise(ArgumentError, "invalid base64") : result
    end

    def code_point
      rest = Prim.new(String, Core.least(left, 4), Prim.skip_bytes(@text.__bytes, @position), false)
      width = rest.__width(0)
      Core.outside_subset("unpacking text that is not valid UTF-8") if width == 1 && rest.getbyte(0) > DELETE
      @position += width
      rest.ord
    end

    def compressed
      value = 0
      while left > 0
        byte = take(1).ord
        value = value << 7 | byte & 127
        return value if byte < 128
      end
    end

    def number(directive)
      text = take(width = directive.width)
      text.reverse! if directive.big_endian?
      return Host.unpack_float(text.__bytes, width) if directive.float?

      value = text.bytes.reverse!.inject { |high, byte| high << 8 | byte }
      directive.signed? && value[8 * width - 1] == 1 ? value - (1 << 8 * width) : value
    end
  end
end

class Array
  def pack(template, buffer: nil)
    Core.outside_subset("Array#pack with buffer:") if buffer
    Prim.new(Core::Packer, __unshared, String.new).run(template)
  end
end

class String
  def unpack(template, offset: 0, &block) = block ? __unpack(template, offset, false).each(&block) && nil : __unpack(template, offset, false)
  def unpack1(template, offset: 0) = __unpack(template, offset, true).first

  def __unpack(template, offset, only_first)
    start = Core.amount(offset, "offset can't be negative")
    raise ArgumentError, "offset outside of string" if start > @size

    Prim.new(Core::Unpacker, __binary_copy, start, []).run(template, only_first)
  end
end
