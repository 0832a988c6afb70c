# MatchData: where a Regexp and each of its groups matched.
#
# Loaded for: regexp.rb
class MatchData
  # `offsets` holds the first byte and the end of each group, or nil.
  fields regexp: :any, string: :any, offsets: :slots

  class << self
    unsupported %i[new allocate]
  end

  def regexp = @regexp
  def string = @string
  def size = Prim.shr(Prim.words(@offsets), 1)
  def names = @regexp.names
  alias length size

  intrinsic def __start(number = 0) = Prim.slot(@offsets, Prim.times(number, 2))
  intrinsic def __stop(number = 0) = Prim.slot(@offsets, Prim.plus(Prim.times(number, 2), 1))
  def __group(number) = (@string.__part(__start(number), __stop(number)) if __start(number))
  def __last_group = captures.compact.last

  # Where to look for the next match. After an empty one that is a character further on.
  def __after = __start < __stop ? __stop : __stop + (__stop < @string.bytesize ? @string.__width(__stop) : 1)

  # Of the groups with one name, the last that matched counts.
  def __number(group)
    if Prim.is_a?(group, Symbol) || Prim.is_a?(group, String)
      numbers = @regexp.__numbers_of(group.to_s)
      raise IndexError, "undefined group name reference: #{group}" if numbers.empty?

      return numbers.select { |number| __start(number) }.last || numbers.last
    end
    number = Core.int(group)
    Prim.below(number, size) ? number : raise(IndexError, "index #{number} out of matches")
  end

  def [](group, count = nil)
    return to_a[group, count] unless Prim.nil?(count)
    return __group(group) if Prim.int?(group) && Prim.below(group, size)

    Prim.is_a?(group, Symbol) || Prim.is_a?(group, String) ? match(group) : to_a[group]
  end

  def match(group) = __group(__number(group))
  def match_length(group) = match(group)&.size
  def values_at(*groups) = groups.flat_map { |group| Prim.is_a?(group, Range) ? to_a.values_at(group) : [self[group]] }
  def to_s = __group(0)
  def to_a = Array.new(size) { |number| __group(number) }
  def captures = Array.new(size - 1) { |index| __group(index + 1) }
  def pre_match = @string.__part(0, __start)
  def post_match = @string.__part(__stop, @string.bytesize)
  alias deconstruct captures

  def named_captures(symbolize_names: false) = names.to_h { |name| [symbolize_names ? name.to_sym : name, match(name)] }

  def deconstruct_keys(keys)
    all = named_captures(symbolize_names: true)
    return all if keys.nil?
    raise TypeError, "wrong argument type #{keys.class} (expected Array or nil)" unless Prim.is_a?(keys, Array)
    return {} if keys.size > all.size

    known = keys.take_while do |key|
      Prim.is_a?(key, Symbol) ? all.key?(key) : raise(TypeError, "wrong argument type #{key.class} (expected Symbol)")
    end
    all.slice(*known)
  end

  def bytebegin(group) = __start(__number(group))
  def byteend(group) = __stop(__number(group))
  def byteoffset(group) = [bytebegin(group), byteend(group)]
  def begin(group) = __characters(bytebegin(group))
  def end(group) = __characters(byteend(group))
  def offset(group) = byteoffset(group).map { |byte| __characters(byte) }
  def __characters(byte) = byte && @string.__characters_before(byte)

  def __parts = [@regexp, @string, Array.new(size) { |number| byteoffset(number) }]
  def ==(other) = Prim.is_a?(other, MatchData) && __parts == other.__parts
  def hash = __parts.hash
  alias eql? ==

  def inspect
    groups = @regexp.__groups.each_with_index.map do |name, index|
      " #{name.empty? ? index + 1 : name}:#{__group(index + 1).inspect}"
    end
    "#<MatchData #{to_s.inspect}#{groups.join}>"
  end

  # Appends a replacement with its back references filled in.
  def __expand(template, result)
    done = 0
    while (slash = template.__search("\\", done)) && slash + 1 < template.bytesize
      result.__append_part(template, done, slash)
      sign = template.getbyte(slash + 1)
      done = slash + 2
      if sign == "k".ord && template.getbyte(done) == "<".ord
        close = template.__search(">", done) || raise("invalid group name reference format")
        result << (match(template.__part(done + 1, close)) || "")
        done = close + 1
      else
        result << (__referred_to(sign) || template.__part(slash, done = slash + 1))
      end
    end
    result.__append_part(template, done, template.bytesize)
  end

  # What a backslash and this byte stand for, or nil if they are plain text.
  def __referred_to(sign)
    case sign
    when Core::DIGIT_0, "&".ord then to_s
    when Core::BACKSLASH then "\\"
    when "`".ord then pre_match
    when "'".ord then post_match
    when Core::PLUS then __last_group || ""
    else ((self[sign - Core::DIGIT_0] if @regexp.__groups.all?(&:empty?)) || "" if Core.digit?(sign))
    end
  end
end
