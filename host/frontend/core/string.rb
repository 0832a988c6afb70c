# String: comparing, joining and repeating. These methods count in bytes.
class String
  include Comparable

  def initialize(text = Prim.undefined, capacity: nil, encoding: nil)
    Prim.undefined?(text) ? @ascii = Core::BINARY : replace(text)
    encoding ? force_encoding(encoding) : self
  end

  # CRuby copies a literal that has not been changed, as if it were frozen.
  def +@
    return self unless @frozen || (Prim.thaws? && @is_literal && !Prim.nil?(@frozen))

    Prim.exact?(self, String) ? __share : dup
  end

  def __as_key = @frozen || !Prim.exact?(self, String) ? self : __share.freeze

  def -@
    return @frozen ? self : dup.freeze unless Prim.exact?(self, String)

    Core.shared_texts.fetch(self) do
      literal = Host.literal_text(@bytes, @size) unless __bytewise?
      text = literal || __as_key
      Core.shared_texts[text] = text
    end
  end
  alias dedup -@

  intrinsic def bytesize = @size
  intrinsic def empty? = Prim.eq(@size, 0)
  intrinsic def to_s = Prim.exact?(self, String) ? self : __share
  alias to_str to_s
  intrinsic def __text = self

  # Most Strings that differ do so in size or in the first byte. The rest are compared without passing the Strings
  # on, so that a literal need not be made.
  intrinsic def ==(other)
    return Prim.defines?(:to_str) && other.__responds?(:to_str) && !!(other == self) unless Prim.is_a?(other, String)
    return false unless Prim.eq(@size, Prim.get(other, String, :size))
    return true if Prim.eq(@size, 0)

    theirs = Prim.get(other, String, :bytes)
    return false unless Prim.eq(Prim.byte(@bytes, 0), Prim.byte(theirs, 0))

    return false if Prim.raw_bytes? && !Prim.same?(@ascii, Prim.get(other, String, :ascii)) && __clashes?(other)

    Prim.eq(@size, 1) || Core.same_bytes?(@bytes, 0, theirs, @size)
  end
  alias === ==
  alias __same_text? ==

  intrinsic def eql?(other) = Prim.is_a?(other, String) && __same_text?(other)

  def <=>(other)
    return __reversed_order(other) unless Prim.is_a?(other, String)

    theirs = Prim.get(other, String, :bytes)
    common = Core.least(@size, Prim.get(other, String, :size))
    return Host.compare(@bytes, @size, theirs, other.bytesize) if Prim.gt(common, Core::SHORT_TEXT)

    i = 0
    i = Prim.plus(i, 1) while Prim.lt(i, common) && Prim.eq(Prim.byte(@bytes, i), Prim.byte(theirs, i))
    Prim.lt(i, common) ? Prim.byte(@bytes, i) <=> Prim.byte(theirs, i) : @size <=> other.bytesize
  end

  def __reversed_order(other)
    text = Core.try_to_str(other)
    Prim.is_a?(text, String) ? self <=> text : Core.reversed_order(self, other)
  end

  def hash
    return Host.hash(@bytes, @size) if Prim.gt(@size, Core::SHORT_TEXT)

    code = @size
    i = 0
    while Prim.lt(i, @size)
      code = Prim.wrap_add(Prim.wrap_mul(code, 257), Prim.byte(@bytes, i))
      i = Prim.plus(i, 1)
    end
    code
  end

  intrinsic def getbyte(index)
    position = Core.int(index)
    return Prim.byte(@bytes, position) if Prim.below(position, @size)

    from_end = Prim.wrap_add(position, @size)
    Prim.byte(@bytes, from_end) if Prim.below(from_end, @size)
  end

  intrinsic def setbyte(index, value)
    position = Prim.int?(index) && Prim.below(index, @size) ? index : __byte_position(Core.int(index))
    byte = Prim.and(Core.int(value), 255)
    __reallocate(@size) unless Prim.nil?(@frozen)
    Prim.set_byte(@bytes, position, byte)
    @ascii = nil if Prim.gt(byte, Core::DELETE) && !__binary?
    value
  end

  def __byte_position(index)
    raise IndexError, "index #{index} out of string" if index >= @size || index < -@size

    index % @size
  end

  def each_byte
    return __enumerator(:each_byte) { |block| each_byte(&block) } unless block_given?

    i = 0
    while Prim.lt(i, @size)
      yield Prim.byte(@bytes, i)
      i = Prim.plus(i, 1)
    end
    self
  end

  def bytes(&block) = block_given? ? each_byte(&block) : Array.new(@size) { |i| Prim.byte(@bytes, i) }
  def sum(bits = 16) = (width = Core.int(bits)).between?(1, 61) ? bytes.sum & (1 << width) - 1 : bytes.sum

  def byteslice(index, count = Prim.undefined) = __locate_bytes(index, count) { |start, stop| __part(start, stop) }

  def __locate_bytes(index, count = Prim.undefined, &block)
    Core.insist(index, Integer) if Prim.is_a?(index, String) || Core.regexp?(index)
    Prim.new(String, @size, @bytes, false, Core::BINARY).__locate(index, count, &block)
  end

  # The arguments are a place, a String, and perhaps a place in that. A place is a Range, or an index and a count.
  def bytesplice(*arguments)
    raise ArgumentError, "wrong number of arguments (given #{arguments.size}, expected 2, 3, or 5)" unless [2, 3, 5].include?(arguments.size)

    width = arguments.size == 2 || (arguments.size == 3 && !Prim.is_a?(arguments[0], Integer)) ? 1 : 2
    start, stop = __whole_characters(arguments.shift(width))
    text = Core.string(arguments.shift)
    text = text.__part(*text.__whole_characters(arguments)) unless arguments.empty?
    __splice(start, stop, text)
  end

  def __whole_characters(place)
    raise TypeError, "wrong argument type #{place[0].class} (expected Range)" if place.size == 1 && !Prim.is_a?(place[0], Range)

    __locate_bytes(*place) { |start, stop| [__byte_offset(start), __byte_offset(stop)] } || __not_located(place[0], place[1])
  end

  def +(other)
    other = Core.string(other)
    count = other.bytesize
    size = Core.length(Prim.plus(@size, count))
    bytes = Prim.new_bytes(size)
    Core.copy_bytes(bytes, 0, @bytes, 0, @size)
    Core.copy_bytes(bytes, @size, other.__bytes, 0, count)
    return Prim.new(String, size, bytes, nil, @ascii && other.__ascii?) unless Prim.raw_bytes?

    kind = Prim.same?(@ascii, Prim.get(other, String, :ascii)) ? @ascii : __kind_with(other)
    Prim.new(String, size, bytes, nil, kind)
  end

  def *(factor)
    count = Core.int(factor)
    raise ArgumentError, "negative argument" if count < 0

    size = Core.length(@size * count)
    bytes = Prim.new_bytes(size)
    done = Core.least(@size, size)
    Core.copy_bytes(bytes, 0, @bytes, 0, done)
    while Prim.lt(done, size)
      Core.copy_bytes(bytes, done, bytes, 0, Core.least(done, size - done))
      done *= 2
    end
    Prim.new(String, size, bytes, nil, @ascii)
  end

  intrinsic def <<(other) = Prim.int?(other) ? __append_character(other) : __append(Core.string(other))

  def concat(*others) = __append(others.inject(__part(0, 0)) { |all, other| all << other })
  def prepend(*others) = replace(others.inject("") { |all, other| all + other } + self)
  def clear = __keep(0, 0) || self
