# String: storage, comparison and appending. These methods count in bytes.
#
# `frozen` is true, or false while the bytes are shared with another String and must be copied before a write, or
# nil when they are this String's own. `ascii` is true if every byte is known to be a whole character.
class String
  include Comparable

  fields size: :length, bytes: :bytes, frozen: :any, ascii: :any

  def initialize(text = "", capacity: nil)
    replace(text)
  end

  # A mutable String with the same bytes. Until it is written, nothing is copied.
  intrinsic def __literal = Prim.new(String, @size, @bytes, false, @ascii)

  intrinsic def __share
    @frozen = false unless @frozen
    __literal
  end

  def dup = Prim.exact?(self, String) ? __share : super

  def __detach_from(original)
    original.__share
    @frozen = false
  end

  def replace(other)
    Core.frozen(self) if @frozen
    source = Core.string(other).__share
    @size = source.bytesize
    @bytes = source.__bytes
    @ascii = Prim.get(source, String, :ascii)
    @frozen = false
    self
  end

  intrinsic def frozen? = @frozen ? true : false

  intrinsic def freeze
    @frozen = true
    self
  end

  def +@ = @frozen ? __literal : self
  def -@ = @frozen ? self : __share.freeze
  alias __as_key -@

  intrinsic def __bytes = @bytes
  intrinsic def bytesize = @size
  intrinsic def empty? = Prim.eq(@size, 0)
  intrinsic def to_s = self
  alias to_str to_s

  # Most Strings that differ do so in size or in the first byte. The rest are compared without passing the Strings
  # on, so that a literal need not be made.
  intrinsic def ==(other)
    return false unless Prim.is_a?(other, String) && Prim.eq(@size, Prim.get(other, String, :size))
    return true if Prim.eq(@size, 0)

    theirs = Prim.get(other, String, :bytes)
    return false unless Prim.eq(Prim.byte(@bytes, 0), Prim.byte(theirs, 0))

    Prim.eq(@size, 1) || Core.same_bytes?(@bytes, 0, theirs, @size)
  end
  alias === ==
  alias eql? ==

  def <=>(other)
    return nil unless Prim.is_a?(other, String)

    theirs = Prim.get(other, String, :bytes)
    common = Core.least(@size, Prim.get(other, String, :size))
    i = 0
    i = Prim.plus(i, 1) while Prim.lt(i, common) && Prim.eq(Prim.byte(@bytes, i), Prim.byte(theirs, i))
    Prim.lt(i, common) ? Prim.byte(@bytes, i) <=> Prim.byte(theirs, i) : @size <=> other.bytesize
  end

  def hash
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
    @ascii = nil if Prim.gt(byte, Core::DELETE)
    value
  end

  def __byte_position(index)
    raise IndexError, "index #{index} out of string" if index >= @size || index < -@size

    index % @size
  end

  def each_byte
    return __enumerator { |block| each_byte(&block) } unless block_given?

    i = 0
    while Prim.lt(i, @size)
      yield Prim.byte(@bytes, i)
      i = Prim.plus(i, 1)
    end
    self
  end

  def bytes(&block) = block_given? ? each_byte(&block) : Array.new(@size) { |i| Prim.byte(@bytes, i) }
  def sum = bytes.sum & 0xffff

  def byteslice(index, count = Prim.undefined)
    return __as_bytes.slice(index)&.__forget_ascii if Prim.undefined?(count)

    __as_bytes.slice(index, count)&.__forget_ascii
  end

  def __as_bytes = Prim.new(String, @size, @bytes, true, true)

  def __forget_ascii
    @ascii = nil
    self
  end

  # A new String of the bytes from `start` up to `stop`.
  def __part(start, stop)
    size = Prim.minus(stop, start)
    bytes = Prim.new_bytes(size)
    Core.copy_bytes(bytes, 0, @bytes, start, size)
    Prim.new(String, size, bytes, nil, @ascii)
  end

  def +(other)
    count = Core.string(other).bytesize
    size = Core.length(Prim.plus(@size, count))
    bytes = Prim.new_bytes(size)
    Core.copy_bytes(bytes, 0, @bytes, 0, @size)
    Core.copy_bytes(bytes, @size, other.__bytes, 0, count)
    Prim.new(String, size, bytes, nil, @ascii && other.__ascii?)
  end

  def *(factor)
    size = Core.length(@size * Core.amount(factor))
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

  def concat(*others) = others.map { |other| "".__literal << other }.inject(self, :<<)
  def prepend(*others) = replace(others.inject("", :+) + self)
  def clear = replace("")

  intrinsic def __append(other) = __append_part(other, 0, Prim.get(other, String, :size))
  intrinsic def __append_to(text) = text.__append_part(self, 0, @size)

  # Appends the bytes of `other` from `start` up to `stop`.
  def __append_part(other, start, stop)
    count = Prim.minus(stop, start)
    size = Prim.plus(@size, count)
    __reallocate(size) unless Prim.nil?(@frozen) && Prim.le(size, Prim.times(Prim.words(@bytes), 8))
    Core.copy_bytes(@bytes, @size, Prim.get(other, String, :bytes), start, count)
    @size = size
    @ascii = other.__ascii? if @ascii
    self
  end

  def __append_byte(byte)
    size = Prim.plus(@size, 1)
    __reallocate(size) unless Prim.nil?(@frozen) && Prim.le(size, Prim.times(Prim.words(@bytes), 8))
    Prim.set_byte(@bytes, @size, byte)
    @size = size
    @ascii = nil if Prim.gt(byte, Core::DELETE)
    self
  end

  # Gives it bytes of its own, with room for `needed` or, if it is growing, half as many again.
  def __reallocate(needed)
    Core.frozen(self) if @frozen
    Core.convert_to_length(needed) unless Prim.below(needed, Core::LENGTH_MAX)
    bytes = Prim.new_bytes(Prim.gt(needed, @size) ? Prim.plus(Prim.plus(needed, Prim.shr(needed, 1)), 16) : needed)
    Prim.copy_bytes(bytes, 0, @bytes, 0, @size)
    @bytes = bytes
    @frozen = nil
  end

  # Replaces the bytes from `start` up to `stop` by those of `other`.
  def __splice(start, stop, other)
    inserted = equal?(other) ? dup : other
    count = inserted.bytesize
    size = @size - (stop - start) + count
    __reallocate(Core.most(size, @size)) unless Prim.nil?(@frozen) && size <= Prim.words(@bytes) * 8
    Prim.copy_bytes(@bytes, start + count, @bytes, stop, @size - stop) if size != @size
    Core.copy_bytes(@bytes, start, inserted.__bytes, 0, count)
    @size = size
    @ascii &&= inserted.__ascii?
    self
  end
end

module Kernel
  def __append_to(text) = text.__append(Core.text(self))
end

module Core
  class << self
    intrinsic def buffer(capacity) = Prim.new(String, 0, Prim.new_bytes(capacity))

    intrinsic def byte_string(byte)
      bytes = Prim.new_bytes(1)
      Prim.set_byte(bytes, 0, byte)
      Prim.new(String, 1, bytes, nil, Prim.le(byte, DELETE))
    end

    # Whether `bytes`, from `start` on, begin with `count` bytes of `wanted`.
    def same_bytes?(bytes, start, wanted, count)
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
