# String and Symbol: what they do when the pattern is a Regexp.
#
# Loaded for: regexp.rb
class String
  # Itself, if the host can match it.
  def __matchable
    return self unless (Prim.raw_bytes? || Prim.foreign_encoding?) && !Prim.same?(@ascii, true)
    return self if __bytewise? || Prim.foreign_encoding? ? ascii_only? : __valid?

    Core.outside_subset("a Regexp with a String that is binary, or not valid UTF-8,")
  end

  # A frozen String that keeps the present text.
  def __snapshot
    __ascii? unless Prim.same?(@ascii, false)
    @frozen && Prim.exact?(self, String) ? self : __share.freeze
  end

  def __escapes_beyond_ascii?
    split("\\\\").any? do |part|
      part.include?("\\p{") || part.split("\\u", -1).drop(1).any? { |rest| (rest[0] == "{" ? rest[1..] : rest[0, 4]).hex > 127 }
    end
  end

  def __regexp(pattern) = Prim.is_a?(pattern, Regexp) ? pattern : Regexp.new(Core.matcher(pattern))
  def __literal_regexp(pattern) = Prim.is_a?(pattern, Regexp) ? pattern : Regexp.new(Regexp.escape(Core.matcher(pattern)))

  def =~(other) = Prim.is_a?(other, String) ? raise(TypeError, "type mismatch: String given") : other =~ self
  def match(pattern, ...) = __regexp(pattern).match(self, ...)
  def match?(pattern, ...) = __regexp(pattern).match?(self, ...)

  def __match_from(regexp, start) = Core.note_match(start && regexp.__search(__matchable, start))
  def __match_up_to(regexp, start) = Core.note_match(start && regexp.__search_back(__matchable, start))
  def __starts_with_match?(regexp) = !Prim.nil?(Core.note_match(regexp.__match_at(__matchable, 0)))
  def __around_match(found) = found && [found.pre_match, found.to_s, found.post_match]

  # Yields the first byte and the end of a group, if it matches.
  def __locate_match(regexp, group)
    return nil unless (found = __match_from(regexp, 0))

    number = Prim.undefined?(group) ? 0 : Prim.is_a?(group, String) || Prim.is_a?(group, Symbol) ? found.__number(group) : Core.int(group)
    return nil if number >= found.size || number <= -found.size

    number %= found.size
    yield found.__start(number), found.__stop(number) if found.__start(number)
  end

  def scan(pattern)
    matches = []
    size = @size
    __literal_regexp(pattern).__each_match(__matchable.__snapshot) do |found|
      match = found.size == 1 ? found.to_s : found.captures
      block_given? ? yield(match) : matches << match
      raise "string modified" if @size != size
    end
    block_given? ? self : matches
  end

  def __split_matches(regexp, most)
    text = __matchable.__snapshot
    fields = []
    start = from = count = 0
    while (count += 1) != most && from <= @size && (found = regexp.__search(text, from))
      # An empty match ends a field only if that field is not empty.
      if found.__stop == start
        break unless (from = found.__after) <= @size && (found = regexp.__search(text, from))
      end
      fields << __part(start, found.__start)
      fields.concat(found.captures.compact) if found.size > 1
      start = from = found.__stop
    end
    fields << __part(start, @size)
  end

  # A copy with the first match or all matches replaced, or nil if there is none.
  def __substitute_matches(all, regexp, replacement)
    text = __matchable.__snapshot
    result = Core.buffer(@size)
    done = nil
    regexp.__each_match(text) do |found|
      result.__append_part(text, done || 0, found.__start)
      if Prim.is_a?(replacement, String)
        found.__expand(replacement, result)
      else
        (Prim.undefined?(replacement) ? yield(found.to_s) : replacement[found.to_s]).__append_to(result)
        raise "string modified" if @size != text.bytesize
      end
      done = found.__stop
      break Core.note_match(found) unless all
    end
    result.__append_part(text, done, text.bytesize) if done
  end
end

class Symbol
  def =~(other) = @name =~ other
  def match(...) = @name.match(...)
  def match?(...) = @name.match?(...)
end
