# Range: its least and greatest values, and what lies within it.
class Range
  def min(count = nil, &block)
    raise RangeError, "cannot get the minimum of beginless range" if @first.nil?
    raise RangeError, "cannot get the minimum of endless range with a block" if block_given? && @last.nil?
    return super if block_given?
    return first(count) if count

    @first if __before_end?(@first)
  end

  def max(count = nil, &block)
    raise RangeError, "cannot get the maximum of endless range" if @last.nil?
    count &&= Core.amount(count, "negative array size (or size too big)") if Prim.int?(@last) && !block_given?
    return reverse_each.take(count) if count && !block_given? && (@first.nil? || __of_integers?)

    if count || block_given? || (@exclusive && !@last.is_a?(Numeric))
      return @first.nil? ? raise(RangeError, "cannot get the maximum of beginless range") : super
    end
    order = @first.nil? ? -1 : Core.compare(@first, @last)
    return (@last unless order > 0) if !@exclusive || order > 0
    raise TypeError, "cannot exclude non Integer end value" unless Prim.is_a?(@last, Integer)
    return nil if order == 0
    raise TypeError, "cannot exclude end value with non Integer begin value" unless @first.nil? || __of_integers?

    @last - 1
  end

  def minmax(&block) = block_given? ? super : [min, max]

  intrinsic def ===(value)
    return __covers?(value) unless Prim.int?(value) && Prim.int?(@first) && Prim.int?(@last)

    Prim.ge(value, @first) && (@exclusive ? Prim.lt(value, @last) : Prim.le(value, @last))
  end

  intrinsic def cover?(value) = Prim.is_a?(value, Range) ? __covers_range?(value) : self === value
  intrinsic def include?(value) = Prim.int?(@first) ? self === value : __includes?(value)
  alias member? include?

  def overlap?(other)
    raise TypeError, "wrong argument type #{other.class} (expected Range)" unless Prim.is_a?(other, Range)

    starts = [@first, other.begin].compact
    ends = [@last, other.end].compact
    return false if [starts, ends].any? { |a, b| b && Core.loose_order(a, b) == 2 }

    starts.all? { |start| __before_end?(start) && other.__before_end?(start) }
  end

  def __covers?(value)
    return __before_end?(value) if @first.nil?

    order = @first <=> value
    order && !(order > 0) ? __before_end?(value) : false
  end

  def __before_end?(value)
    return true if @last.nil?

    order = value <=> @last
    order ? order < 0 || (order == 0 && !@exclusive) : false
  end

  def __covers_range?(other)
    first = other.begin
    last = other.end
    return false if (last.nil? && !@last.nil?) || (first.nil? && !@first.nil?)
    return false unless first.nil? || (other.__before_end?(first) && __covers?(first))

    order = last.nil? ? 0 : @last.nil? ? 1 : Core.loose_order(@last, last)
    return false if order == 2
    return order >= 0 if @exclusive == other.exclude_end?
    return order > 0 if @exclusive

    order >= 0 || __covers_maximum?(other)
  end

  def __covers_maximum?(other)
    greatest = other.max
    !greatest.nil? && Core.loose_order(@last, greatest).between?(0, 1)
  rescue TypeError
    false
  end

  # Numbers and times lie between the ends. Anything else must be met on the way from one to the other.
  def __includes?(value)
    return __covers?(value) if Core.linear?(@first) || Core.linear?(@last)
    return true if @first.nil? && @last.nil? && Core.linear?(value)
    raise TypeError, "cannot determine inclusion in beginless/endless ranges" if @first.nil? || @last.nil?
    return any? { |element| Core.equals?(element, value) } unless Prim.is_a?(@first, String)

    text = Prim.try(value, :to_str)
    return false unless Prim.is_a?(text, String)

    @first.bytesize == 1 && @last.bytesize == 1 ? text.bytesize == 1 && __covers?(text) : any?(text)
  end

  def bsearch(&block)
    raise TypeError, "can't do binary search for #{@first.class}" unless Core.real?(@first) || Core.real?(@last)
    return __enumerator(:bsearch) { |given| bsearch(&given) } unless block_given?

    return __search_floats(&block) if Prim.float?(@first) || Prim.float?(@last)
    return __search_outwards(&block) if @first.nil? || @last.nil?
    raise TypeError, "can't do binary search for #{@first.class}" unless __of_integers?

    __search_between(@first - 1, __last_integer + 1, &block)
  end

  # Doubles the distance from the one end until what is sought lies within it.
  def __search_outwards(&block)
    distance = 1
    while true
      probe = @first ? @first + distance : @last - distance
      answer = yield probe
      return probe if answer == 0
      break if Core.too_far?(answer) == !!@first

      distance *= 2
    end
    @first ? __search_between(@first - 1, probe + 1, &block) : __search_between(probe - 1, @last + 1, &block)
  end

  # Searches the numbers that stand for the Floats, which are in the same order.
  def __search_floats
    low = (@first.nil? ? -Float::INFINITY : Core.float(@first)).__rank
    high = (@last.nil? ? Float::INFINITY : Core.float(@last)).__rank
    rank = __search_between(low - 1, @exclusive ? high : high + 1) { |middle| yield Core.float_of_rank(middle) }
    Core.float_of_rank(rank) if rank
  end

  def __search_between(low, high)
    found = nil
    while low + 1 < high
      # CRuby rounds towards zero.
      middle = (low + high).abs / 2 * (low + high <=> 0)
      answer = yield middle
      return middle if answer == 0

      found = middle if answer == true
      Core.too_far?(answer) ? high = middle : low = middle
    end
    found
  end
end

class Float
  # How many Floats there are from zero to this one.
  def __rank
    return -abs.__rank if self < 0.0
    return 0x7ff << 52 unless finite?
    return Host.ldexp(self, 1074).to_i if self < MIN

    fraction, exponent = Math.frexp(self)
    ((exponent + 1021) << 52) + Host.ldexp(fraction, 53).to_i
  end
end

module Core
  def self.float_of_rank(rank)
    return -float_of_rank(-rank) if rank < 0

    exponent = [(rank >> 52) - 1, 0].max
    Host.ldexp((rank - (exponent << 52)).to_f, exponent - 1074)
  end
end
