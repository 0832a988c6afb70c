# Range. Loops run over Integers and Strings, and over anything else that has `succ`.
class Range
  include Enumerable
  include Core::SingleValues

  fields first: :any, last: :any, exclusive: :any

  def initialize(first, last, exclusive = false)
    Core.check_bounds(first, last)
    @first = first
    @last = last
    @exclusive = exclusive ? true : false
  end

  intrinsic def begin = @first
  intrinsic def end = @last
  intrinsic def exclude_end? = @exclusive
  intrinsic def frozen? = true

  def each
    return __enumerator { |block| each(&block) } unless block_given?
    return __each_successor { |element| yield element } unless Prim.int?(@first)

    i = @first
    last = __last_integer
    return self if Prim.gt(i, last)

    while true
      yield i
      return self unless Prim.lt(i, last)

      i = Prim.plus(i, 1)
    end
  end
  alias __each each

  # The greatest Integer that is not past the end.
  intrinsic def __last_integer
    return __last_integer_of_other unless Prim.int?(@last)

    @exclusive ? Prim.sub(@last, 1) : @last
  end

  def __last_integer_of_other
    return Core::INT_MAX if @last.nil?

    limit = @first.__limit(@last)
    @exclusive ? limit.ceil - 1 : limit.floor
  end

  def __each_successor(&block)
    raise TypeError, "can't iterate from #{@first.class}" unless @first.respond_to?(:succ)

    if Prim.is_a?(@first, String) && @last
      @first.upto(@last, @exclusive, &block)
    elsif Prim.is_a?(@first, Symbol) && @last
      @first.name.upto(@last.name, @exclusive) { |name| yield name.to_sym }
    else
      element = @first
      while __before_end?(element)
        yield element
        element = element.succ
      end
    end
    self
  end

  def reverse_each(&block)
    return super unless block_given? && Prim.int?(@first) && Prim.int?(@last)

    __last_integer.downto(@first, &block)
    self
  end

  def step(stride = 1, &block)
    raise ArgumentError, "step can't be 0" if stride == 0
    return __enumerator { |given| step(stride, &given) } unless block_given?

    if Prim.int?(@first) && Prim.int?(@last) && Prim.int?(stride)
      @first.__step(@exclusive ? @last - (stride <=> 0) : @last, stride, &block)
    elsif !@first.is_a?(Numeric)
      each_with_index { |element, i| yield element if i % Core.amount(stride) == 0 }
    elsif @last
      @first.to_f.__step(Core.float(@last), Core.float(stride), @exclusive, &block)
    else
      @first.step(nil, stride, &block)
    end
    self
  end
  alias % step

  def map
    return __enumerator { |block| map(&block) } unless block_given?

    result = __room
    __each { |element| result << yield(element) }
    result
  end
  alias collect map

  def to_a
    raise RangeError, "cannot convert endless range to an array" if @last.nil?

    map { |element| element }
  end
  alias entries to_a

  # An empty Array with room for the elements, unless there are so many that the loop will surely be left early.
  def __room
    count = Prim.int?(@first) && Prim.int?(@last) ? size : 0
    Prim.new(Array, 0, Prim.new_slots(Prim.lt(count, 0x100_0000) ? count : 0, nil))
  end

  def size
    raise TypeError, "can't iterate from #{@first.class}" if Prim.float?(@first) || @first.nil?
    return nil unless Prim.int?(@first)
    return Float::INFINITY if @last.nil? || @last == Float::INFINITY

    Core.most(__last_integer - @first + 1, 0)
  end

  def count(*wanted, &block) = Prim.int?(@first) && wanted.empty? && !block_given? ? size : super

  def sum(first = 0, &block)
    return super(first, &block) if block_given? || !(Prim.int?(@first) && Prim.int?(@last) && Prim.int?(first))

    count = size
    ends = @first + __last_integer
    first + (count.even? ? count / 2 * ends : ends / 2 * count)
  end

  def first(count = Prim.undefined)
    raise RangeError, "cannot get the first element of beginless range" if @first.nil?

    Prim.undefined?(count) ? @first : take(count)
  end

  def last(count = Prim.undefined)
    raise RangeError, "cannot get the last element of endless range" if @last.nil?
    return @last if Prim.undefined?(count)

    reverse_each.take(count).reverse!
  end

  def min(count = nil, &block)
    return super if block_given?
    return first(count) if count

    first if __before_end?(first)
  end

  def max(count = nil, &block)
    raise RangeError, "cannot get the maximum of endless range" if @last.nil?
    return super if count || block_given? || (@exclusive && !@last.is_a?(Numeric))
    return nil unless @first.nil? || __before_end?(@first)
    raise TypeError, "cannot exclude non Integer end value" if @exclusive && !(Prim.int?(@first) && Prim.int?(@last))

    @exclusive ? @last - 1 : @last
  end

  def minmax(&block) = [min(&block), max(&block)]

  intrinsic def ===(value)
    return __covers?(value) unless Prim.int?(value) && Prim.int?(@first) && Prim.int?(@last)

    Prim.ge(value, @first) && (@exclusive ? Prim.lt(value, @last) : Prim.le(value, @last))
  end

  intrinsic def cover?(value) = Prim.is_a?(value, Range) ? __covers_range?(value) : self === value
  intrinsic def include?(value) = Prim.is_a?(@first, String) ? __includes_string?(value) : self === value
  alias member? include?

  def __covers?(value)
    return __before_end?(value) if @first.nil?

    order = @first <=> value
    order && order <= 0 ? __before_end?(value) : false
  end

  def __before_end?(value)
    return true if @last.nil?

    order = value <=> @last
    order ? order < 0 || (order == 0 && !@exclusive) : false
  end

  def __covers_range?(other)
    return false unless other.begin.nil? ? @first.nil? : __covers?(other.begin) && other.__before_end?(other.begin)
    return @last.nil? if other.end.nil?
    return true if __covers?(other.end)

    other.exclude_end? && (other.end == @last || (Prim.int?(other.end) && __covers?(other.max)))
  end

  def __includes_string?(value)
    raise TypeError, "cannot determine inclusion in beginless/endless ranges" if @last.nil?
    return false unless Prim.is_a?(value, String)

    @first.bytesize == 1 && @last.bytesize == 1 ? value.bytesize == 1 && __covers?(value) : any?(value)
  end

  def bsearch
    Core.outside_subset("Range#bsearch without Integer bounds") unless Prim.int?(@first) && Prim.int?(@last)
    low = @first
    high = __last_integer
    found = nil
    while low <= high
      middle = low + (high - low >> 1)
      answer = yield middle
      return middle if answer == 0

      found = middle if answer == true
      answer == true || (answer && answer < 0) ? high = middle - 1 : low = middle + 1
    end
    found
  end

  def ==(other) = Prim.is_a?(other, Range) && __parts == other.__parts
  def eql?(other) = Prim.is_a?(other, Range) && __parts.eql?(other.__parts)
  def hash = __parts.hash
  def __parts = [@first, @last, @exclusive]

  def to_s = "#{@first}#{@exclusive ? "..." : ".."}#{@last}"

  def inspect
    "#{@first.inspect if @first || !@last}#{@exclusive ? "..." : ".."}#{@last.inspect if @last || !@first}"
  end

  # As an index into `size` elements: where it starts, which may be out of range on either side.
  def __start(size)
    start = Prim.nil?(@first) ? 0 : Core.int(@first)
    Prim.lt(start, 0) ? Prim.plus(start, size) : start
  end

  # How many elements it spans from there, which may reach past the end.
  def __count(start, size)
    return Core.most(size - start, 0) if Prim.nil?(@last)

    last = Core.least(Core.int(@last), Core::LENGTH_MAX)
    last += size if Prim.lt(last, 0)
    Core.most(@exclusive ? last - start : last - start + 1, 0)
  end
end

module Kernel
  intrinsic def __range(last, exclusive)
    Core.check_bounds(self, last) unless Prim.int?(self) && Prim.int?(last)
    Prim.new(Range, self, last, exclusive)
  end
end

module Core
  def self.check_bounds(first, last)
    raise ArgumentError, "bad value for range" unless Prim.nil?(first) || Prim.nil?(last) || (first <=> last)
  end
end
