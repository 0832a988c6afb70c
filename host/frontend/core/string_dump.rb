# String#dump and #undump: text as a literal of ASCII, and back.
#
# Loaded for: dump undump
class String
  def dump
    text = Core.buffer(@size + 2) << '"'
    position = 0
    while position < @size
      width = __width(position)
      code = width == 1 ? getbyte(position) : __part(position, position + width).ord
      text << if width > 1 then format(code > 0xffff ? "\\u{%X}" : "\\u%04X", code)
              elsif code.between?(7, 13) || code == 27 || code.between?(Core::SPACE, 126) then __escape_or_keep(position)
              else format("\\x%02X", code)
              end
      position += width
    end
    text << '"'
  end

  def __escape_or_keep(position)
    byte = getbyte(position)
    byte < Core::SPACE || "\"\\#".include?(byte.chr) ? __escape(position) : byte
  end

  def undump
    raise "non-ASCII character detected" unless ascii_only?
    raise "string contains null byte" if include?("\0")

    Core.outside_subset("String#undump with an encoding") if include?('".force_encoding(') || include?('".dup.force_encoding(')
    invalid = 'invalid dumped string; not wrapped with \'"\' nor \'"...".force_encoding("...")\' form'
    raise invalid unless @size > 1 && start_with?('"')

    rest = chars.drop(1)
    text = Core.buffer(@size)
    kinds = []
    while (character = rest.shift || raise("unterminated dumped string")) != '"'
      next text << character unless character == "\\"

      kinds |= [text.__append_escaped(rest)]
      raise "hex escape and Unicode escape are mixed" if kinds.include?(:byte) && kinds.include?(:unicode)
    end
    rest.empty? ? text : raise(invalid)
  end

  # Takes what follows a backslash from `rest`. Gives its kind, if that rules out the other.
  def __append_escaped(rest)
    letter = rest.shift || raise("invalid escape")
    if letter == "x"
      __append_byte(byte = Core.hex_digits(rest.shift(2).join, 2, "invalid hex escape"))
      :byte if byte > Core::DELETE
    elsif letter == "u"
      close = rest.first == "{" && (rest.index("}") || raise("unterminated Unicode escape"))
      codes = close ? rest.shift(close + 1).join[1...-1].split : [rest.shift(4).join]
      codes.each { |code| self << Core.hex_digits(code, close ? 1 : 4, "invalid Unicode escape") }
      :unicode
    else
      named = "\"\\#ntreabfv".index(letter)
      self << (named ? "\"\\#\n\t\r\e\a\b\f\v"[named] : "\\#{letter}")
      nil
    end
  end
end

module Core
  def self.hex_digits(text, least, message) = text.size >= least && text.delete("0-9a-fA-F").empty? ? text.hex : raise(message)
end
