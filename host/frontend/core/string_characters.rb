# String: counting and indexing in characters. Text is UTF-8, and a byte that is not valid there is one character.
# Once a String is known to be ASCII, which `size` finds out, all of this takes constant time.
class String
  intrinsic def size = @ascii ? @size : __measure
  intrinsic def __ascii? = @ascii || __scan_ascii
  alias length size

  def ascii_only? = Host.is_ascii(@bytes, @size)

  def __scan_ascii
    return @ascii = ascii_only? if Prim.gt(@size, Core::SHORT_TEXT)

    i = 0
    i = Prim.plus(i, 1) while Prim.lt(i, @size) && Prim.le(Prim.byte(@bytes, i), Core::DELETE)
    @ascii = Prim.eq(i, @size)
  end

  def __measure = __scan_ascii ? @size : __characters_before(@size)

  # How many bytes the character at this byte takes.
  intrinsic def __width(position) = Prim.lt(Prim.byte(@bytes, position), 0xc2) ? 1 : __sequence_width(position)

  def __sequence_width(position)
    __refuse_foreign if Prim.foreign_encoding? && !@ascii
    width = 8 - (Prim.byte(@bytes, position) ^ 0xff).bit_length
    return 1 if @ascii || width > 4 || position + width > @size
    return 1 if Prim.raw_bytes? && !Core.utf8_start?(Prim.byte(@bytes, position), Prim.byte(@bytes, position + 1))

    1.upto(width - 1) { |i| return 1 if Prim.byte(@bytes, position + i) & 0xc0 != 0x80 }
    width
  end

  # The index of the character at a byte.
  def __characters_before(stop)
    return stop if __ascii?

    count = 0
    position = 0
    while Prim.lt(position, stop)
      position = Prim.plus(position, __width(position))
      count = Prim.plus(count, 1)
    end
    count
  end

  # The byte that lies `count` characters after the byte `position`, or the end.
  def __skip(position, count)
    return Prim.plus(position, Core.least(count, Prim.minus(@size, position))) if @ascii

    while Prim.gt(count, 0) && Prim.lt(position, @size)
      position = Prim.plus(position, __width(position))
      count = Prim.minus(count, 1)
    end
    position
  end

  # The byte at which the character with this index starts, or nil if that is not in the String or at its end.
  def __offset(index)
    start = Prim.lt(index, 0) ? Prim.plus(index, size) : index
    return nil unless Prim.ge(start, 0) && Prim.le(start, @size)
    return start if __ascii?

    position = __skip(0, start)
    position if Prim.lt(position, @size) || Prim.le(start, size)
  end

  intrinsic def [](index, count = Prim.undefined)
    return __substring(index, count) unless Prim.undefined?(count)
    return Core.byte_string(Prim.byte(@bytes, index), @ascii) if Prim.int?(index) && @ascii && Prim.below(index, @size)

    __slice(index)
  end
  alias slice []

  def __substring(index, count) = __locate(index, count) { |start, stop| __part(start, stop) }
  def __slice(index) = __locate(index) { |start, stop| __part(start, stop) }

  # Yields the first byte and the end of the part that an index selects, if there is one.
  def __locate(index, count = Prim.undefined)
    if Core.regexp?(index)
      __locate_match(index, count) { |start, stop| yield start, stop }
    elsif !Prim.undefined?(count)
      start = __offset(Core.int(index))
      count = Core.int(count)
      yield start, __skip(start, count) if start && count >= 0
    elsif Prim.is_a?(index, Range)
      length = size
      first = index.__start(length)
      return nil if first < 0 || first > length

      start = __skip(0, first)
      yield start, __skip(start, index.__count(first, length))
    elsif Prim.is_a?(index, String)
      start = __search(__pattern(index), 0)
      yield start, start + index.bytesize if start
    else
      start = __offset(Core.int(index))
      yield start, start + __width(start) if start && start < @size
    end
  end

  def []=(index, value, replacement = Prim.undefined)
    text = Core.string(Prim.undefined?(replacement) ? value : replacement)
    index = Core.int(index) unless Prim.is_a?(index, String) || Prim.is_a?(index, Range) || Core.regexp?(index)
    changed =
      if !Prim.undefined?(replacement) || Prim.int?(index)
        __locate(index, Prim.undefined?(replacement) ? 1 : value) { |start, stop| __splice(start, stop, text) }
      else
        __locate(index) { |start, stop| __splice(start, stop, text) }
      end
    changed || __not_located(index, Prim.undefined?(replacement) ? 1 : value)
    text
  end

  def __not_located(index, count)
    raise RangeError, "#{index.inspect} out of range" if Prim.is_a?(index, Range)
    raise IndexError, match?(index) ? "regexp group #{count} not matched" : "regexp not matched" if Core.regexp?(index)
    raise IndexError, "string not matched" if Prim.is_a?(index, String)

    raise IndexError, Core.int(count) < 0 ? "negative length #{count}" : "index #{index} out of string"
  end

  def slice!(*index)
    Core.frozen(self) if @frozen
    __locate(*index) do |start, stop|
      part = __part(start, stop)
      __splice(start, stop, "")
      part
    end
  end

  def insert(index, other)
    position = Core.int(index)
    return self << Core.string(other) if position == -1

    self[position < 0 ? position + 1 : position, 0] = other
    self
  end

  def each_char
    return __enumerator(:each_char) { |block| each_char(&block) } unless block_given?

    text = __share
    position = 0
    while Prim.lt(position, text.bytesize)
      stop = Prim.plus(position, text.__width(position))
      byte = Prim.byte(Prim.get(text, String, :bytes), position)
      kind = (Prim.raw_bytes? && Prim.get(text, String, :ascii)) || Prim.le(byte, Core::DELETE)
      yield Prim.eq(stop, Prim.plus(position, 1)) ? Core.byte_string(byte, kind) : text.__part(position, stop)
      position = stop
    end
    self
  end

  def chars(&block)
    return each_char(&block) if block_given?

    result = Prim.new(Array, 0, Prim.new_slots(@size, nil))
    each_char { |character| result << character }
    result
  end

  def codepoints(&block) = block_given? ? each_codepoint(&block) : chars.map(&:ord)

  def each_codepoint
    return __enumerator(:each_codepoint) { |block| each_codepoint(&block) } unless block_given?

    each_char { |character| yield character.ord }
  end

  # Below U+0300 no character combines with its neighbour, except that LF does with CR.
  def grapheme_clusters(&block)
    return each_grapheme_cluster(&block) if block_given?

    Core.outside_subset("grapheme clusters of text beyond U+02FF") unless __bytewise? || bytes.all? { |byte| byte < 0xcc }
    chars.chunk_while { |a, b| a == "\r" && b == "\n" && !__binary? }.map(&:join)
  end

  def each_grapheme_cluster(&block)
    block_given? ? grapheme_clusters.each(&block) && self : grapheme_clusters.each
  end

  def chr = self[0, 1]

  intrinsic def ord = Prim.gt(@size, 0) && Prim.le(Prim.byte(@bytes, 0), Core::DELETE) ? Prim.byte(@bytes, 0) : __decode

  def __decode
    raise ArgumentError, "empty string" if empty?

    width = __width(0)
    return __binary? ? getbyte(0) : raise(ArgumentError, "invalid byte sequence in UTF-8") if width == 1

    (1...width).inject(getbyte(0) & 0x7f >> width) { |code, i| code << 6 | getbyte(i) & 0x3f }
  end

  def __append_character(code)
    return __append_byte(code) if Prim.below(code, Prim.raw_bytes? && __bytewise? ? 0x100 : 0x80)
    raise RangeError, "#{code} out of char range" if __bytewise? || !Prim.below(code, 0x11_0000) || code >> 11 == 0x1b

    __refuse_foreign if Prim.foreign_encoding?
    trailing = code < 0x800 ? 1 : code < 0x1_0000 ? 2 : 3
    __append_byte(0xff80 >> trailing & 0xff | code >> 6 * trailing)
    (trailing - 1).downto(0) { |i| __append_byte(0x80 | code >> 6 * i & 0x3f) }
    self
  end

  def reverse
    return chars.reverse!.join unless __ascii?

    bytes = Prim.new_bytes(@size)
    last = Prim.minus(@size, 1)
    i = 0
    while Prim.le(i, last)
      Prim.set_byte(bytes, i, Prim.byte(@bytes, Prim.minus(last, i)))
      i = Prim.plus(i, 1)
    end
    Prim.new(String, @size, bytes, nil, @ascii)
  end

  def reverse! = replace(reverse)

  def ljust(width, padding = " ") = __share + Core.padding(padding, Core.int(width) - size)
  def rjust(width, padding = " ") = Core.padding(padding, Core.int(width) - size) + self

  def center(width, padding = " ")
    missing = Core.int(width) - size
    padding = Core.string(padding)
    Core.padding(padding, missing / 2) + self + Core.padding(padding, missing - missing / 2)
  end
end

module Core
  # Whether a character can start so. The rest would be too long for their code, surrogates, or past U+10FFFF.
  def self.utf8_start?(first, second)
    return second >= (first == 0xe0 ? 0xa0 : 0x90) if first == 0xe0 || first == 0xf0

    first == 0xed ? second < 0xa0 : first < 0xf4 || (first == 0xf4 && second < 0x90)
  end

  # `count` characters of a repeated pattern.
  def self.padding(pattern, count)
    pattern = string(pattern)
    raise ArgumentError, "zero width padding" if pattern.empty?
    return "" if count <= 0

    pattern.bytesize == 1 ? pattern * count : (pattern * count)[0, count]
  end
end
