# String: trimming, changing case, and counting on from one String to the next.
class String
  def strip(...) = __part(start = __first_visible(...), __visible_end(start, ...))
  def rstrip(...) = __part(0, __visible_end(0, ...))
  def lstrip(...) = __part(__first_visible(...), @size)
  def chomp(ending = "\n") = __part(0, __chomped_end(ending))
  def chop = __part(0, __chopped_end)
  def delete_prefix(prefix) = __part(__after_prefix(prefix), @size)
  def delete_suffix(suffix) = __part(0, __before_suffix(suffix))

  def strip!(...) = __keep(start = __first_visible(...), __visible_end(start, ...))
  def rstrip!(...) = __keep(0, __visible_end(0, ...))
  def lstrip!(...) = __keep(__first_visible(...), @size)
  def chomp!(ending = "\n") = __keep(0, __chomped_end(ending))
  def chop! = __keep(0, __chopped_end)
  def delete_prefix!(prefix) = __keep(__after_prefix(prefix), @size)
  def delete_suffix!(suffix) = __keep(0, __before_suffix(suffix))

  def __after_prefix(given) = __at?(0, prefix = __pattern(given)) ? prefix.bytesize : 0
  def __before_suffix(given) = __at?(start = @size - (suffix = __pattern(given)).bytesize, suffix) ? start : @size

  # The bytes of the characters at the start of a list that are in all of the sets.
  def __bytes_within(characters, set, more) = characters.take_while(&Core.character_test(__set(set, more), more)).sum(&:bytesize)

  def __first_visible(set = Prim.undefined, *more)
    return __bytes_within(chars, set, more) unless Prim.undefined?(set)

    start = 0
    start = Prim.plus(start, 1) while Prim.lt(start, @size) && Core.blank?(Prim.byte(@bytes, start))
    start
  end

  def __visible_end(start, set = Prim.undefined, *more)
    __refuse_broken(:rstrip) if Prim.raw_bytes?
    return Core.most(start, @size - __bytes_within(chars.reverse!, set, more)) unless Prim.undefined?(set)

    stop = @size
    stop = Prim.minus(stop, 1) while Prim.gt(stop, start) && Core.blank?(Prim.byte(@bytes, Prim.minus(stop, 1)))
    stop
  end

  # An empty ending stands for any number of line ends.
  def __chomped_end(ending)
    stop = @size
    return stop if ending.nil?

    ending = Core.string(ending)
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

  def upcase(option = Prim.undefined, *more)
    return __recase(true) unless Prim.undefined?(option) ? __ascii? : Core.ascii_option(option, more)

    __map_bytes { |byte| Core.lower?(byte) ? Prim.xor(byte, Core::CASE_BIT) : byte }
  end

  def downcase(option = Prim.undefined, *more)
    return __recase(false) unless Prim.undefined?(option) ? __ascii? : Core.ascii_option(option, more)

    __map_bytes { |byte| Core.upper?(byte) ? Prim.xor(byte, Core::CASE_BIT) : byte }
  end

  def swapcase(option = Prim.undefined, *more)
    if Prim.undefined?(option) ? __ascii? : Core.ascii_option(option, more)
      return __map_bytes { |byte| Core.letter?(byte) ? Prim.xor(byte, Core::CASE_BIT) : byte }
    end

    chars.map do |character|
      upper = character.upcase
      lower = character.downcase
      Core.outside_subset("String#swapcase of a title-case letter") if character != upper && character != lower
      character == upper ? lower : upper
    end.join
  end

  def capitalize(...)
    first = chr.upcase(...)
    # Ligatures, digraphs and Georgian letters have a title case that is not their upper case.
    if first.bytesize > 1 && (first.size > 1 || first.ord.between?(0x1c4, 0x1f3) || first.ord.between?(0x1c90, 0x1cbf))
      Core.outside_subset("String#capitalize of #{chr}")
    end
    empty? ? self : first << self[1..].downcase(...)
  end

  def casecmp(given)
    other = Prim.try(given, :to_str)
    downcase(:ascii) <=> other.downcase(:ascii) if Prim.is_a?(other, String)
  end

  def casecmp?(given)
    other = Prim.try(given, :to_str)
    __folded == other.__folded if Prim.is_a?(other, String)
  end

  # Going by way of upper case makes "ß" and "ss" alike. Only the dotless i must not be changed by that.
  def __folded = __ascii? ? downcase : downcase.split("ı", -1).map { |part| part.upcase.downcase }.join("ı")

  # No character's other case takes more than three times its bytes.
  def __recase(upper)
    raise ArgumentError, "input string invalid" if Prim.raw_bytes? && !__valid?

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
    Core.outside_subset("String#succ of text that is not ASCII") unless __binary? || __ascii? || __ends_within_ascii?
    result = __share
    position = __last_alphanumeric(@size)
    return empty? ? result : result.__count_bytes_up unless position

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

  # Whether the last character is a letter or digit that can count up with no carry.
  def __ends_within_ascii? = Core.digit_value(getbyte(-1)) < 36 && !"9zZ".include?(self[-1])

  def __count_bytes_up
    (@size - 1).downto(0) do |position|
      byte = getbyte(position) + 1 & (__binary? ? 0xff : 0x7f)
      setbyte(position, byte)
      return self if byte > 0
    end
    __splice(0, 0, "\x01")
  end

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
    return __enumerator(:upto, last, exclusive) { |block| upto(last, exclusive, &block) } unless block_given?

    last = Core.string(last)
    if last.size == 1 && size == 1 && __ascii? && last.__ascii?
      Range.new(ord, last.ord, exclusive).each { |byte| yield Core.byte_string(byte, @ascii) }
    elsif __numeral? && last.__numeral?
      Range.new(to_i, last.to_i, exclusive).each { |number| yield number.to_s.rjust(size, "0") }
    elsif self <= last
      beyond = last.succ
      current = __share
      until current == beyond || (exclusive && current == last) || current.bytesize > last.bytesize
        following = current.succ
        yield current
        break if following.empty?

        current = following
      end
    end
    self
  end

  def __numeral? = bytesize.between?(1, 18) && to_i.to_s == self && !start_with?("-")

  def upcase!(...) = __update(upcase(...))
  def downcase!(...) = __update(downcase(...))
  def capitalize!(...) = __update(capitalize(...))
  def swapcase!(...) = __update(swapcase(...))
  def succ! = replace(succ)
  alias next! succ!

  # Takes on the new text and gives self, or nil if nothing changes.
  def __update(text)
    Core.frozen(self) if @frozen
    replace(text) unless __same_text?(text)
  end
end

module Core
  # Checks the options of `upcase` and its kin. Only `:ascii` is supported.
  def self.ascii_option(option, more)
    outside_subset("the case mapping #{option.inspect}") if %i[turkic lithuanian fold].include?(option)
    raise ArgumentError, "invalid option: #{option}" unless option == :ascii && more.empty?

    true
  end
end
