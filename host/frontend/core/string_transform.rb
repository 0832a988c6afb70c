# String: trimming, changing case, translating, and counting on from one String to the next.
class String
  def strip = __trim(__first_visible)
  def rstrip = __trim(0)
  def lstrip = __part(__first_visible, @size)

  def __first_visible
    start = 0
    start = Prim.plus(start, 1) while Prim.lt(start, @size) && Core.blank?(Prim.byte(@bytes, start))
    start
  end

  def __trim(start)
    stop = @size
    stop = Prim.minus(stop, 1) while Prim.gt(stop, start) && Core.blank?(Prim.byte(@bytes, Prim.minus(stop, 1)))
    __part(start, stop)
  end

  def chomp(ending = "\n")
    return delete_suffix("\n").delete_suffix("\r") if ending == "\n"
    return delete_suffix(ending) unless ending == ""

    end_with?("\n") ? chomp.chomp("") : dup
  end

  def chop = end_with?("\r\n") ? chomp : self[0...-1]
  def delete_prefix(prefix) = start_with?(prefix) ? __part(prefix.bytesize, @size) : dup
  def delete_suffix(suffix) = end_with?(suffix) ? __part(0, @size - suffix.bytesize) : dup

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
      if Prim.ge(byte, 0)
        Prim.set_byte(bytes, size, byte)
        size = Prim.plus(size, 1)
      end
      i = Prim.plus(i, 1)
    end
    Prim.new(String, size, bytes, nil, @ascii)
  end

  def count(set, *more)
    chosen = Core::ByteSet.new(set, more)
    total = 0
    each_byte { |byte| total = Prim.plus(total, 1) if chosen.include?(byte) && Prim.not(Core.continuation?(byte)) }
    total
  end

  def delete(set, *more)
    chosen = Core::ByteSet.new(set, more)
    __map_bytes { |byte| chosen.include?(byte) ? -1 : byte }
  end

  def squeeze(set = nil, *more)
    chosen = set && Core::ByteSet.new(set, more)
    previous = nil
    kept = chars.reject do |character|
      repeated = character == previous
      previous = character
      repeated && (chosen.nil? || chosen.include?(character.getbyte(0)))
    end
    kept.join
  end

  def tr(from, to)
    return delete(from) if Core.string(to).empty?

    targets = Core::ByteSet.members(to, 0)
    if Core::ByteSet.negated?(Core.string(from))
      chosen = Core::ByteSet.new(from, [])
      return __map_bytes { |byte| chosen.include?(byte) ? (Core.continuation?(byte) ? -1 : targets.last) : byte }
    end

    # Zero stands for no change, so each target is kept plus one.
    table = Prim.new_bytes(256)
    Core::ByteSet.members(from, 0).each_with_index do |byte, i|
      Prim.set_byte(table, byte, (targets[i] || targets.last) + 1)
    end
    __map_bytes { |byte| Prim.eq(Prim.byte(table, byte), 0) ? byte : Prim.minus(Prim.byte(table, byte), 1) }
  end

  # Counts up in the rightmost letter or digit, and carries to the left as an odometer does.
  def succ
    result = dup
    position = bytes.rindex { |byte| Core.letter?(byte) || Core.digit?(byte) }
    return empty? ? result : result.chop << self[-1].ord + 1 unless position

    while true
      wheel = "9zZ".bytes.index(getbyte(position))
      result.setbyte(position, wheel ? "0aA".getbyte(wheel) : getbyte(position) + 1)
      return result unless wheel

      carry = __carry_target(position)
      return result.__splice(position, position, "1aA"[wheel]) unless carry

      position = carry
    end
  end
  alias next succ

  # A carry jumps over punctuation only from a digit to a digit or from a letter to a letter.
  def __carry_target(position)
    target = bytes.take(position).rindex { |byte| Core.letter?(byte) || Core.digit?(byte) }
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

  def strip! = __update(strip)
  def lstrip! = __update(lstrip)
  def rstrip! = __update(rstrip)
  def chomp!(...) = __update(chomp(...))
  def chop! = empty? ? __update(self) : __splice(@size - (end_with?("\r\n") ? 2 : self[-1].bytesize), @size, "")
  def delete_prefix!(prefix) = __update(delete_prefix(prefix))
  def delete_suffix!(suffix) = __update(delete_suffix(suffix))
  def upcase! = __update(upcase)
  def downcase! = __update(downcase)
  def capitalize! = __update(capitalize)
  def swapcase! = __update(swapcase)
  def delete!(...) = __update(delete(...))
  def squeeze!(...) = __update(squeeze(...))
  def tr!(from, to) = __update(tr(from, to))
  def succ! = replace(succ)
  alias next! succ!

  # Takes on the new text and gives self, or nil if nothing changes.
  def __update(text)
    Core.frozen(self) if @frozen
    replace(text) unless self == text
  end
end
