# Range. Loops run over Integers and Strings, and over anything else that has `succ`.
class Range
  include Enumerable
  include Core::SingleValues

  fields first: :any, last: :any, exclusive: :any

  def initialize(first, last, exclusive = false)
    Core.frozen(self) unless Prim.nil?(@exclusive)
    Core.check_bounds(first, last)
    @first = first
    @last = last
    @exclusive = exclusive ? true : false
  end

  intrinsic def begin = @first
  intrinsic def end = @last
  intrinsic def exclude_end? = @exclusive

  def frozen?
    return Prim.frozen? unless Prim.exact?(self, Range) && !Prim.nil?(@exclusive)

    # A copy is not frozen, and there is no field to tell it by.
    !$__copied_range || Core.outside_subset("Range#frozen? after Range#dup")
  end

  def __detach_from(_original) = $__copied_range = true
  def clone(freeze: nil) = Prim.exact?(self, Range) && (freeze.nil? || true.equal?(freeze)) ? __copy : super

  # If `Prim.asks_identity?` holds, a fourth field, `site`, tells which literal made it. All that one literal makes
  # stand for one object.
  def __site = (@site if Prim.asks_identity?)
  def equal?(other) = Prim.same?(self, other) || (!!__site && Prim.exact?(other, Range) && __site == other.__site)
  def object_id = __site ? Core.object_number(-__site, self) : super

  def __copy
    copy = super
    Prim.set(copy, Range, :site, nil) if Prim.asks_identity?
    copy
  end

  def each
    return __enumerator(:each) { |block| each(&block) } unless block_given?
    return __each_successor { |element| yield element } unless Prim.int?(@first)

    i = @first
    last = __last_integer
    return i.__count(last, 1) { |number| yield number } && self unless Prim.int?(last)
    return self if Prim.gt(i, last)

    while true
      yield i
      return self unless Prim.lt(i, last)

      i = Prim.plus(i, 1)
    end
  end
  alias __each each

  # The greatest Integer that is not past the end. If there is no such, it is nil or an infinity.
  intrinsic def __last_integer
    return __last_integer_of_other unless Prim.int?(@last)

    @exclusive ? Prim.sub(@last, 1) : @last
  end

  def __last_integer_of_other
    return @last if @last.nil? || (Prim.float?(@last) && !@last.finite?)

    Core.outside_subset("#{@last.class} as the end of a Range of Integers") unless Core.real?(@last)
    @exclusive ? @last.ceil - 1 : @last.floor
  end

  def __each_successor(&block)
    raise TypeError, "can't iterate from #{@first.class}" unless @first.respond_to?(:succ)

    if Prim.is_a?(@first, String) && @last
      @first.upto(@last, @exclusive, &block)
    elsif Prim.is_a?(@first, Symbol) && Prim.is_a?(@last, Symbol)
      @first.name.upto(@last.name, @exclusive) { |name| yield name.to_sym }
    else
      element = @first
      while (order = @last.nil? ? -1 : Core.loose_order(element, @last)) < (@exclusive ? 0 : 1)
        yield element
        break if order == 0

        element = element.succ
      end
    end
    self
  end

  def reverse_each(&block)
    return __enumerator(:reverse_each) { |given| reverse_each(&given) } unless block_given?
    raise TypeError, "can't iterate from NilClass" if Prim.nil?(@last)
    return super(&block) unless Prim.is_a?(@last, Integer) && (Prim.is_a?(@first, Integer) || Prim.nil?(@first))

    Prim.nil?(@first) ? __last_integer.__count(nil, -1, &block) : __last_integer.downto(@first, &block)
    self
  end

  def step(given = Prim.undefined, &block)
    stride = Prim.undefined?(given) ? 1 : given
    unless Prim.int?(@first) && Prim.int?(@last) && Prim.int?(stride) && block_given?
      return __step_in_general(stride, Prim.undefined?(given), &block)
    end
    raise ArgumentError, "step can't be 0" if stride == 0

    @first.__step(@exclusive ? @last - (stride <=> 0) : @last, stride, &block)
    self
  end

  def %(stride, &block)
    result = step(stride, &block)
    Prim.set(result, Enumerator, :name, :%) if Prim.is_a?(result, Enumerator::ArithmeticSequence)
    result
  end

  def __step_in_general(stride, by_default, &block)
    numeric = (@first || @last).is_a?(Numeric)
    textual = Prim.is_a?(@first, String) || Prim.is_a?(@first, Symbol)
    raise ArgumentError, "step is required for non-numeric ranges" if by_default && !numeric && !textual
    raise ArgumentError, "step can't be 0" if numeric && stride == 0
    if !block_given? && numeric && stride.is_a?(Numeric)
      return __sequence(by_default ? [] : [stride], @first, @last, stride, @exclusive) { |given| step(stride, &given) }
    end
    raise ArgumentError, "#step for a beginless range is meaningless" if @first.nil?
    return __enumerator(:step, stride) { |given| step(stride, &given) } unless block_given?

    if Core.real?(@first) && Core.real?(stride) && @last.nil?
      @first.step(nil, stride, &block)
    elsif [@first, @last, stride].all? { |part| Core.real?(part) } && [@first, @last, stride].any?(Float)
      @first.to_f.__step(Core.float(@last), Core.float(stride), @exclusive, &block)
    elsif textual && Prim.int?(stride)
      Core.outside_subset("Range#step over text by less than 1") if stride < 1
      each_with_index { |element, i| yield element if i % stride == 0 }
    else
      __step_by_adding(stride, &block)
    end
    self
  end

  def __step_by_adding(stride)
    element = @first
    direction = @last.nil? ? -1 : Core.loose_order(element, @last)
    return if direction != 0 && @last && direction != Core.loose_order(element, element + stride)

    while (order = @last.nil? ? -1 : Core.loose_order(element, @last)) == direction && order != 0
      yield element
      element += stride
    end
    yield element if order == 0 && !@exclusive
  end

  def map
    return __enumerator(:map) { |block| map(&block) } unless block_given?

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
    Prim.new(Array, 0, Prim.new_slots(count < 0x100_0000 ? count : 0, nil))
  end

  def size
    unless Prim.is_a?(@first, Integer)
      return @first.respond_to?(:succ) ? nil : raise(TypeError, "can't iterate from #{@first.class}")
    end
    return Float::INFINITY if @last.nil? || @last == Float::INFINITY

    count = __last_integer - @first + 1
    count > 0 ? count : 0
  end

  def count(*wanted, &block)
    return super if !wanted.empty? || block_given?
    return Float::INFINITY if Prim.nil?(@first) || Prim.nil?(@last)

    __of_integers? ? size : super
  end

  intrinsic def __of_integers? = Prim.is_a?(@first, Integer) && Prim.is_a?(@last, Integer)

  def sum(first = 0, &block)
    return super(first, &block) if block_given? || !(__of_integers? && Prim.is_a?(first, Integer))

    count = size
    ends = @first + __last_integer
    first + (count.even? ? count / 2 * ends : ends / 2 * count)
  end

  def first(count = Prim.undefined)
    raise RangeError, "cannot get the first element of beginless range" if @first.nil?

    Prim.undefined?(count) ? @first : take(Core.amount(count, "negative array size (or size too big)"))
  end

  def last(count = Prim.undefined)
    raise RangeError, "cannot get the last element of endless range" if @last.nil?
    return @last if Prim.undefined?(count)

    __of_integers? ? reverse_each.take(count).reverse! : to_a.last(count)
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

  intrinsic def __fixed_range(last, exclusive, site)
    Prim.asks_identity? ? Prim.new(Range, self, last, exclusive, site) : Prim.new(Range, self, last, exclusive)
  end
end

module Core
  # -1, 0 or 1, or 2 if they cannot be compared.
  def self.loose_order(a, b)
    answer = a <=> b
    answer.nil? ? 2 : order(answer, a, b) <=> 0
  end

  def self.linear?(value) = value.is_a?(Numeric) || value.is_a?(Time) || value.respond_to?(:to_int)

  def self.check_bounds(first, last)
    raise ArgumentError, "bad value for range" unless Prim.nil?(first) || Prim.nil?(last) || (first <=> last)
  end
end
