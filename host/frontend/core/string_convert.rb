# String: conversion to numbers, Symbols and source text.
class String
  def self.try_convert(value) = Core.try_to_str(value).then { |text| text if Prim.is_a?(text, String) }

  def to_sym
    Core.outside_subset("a Symbol that is not UTF-8") if Prim.raw_bytes? && __binary? && !ascii_only?
    Host.intern(@bytes, @size)
  end
  alias intern to_sym

  def %(given)
    arguments = Prim.try(given, :to_ary)
    Core::Formatter.new(self, Prim.is_a?(arguments, Array) ? arguments : [given]).result
  end

  def to_f = Host.parse_float(@bytes, @size)
  def __float? = Host.is_float(@bytes, @size)

  def to_i(base = Prim.undefined)
    radix = Prim.undefined?(base) ? 10 : Core.int(base)
    raise ArgumentError, "invalid radix #{radix}" if Prim.lt(radix, 0)

    __parse_integer(radix, false)
  end

  def hex = to_i(16)
  def oct = __parse_integer(-8, false)

  # Base 0 leaves the choice to the prefix. If `strict`, anything but a whole number gives nil.
  def __parse_integer(base, strict)
    position = 0
    position = Prim.plus(position, 1) while Prim.lt(position, @size) && Core.space?(Prim.byte(@bytes, position))
    sign = getbyte(position)
    position += 1 if sign == Core::MINUS || sign == Core::PLUS
    radix = base == 0 || base == -1 ? 10 : Core.radix(base.abs)
    if getbyte(position) == Core::DIGIT_0 && position + 1 < @size
      announced = __announced_radix(position + 1)
      radix = announced || 8 if base <= 0
      position += 2 if announced == radix
    end

    value = 0
    start = position
    while Prim.lt(position, @size)
      joined = Prim.eq(Prim.byte(@bytes, position), Core::UNDERSCORE) && position > start && position + 1 < @size
      at = joined ? Prim.plus(position, 1) : position
      digit = Core.digit_value(Prim.byte(@bytes, at))
      break if Prim.ge(digit, radix)

      value = value * radix + digit
      position = Prim.plus(at, 1)
    end
    return nil if strict && (position == start || __visible_end(position) > position || __has_nul?(position))

    sign == Core::MINUS ? -value : value
  end

  intrinsic def __has_nul?(from) = Prim.lt(from, @size) && __search("\0", from)

  def __announced_radix(position)
    return nil unless Core.letter?(getbyte(position))

    case (getbyte(position) | Core::CASE_BIT).chr
    when "b" then 2
    when "o" then 8
    when "d" then 10
    when "x" then 16
    end
  end

  def inspect
    text = Core.buffer(Prim.plus(@size, 2)).__append_byte(Core::QUOTE)
    position = 0
    while Prim.lt(position, @size)
      byte = Prim.byte(@bytes, position)
      plain = Prim.ge(byte, Core::SPACE) && Prim.lt(byte, Core::DELETE) &&
              Prim.not(Prim.eq(byte, Core::QUOTE) || Prim.eq(byte, Core::HASH_SIGN) || Prim.eq(byte, Core::BACKSLASH))
      plain ? text.__append_byte(byte) : text.__append(__escape(position))
      position = Prim.plus(position, plain ? 1 : __width(position))
    end
    text.__append_byte(Core::QUOTE)
  end

  # How the character at this byte is written between double quotes.
  def __escape(position)
    character = __part(position, position + __width(position))
    return character if character.bytesize > 1 && character.__printable?
    return format(character.bytesize > 3 ? "\\u{%X}" : "\\u%04X", character.ord) if character.bytesize > 1
    return position + 1 < @size && "{$@".include?(getbyte(position + 1).chr) ? "\\#" : "#" if character == "#"

    named = "\"\\\n\t\r\e\a\b\f\v".__search(character, 0)
    return "\\#{"\"\\ntreabfv"[named]}" if named

    __refuse_foreign if Prim.foreign_encoding? && !__bytewise?
    format(getbyte(position) <= Core::DELETE && !__bytewise? ? "\\u%04X" : "\\x%02X", getbyte(position))
  end

  # Of one character that is not ASCII. Controls, line separators and non-characters are not.
  def __printable? = ord >= 0xa0 && ord >> 1 != 0x1014 && ord & 0xfffe != 0xfffe && !ord.between?(0xfdd0, 0xfdef)
end
