# Regexp. The host compiles and matches it, and reads its first two fields.
#
# Loaded for: Regexp MatchData RegexpError $~ =~ !~ match match? scan sub sub! gsub gsub!
class RegexpError < StandardError; end

class Regexp
  IGNORECASE = 1
  EXTENDED = 2
  MULTILINE = 4
  FIXEDENCODING = 16

  # `groups` has the name of each group that captures, or an empty String.
  fields source: :any, options: :int, groups: :any, frozen: :any

  class << self
    def compile(...) = self.new(...)
    def try_convert(value) = (value if Prim.is_a?(value, Regexp))

    def escape(given)
      text = Prim.is_a?(given, Symbol) ? given.name : Core.string(given)
      text.each_char.with_object(Core.buffer(text.bytesize)) do |character, result|
        control = "\t\n\v\f\r".__search(character, 0)
        result << "\\" if control || "[]{}()|-*.\\?+^$# ".__search(character, 0)
        result << (control ? "tnvfr"[control] : character)
      end
    end
    alias quote escape

    def union(*given)
      patterns = given.size == 1 && Prim.is_a?(list = Prim.try(given[0], :to_ary), Array) ? list : given
      return patterns[0] if patterns.size == 1 && Prim.is_a?(patterns[0], Regexp)

      sources = patterns.map { |pattern| Prim.is_a?(pattern, Regexp) ? pattern.to_s : Regexp.escape(pattern) }
      Regexp.new(sources.empty? ? "(?!)" : sources.join("|"))
    end
  end

  def initialize(source, options = 0, timeout: nil)
    Core.frozen(self) if @frozen
    raise TypeError, "already initialized regexp" if @source

    Core.outside_subset("Regexp.new with timeout:") if timeout
    return __compile(source.source, source.options) if Prim.is_a?(source, Regexp)

    __compile(Core.string(source), Core.regexp_options(options))
  end

  def __compile(source, options)
    Core.outside_subset("a Regexp in another encoding than UTF-8") if options & 32 != 0
    @source = source.__matchable.__share.freeze
    @options = options & 0x17 | (source.ascii_only? && !source.__escapes_beyond_ascii? ? 0 : FIXEDENCODING)
    row = Prim.new_bytes(source.bytesize + 64)
    size = Host.groups(self, row)
    lines = Prim.new(String, size.abs, row)
    @groups = lines.lines(chomp: true) if size >= 0
    return self if @groups

    @source = nil
    raise RegexpError, "#{lines}: /#{source}/"
  end

  def source = @source || raise(TypeError, "uninitialized Regexp")
  def options = source && @options
  def casefold? = options & IGNORECASE != 0
  def fixed_encoding? = options & FIXEDENCODING != 0
  def __groups = @groups || source
  def names = __groups.reject(&:empty?).uniq.map(&:dup)
  def named_captures = names.to_h { |name| [name, __numbers_of(name)] }
  def __numbers_of(name) = (1..@groups.size).select { |number| !name.empty? && @groups[number - 1] == name }

  def ==(other) = Prim.is_a?(other, Regexp) && source == other.source && @options == other.options
  def hash = source.hash ^ @options & 7
  alias eql? ==

  def inspect = "/#{__written(source)}/#{__letters(@options)}"

  # A source that is wholly within `(?flags:...)` is not wrapped again.
  def to_s
    wrapped = Core.regexp_literal("\\A\\(\\?([mix]*)(?:-([mix]*))?([:)])(.*)\\z", MULTILINE)
    text = source
    flags = @options
    while (found = wrapped.__search(text, 0))
      flags = (flags | Core.regexp_options(found[1])) & ~Core.regexp_options(found[2])
      next text = found[4] if found[3] == ")"
      return __wrapped(found[4].chop, flags) if found[4].end_with?(")") && Core.valid_pattern?(found[4].chop)

      break
    end
    text.start_with?("(?") ? __wrapped(@source, @options) : __wrapped(text, flags)
  end

  def __wrapped(text, flags) = "(?#{__letters(flags)}#{"-" if flags & 7 != 7}#{__letters(~flags)}:#{__written(text)})"
  def __letters(flags) = "#{"m" if flags & MULTILINE != 0}#{"i" if flags & IGNORECASE != 0}#{"x" if flags & EXTENDED != 0}"

  # How a source is written between slashes.
  def __written(text)
    escaped = false
    text.each_char.with_object(Core.buffer(text.bytesize)) do |character, result|
      byte = character.getbyte(0)
      is_control = (byte < Core::SPACE || byte == Core::DELETE) && !Core.space?(byte)
      result << (escaped ? character : character == "/" ? "\\/" : is_control ? format("\\x%02X", byte) : character)
      escaped = !escaped && byte == Core::BACKSLASH
    end
  end

  def __new_offsets = Prim.new_slots(Prim.times(Prim.plus(__groups.size, 1), 2), nil)

  # The first match from a byte on, or nil.
  def __search(text, start)
    offsets = __new_offsets
    Prim.new(MatchData, self, text.__snapshot, offsets) if Host.search(self, text, start, offsets)
  end

  def __match_at(text, start)
    offsets = __new_offsets
    Prim.new(MatchData, self, text.__snapshot, offsets) if Host.match_at(self, text, start, offsets)
  end

  # The match that starts last, up to a byte.
  def __search_back(text, start)
    start.downto(0) do |position|
      found = __match_at(text, position) if text.__boundary?(position)
      return found if found
    end
    nil
  end

  # Yields each match, and gives the last.
  def __each_match(text)
    found = __search(text, 0)
    while found
      yield Core.note_match(last = found)
      start = found.__after
      found = (__search(text, start) if start <= text.bytesize)
    end
    Core.note_match(last)
  end

  def __first_match(given, position)
    return nil if Prim.nil?(given)

    text = Core.subject(given)
    start = Prim.undefined?(position) ? 0 : text.__offset(Core.least(Core.int(position), text.size))
    __search(text, start) if start
  end

  def match(given, position = Prim.undefined)
    found = Core.note_match(__first_match(given, position))
    found && block_given? ? yield(found).tap { Core.note_match(found) } : found
  end

  def match?(given, position = Prim.undefined)
    return false if Prim.nil?(given)

    text = Core.subject(given)
    start = Prim.undefined?(position) ? 0 : text.__offset(Core.int(position))
    !Prim.nil?(start) && Host.search(self, text, start, __new_offsets)
  end

  def =~(given) = match(given)&.begin(0)

  def ===(given)
    text = Prim.try(given, :to_str)
    text = nil unless Prim.is_a?(text, String) || Prim.is_a?(text, Symbol)
    Prim.reads_match? ? !Prim.nil?(match(text)) : match?(text)
  end
end

class NilClass
  def =~(_other) = nil
end

module Kernel
  def !~(other) = !(self =~ other)
end

module Core
  class << self
    def regexp_literal(source, options) = Prim.new(Regexp).__compile(source, options).freeze
    def subject(given) = Prim.is_a?(given, Symbol) ? given.name : string(given).__matchable

    def valid_pattern?(source)
      regexp_literal(source, 0)
    rescue RegexpError
      false
    end

    def regexp_options(given)
      return given if Prim.int?(given)
      return given ? Regexp::IGNORECASE : 0 unless Prim.is_a?(given, String)

      given.chars.inject(0) do |bits, letter|
        bits | 1 << ("ixm".index(letter) || raise(ArgumentError, "unknown regexp option: #{given}"))
      end
    end

    # Leaves a match, or nil, for the caller's `$~`.
    intrinsic def note_match(found)
      $__match = found if Prim.reads_match?
      found
    end

    # Whether a call with this receiver and argument has noted a match.
    intrinsic def has_matched?(receiver, argument, whatever_argument)
      return Prim.is_a?(receiver, Regexp) unless Prim.is_a?(receiver, String) || Prim.is_a?(receiver, Symbol)

      whatever_argument || Prim.is_a?(argument, Regexp)
    end
  end
end
