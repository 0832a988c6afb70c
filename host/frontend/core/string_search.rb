# String: finding, splitting and replacing. What is done with a Regexp is in string_regexp.rb.
class String
  # The first byte, from `position` on, at which `pattern` occurs, or nil.
  def __search(pattern, position)
    count = Prim.get(pattern, String, :size)
    last = Prim.minus(@size, count)
    return (position if Prim.le(position, last)) if Prim.eq(count, 0)

    wanted = Prim.get(pattern, String, :bytes)
    first = Prim.byte(wanted, 0)
    last_near = Prim.gt(count, Core::SHORT_TEXT) ? -1 : Core.least(last, Prim.plus(position, Core::SHORT_TEXT))
    while Prim.le(position, last_near)
      if Prim.eq(Prim.byte(@bytes, position), first) && Core.same_bytes?(@bytes, position, wanted, count)
        return position
      end

      position = Prim.plus(position, 1)
    end
    return nil if Prim.gt(position, last)

    distance = Host.find(Prim.skip_bytes(@bytes, position), Prim.minus(@size, position), wanted, count)
    Prim.plus(position, distance) if Prim.ge(distance, 0)
  end

  # The last byte, up to `position`, at which `pattern` occurs, or nil.
  def __search_back(pattern, position)
    if position > Core::SHORT_TEXT
      found = Host.find_last(@bytes, Core.least(position + pattern.bytesize, @size), pattern.__bytes, pattern.bytesize)
      return (found if found >= 0)
    end

    Core.least(position, @size - pattern.bytesize).downto(0) { |start| return start if __at?(start, pattern) }
    nil
  end

  def __at?(start, pattern)
    count = pattern.bytesize
    start >= 0 && start + count <= @size && Core.same_bytes?(@bytes, start, pattern.__bytes, count)
  end

  def include?(pattern) = __search(__pattern(pattern), 0) ? true : false
  def start_with?(*prefixes) = prefixes.any? { |prefix| __starts_with?(prefix) }
  def __starts_with?(prefix) = Core.regexp?(prefix) ? __starts_with_match?(prefix) : __at?(0, __pattern(prefix))
  def end_with?(*suffixes) = suffixes.any? { |given| __at?(@size - (suffix = __pattern(given)).bytesize, suffix) }

  def index(pattern, from = 0) = (found = __first_byte(pattern, __offset(Core.int(from)))) && __characters_before(found)

  def rindex(pattern, from = size)
    found = __last_byte(pattern, __offset(Core.least(Core.int(from), size)))
    found && __characters_before(found)
  end

  def byteindex(pattern, from = 0) = __first_byte(pattern, __byte_offset(Core.int(from)))
  def byterindex(pattern, from = @size) = __last_byte(pattern, __byte_offset(Core.least(Core.int(from), @size)))

  intrinsic def __first_byte(pattern, start)
    Core.regexp?(pattern) ? __match_from(pattern, start)&.__start : start && __search(__pattern(pattern), start)
  end

  intrinsic def __last_byte(pattern, start)
    Core.regexp?(pattern) ? __match_up_to(pattern, start)&.__start : start && __search_back(__pattern(pattern), start)
  end

  def __boundary?(position) = position == @size || __bytewise? || getbyte(position) & 0xc0 != 0x80

  def __byte_offset(index)
    position = index < 0 ? index + @size : index
    return nil unless position.between?(0, @size)

    __boundary?(position) ? position : raise(IndexError, "offset #{position} does not land on character boundary")
  end

  def partition(given)
    if Core.regexp?(given)
      parts = __around_match(__match_from(given, 0))
    else
      pattern = __pattern(Core.matcher(given))
      parts = __around(__search(pattern, 0), pattern)
    end
    parts || [__share, "".dup, "".dup]
  end

  def rpartition(given)
    if Core.regexp?(given)
      parts = __around_match(__match_up_to(given, @size))
    else
      pattern = __pattern(given)
      parts = __around(__search_back(pattern, @size), pattern)
    end
    parts || ["".dup, "".dup, __share]
  end

  def __around(start, pattern)
    [__part(0, start), pattern.__share, __part(start + pattern.bytesize, @size)] if start
  end

  def split(separator = nil, limit = 0, &block)
    most = Core.small_int(limit)
    separator = __pattern(Core.matcher(separator)) unless Prim.nil?(separator) || Core.regexp?(separator)
    __refuse_broken(:split) if Prim.raw_bytes?
    fields =
      if empty? then []
      elsif Core.regexp?(separator) then __split_matches(separator, most)
      elsif separator.nil? || separator == " " then __split_words(most)
      else __split_at(separator, most)
      end
    fields.pop while most == 0 && !fields.empty? && fields.last.empty?
    return fields unless block_given?

    fields.each(&block)
    self
  end

  def __split_words(most)
    return [__share] if most == 1

    fields = []
    position = 0
    while true
      position = Prim.plus(position, 1) while Prim.lt(position, @size) && Core.space?(Prim.byte(@bytes, position))
      return fields << __part(position, @size) if Prim.eq(Prim.plus(fields.size, 1), most)

      start = position
      position = Prim.plus(position, 1) until Prim.eq(position, @size) || Core.space?(Prim.byte(@bytes, position))
      fields << __part(start, position)
      return fields if Prim.eq(position, @size)
    end
  end

  def __split_at(separator, most)
    fields = []
    start = 0
    until Prim.eq(Prim.plus(fields.size, 1), most) || Prim.eq(start, @size)
      stop = separator.empty? ? start + __width(start) : __search(separator, start)
      break unless stop

      fields << __part(start, stop)
      start = Prim.plus(stop, separator.bytesize)
    end
    fields << __part(start, @size)
  end

  def each_line(separator = "\n", chomp: false)
    return __enumerator(:each_line, separator) { |block| each_line(separator, chomp: chomp, &block) } unless block_given?

    return tap { yield __share } if separator.nil?

    separator = __pattern(separator)
    by_paragraph = separator.empty?
    Core.outside_subset("String#each_line by paragraph, of text with CR,") if by_paragraph && include?("\r")
    separator = "\n\n" if by_paragraph
    text = __share
    start = 0
    while start < text.bytesize
      found = text.__search(separator, start)
      stop = found ? found + separator.bytesize : text.bytesize
      line = text.__part(start, stop)
      yield chomp && found ? line.chomp(separator) : line
      start = stop
      start += 1 while by_paragraph && text.getbyte(start) == Core::NEWLINE
    end
    self
  end

  def lines(separator = "\n", chomp: false, &block)
    block_given? ? each_line(separator, chomp: chomp, &block) : each_line(separator, chomp: chomp).to_a
  end

  def sub(...) = __substitute(false, ...) || __share

  def gsub(pattern, replacement = Prim.undefined, &block)
    return __enumerator(:gsub, pattern) { |given| gsub(pattern, &given) } if Prim.undefined?(replacement) && !block_given?

    __substitute(true, pattern, replacement, &block) || __share
  end

  def sub!(pattern, replacement = Prim.undefined, &block) = __substitute!(false, pattern, replacement, &block)

  def gsub!(pattern, replacement = Prim.undefined, &block)
    return __enumerator(:gsub!, pattern) { |given| gsub!(pattern, &given) } if Prim.undefined?(replacement) && !block_given?

    __substitute!(true, pattern, replacement, &block)
  end

  def __substitute!(...)
    Core.frozen(self) if @frozen
    result = __substitute(...)
    replace(result) if result
  end

  # A copy with the first match or all matches replaced, or nil if there is none.
  def __substitute(all, pattern, replacement = Prim.undefined, &block)
    if Prim.undefined?(replacement) && !block_given?
      raise ArgumentError, "wrong number of arguments (given 1, expected 2)"
    end

    unless Prim.undefined?(replacement)
      replacement = Prim.try(Prim.try(replacement, :to_str), :to_hash)
      Core.string(replacement) unless Prim.is_a?(replacement, Hash)
    end
    if Core.regexp?(pattern) || __needs_match_data?(replacement)
      return __substitute_matches(all, __literal_regexp(pattern), replacement, &block)
    end

    text = __share
    wanted = __pattern(Core.matcher(pattern)).__share
    found = text.__search(wanted, 0)
    return nil unless found

    fixed = Prim.is_a?(replacement, Hash) ? Core.text(replacement[wanted]) : replacement unless Prim.undefined?(replacement)
    result = Core.buffer(@size)
    done = 0
    while found
      result.__append_part(text, done, found)
      (fixed || yield(wanted.dup)).__append_to(result)
      raise "string modified" if block_given? && @size != text.bytesize

      done = found + wanted.bytesize
      break if !all || (wanted.empty? && done == text.bytesize)

      found = text.__search(wanted, wanted.empty? ? done + text.__width(done) : done)
    end
    result.__append_part(text, done, text.bytesize)
  end

  # Whether `$~` or a back reference could tell where a String was found.
  def __needs_match_data?(replacement)
    return true if Prim.reads_match?
    return false unless Prim.is_a?(replacement, String) && replacement.include?("\\")

    Prim.regexps? || Core.outside_subset("a back reference, in a program that never names `sub` or `gsub`,")
  end
end
