# String: trimming, changing case, and counting on from one String to the next.
class String
  def strip = __part(start = __first_visible, __visible_end(start))
  def rstrip = __part(0, __visible_end(0))
  def lstrip = __part(__first_visible, @size)
  def chomp(ending = "\n") = __part(0, __chomped_end(ending))
  def chop = __part(0, __chopped_end)
  def delete_prefix(prefix) = __part(__after_prefix(prefix), @size)
  def delete_suffix(suffix) = __part(0, __before_suffix(suffix))

  def strip! = __keep(start = __first_visible, __visible_end(start))
  def rstrip! = __keep(0, __visible_end(0))
  def lstrip! = __keep(__first_visible, @size)
  def chomp!(ending = "\n") = __keep(0, __chomped_end(ending))
  def chop! = __keep(0, __chopped_end)
  def delete_prefix!(prefix) = __keep(__after_prefix(prefix), @size)
  def delete_suffix!(suffix) = __keep(0, __before_suffix(suffix))

  def __after_prefix(prefix) = __at?(0, Core.string(prefix)) ? prefix.bytesize : 0
  def __before_suffix(suffix) = __at?(start = @size - Core.string(suffix).bytesize, suffix) ? start : @size

  def __first_visible
    start = 0
    start = Prim.plus(start, 1) while Prim.lt(start, @size) && Core.blank?(Prim.byte(@bytes, start))
    start
  end

  def __visible_end(start)
    stop = @size
    stop = Prim.minus(stop, 1) while Prim.gt(stop, start) && Core.blank?(Prim.byte(@bytes, Prim.minus(stop, 1)))
    stop
  end

  # An empty ending stands for any number of line ends.
  def __chomped_end(ending)
    stop = @size
    return stop if ending.nil?

    if ending == ""
      stop -= __at?(stop - 2, "\r\n") ? 2 : 1 while __at?(stop - 1, "\n")
    elsif ending == "\n"
      stop -= 1 if getbyte(-1) == Core::NEWLINE
      stop -= 1 if stop > 0 && getbyte(stop - 1) == Core::CARRIAGE_RETURN
    else
      stop = __before_suffix(ending)
    end
    stop
  end

  def __chopped_end
    return @size - 2 if __at?(@size - 2, "\r\n")

    2.upto(Core.least(@size, 4)) { |width| return @size - width if __width(@size - width) == width }
    Core.most(@size - 1, 0)
  end

  def upcase
    __ascii? ? __map_bytes { |byte| Core.lower?(byte) ? Prim.xor(byte, Core::CASE_BIT) : byte } : __recase(true)
  end

  def downcase
    __ascii? ? __map_bytes { |byte| Core.upper?(byte) ? Prim.xor(byte, Core::CASE_BIT) : byte } : __recase(false)
  end

  def swapcase
    return __map_bytes { |byte| Core.letter?(byte) ? Prim.xor(byte, Core::CASE_BIT) : byte } if __ascii?

    chars.map { |character| character == character.upcase ? character.downcase : character.upcase }.join
  end

  def capitalize = empty? ? dup : chr.upcase << self[1..].downcase
  def casecmp(other) = Prim.is_a?(other, String) ? downcase <=> other.downcase : nil
  def casecmp?(other) = Prim.is_a?(other, String) ? downcase == other.downcase : nil

  # No character's other case takes more than three times its bytes.
  def __recase(upper)
    bytes = Prim.new_bytes(Core.length(@size * 3))
    Prim.new(String, Host.recase(@bytes, @size, upper, bytes), bytes)
  end

  # A new String of what the block gives for each byte, leaving out those for which it gives -1.
  def __map_bytes
    bytes = Prim.new_bytes(@size)
    size = 0
    i = 0
    while Prim.lt(i, @size)
      byte = yield Prim.byte(@bytes, i)
      Prim.set_byte(bytes, size, byte)
      # This counts the byte unless it is -1, with no branch to mispredict.
      size = Prim.plus(Prim.plus(size, 1), Prim.shr(byte, 8))
      i = Prim.plus(i, 1)
    end
    Prim.new(String, size, bytes, nil, @ascii)
  end

  # Counts up in the rightmost letter or digit, and carries to the left as an odometer does.
  def succ
    result = dup
    position = __last_alphanumeric(@size)
    return empty? ? result : result.chop << self[-1].ord + 1 unless position

    while true
      wheel = "9zZ".__search(Core.byte_string(getbyte(position)), 0)
      result.setbyte(position, wheel ? "0aA".getbyte(wheel) : getbyte(position) + 1)
      return result unless wheel

      carry = __carry_target(position)
      return result.__splice(position, position, "1aA"[wheel]) unless carry

      position = carry
    end
  end
  alias next succ

  def __last_alphanumeric(stop)
    position = stop - 1
    position -= 1 until position < 0 || Core.letter?(getbyte(position)) || Core.digit?(getbyte(position))
    position if position >= 0
  end

  # A carry jumps over punctuation only from a digit to a digit or from a letter to a letter.
  def __carry_target(position)
    target = __last_alphanumeric(position)
    target if target && (target == position - 1 || Core.digit?(getbyte(target)) == Core.digit?(getbyte(position)))
  end

  def upto(last, exclusive = false)
    return __enumerator { |block| upto(last, exclusive, &block) } unless block_given?

    if Core.string(last).size == 1 && size == 1 && __ascii? && last.__ascii?
      Range.new(ord, last.ord, exclusive).each { |byte| yield byte.chr }
    elsif __numeral? && last.__numeral?
      Range.new(to_i, last.to_i, exclusive).each { |number| yield number.to_s.rjust(size, "0") }
    elsif self <= last
      beyond = last.succ
      current = dup
      until current == beyond || (exclusive && current == last) || current.bytesize > last.bytesize || current.empty?
        following = current.succ
        yield current
        current = following
      end
    end
    self
  end

  def __numeral? = bytesize.between?(1, 18) && to_i.to_s == self && !start_with?("-")

  def upcase! = __update(upcase)
  def downcase! = __update(downcase)
  def capitalize! = __update(capitalize)
  def swapcase! = __update(swapcase)
  def succ! = replace(succ)
  alias next! succ!

  # Takes on the new text and gives self, or nil if nothing changes.
  def __update(text)
    Core.frozen(self) if @frozen
    replace(text) unless self == text
  end
end