end

module Kernel
  def __append_to(text) = text.__append(Core.text(self))
  intrinsic def __text = Core.text(self)
end

module Core
  class << self
    intrinsic def buffer(capacity) = Prim.new(String, 0, Prim.new_bytes(capacity))

    def shared_texts = @shared_texts ||= {}

    intrinsic def byte_string(byte, kind = Prim.le(byte, DELETE))
      bytes = Prim.new_bytes(1)
      Prim.set_byte(bytes, 0, byte)
      Prim.new(String, 1, bytes, nil, kind)
    end

    # Whether `bytes`, from `start` on, begin with `count` bytes of `wanted`.
    def same_bytes?(bytes, start, wanted, count)
      return Prim.eq(Host.compare(Prim.skip_bytes(bytes, start), count, wanted, count), 0) if Prim.gt(count, SHORT_TEXT)

      i = 0
      while Prim.lt(i, count)
        return false unless Prim.eq(Prim.byte(bytes, Prim.plus(start, i)), Prim.byte(wanted, i))

        i = Prim.plus(i, 1)
      end
      true
    end

    # For ranges that do not overlap. A single byte is not worth a block copy.
    intrinsic def copy_bytes(to, at, from, start, count)
      Prim.eq(count, 1) ? Prim.set_byte(to, at, Prim.byte(from, start)) : Prim.copy_bytes(to, at, from, start, count)
    end
  end
end
