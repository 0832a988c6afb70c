# Array: indexing, the two ends, and the loops that programs spend their time in.
class Array
  include Enumerable
  include Core::SingleValues

  def self.[](*elements) = allocate.__concat(elements)

  def initialize(size = 0, value = Prim.undefined)
    if Prim.undefined?(value)
      size = Prim.try(size, :to_ary)
      return replace(size) if Prim.is_a?(size, Array)
    end

    __own if @frozen
    count = Core.length(size)
    @slots = Prim.new_slots(count, block_given? || Prim.undefined?(value) ? nil : value)
    @size = block_given? ? 0 : count
    return self unless block_given?

    i = 0
    while Prim.lt(i, count)
      self << yield(i)
      i = Prim.plus(i, 1)
    end
    self
  end

  intrinsic def size = @size
  intrinsic def empty? = Prim.eq(@size, 0)
  intrinsic def to_ary = self
  alias length size
  alias deconstruct to_ary

  def to_a = Prim.exact?(self, Array) ? self : __part(0, @size)

  intrinsic def [](index, count = Prim.undefined)
    return __slice(Core.int(index), Core.int(count)) unless Prim.undefined?(count)
    return __index_by_other(index) unless Prim.int?(index)
    return Prim.slot(@slots, index) if Prim.below(index, @size)

    from_end = Prim.wrap_add(index, @size)
    Prim.slot(@slots, from_end) if Prim.below(from_end, @size)
  end
  alias slice []

  intrinsic def at(index) = self[Core.int(index)]

  def __index_by_other(index)
    Core.outside_subset("an Enumerator as an index") if Prim.is_a?(index, Enumerator)
    return at(index) unless Prim.is_a?(index, Range)

    start = index.__start(@size)
    __slice(start, index.__count(start, @size)) if Prim.ge(start, 0)
  end

  def __slice(index, count)
    start = Prim.lt(index, 0) ? Prim.plus(index, @size) : index
    __part(start, count) if Prim.ge(start, 0) && Prim.le(start, @size) && Prim.ge(count, 0)
  end

  intrinsic def []=(index, value, replacement = Prim.undefined)
    return __store_part(index, value, replacement) unless Prim.undefined?(replacement)
    return __store(index, value) unless Prim.int?(index) && Prim.below(index, @size) && Prim.not(@frozen)

    Prim.set_slot(@slots, index, value)
    value
  end

  def __store(index, value)
    return __splice_range(index, value) if Prim.is_a?(index, Range)

    __own if @frozen
    position = __position(Core.int(index))
    __resize(Core.length(position + 1)) if Prim.ge(position, @size)
    Prim.set_slot(@slots, position, value)
    value
  end

  def __store_part(index, count, replacement)
    Core.frozen(self) if Prim.frozen?
    __splice(Core.int(index), Core.int(count), replacement)
  end

  # Where an index that is written to points. It may be past the end.
  def __position(index)
    raise IndexError, "index #{index} too small for array; minimum: -#{@size}" if index < -@size

    index < 0 ? index + @size : index
  end

  intrinsic def first(count = Prim.undefined)
    return __part(0, Core.amount(count)) unless Prim.undefined?(count)

    Prim.slot(@slots, 0) if Prim.gt(@size, 0)
  end

  intrinsic def last(count = Prim.undefined)
    return drop(Core.most(@size - Core.amount(count), 0)) unless Prim.undefined?(count)

    Prim.slot(@slots, Prim.minus(@size, 1)) if Prim.gt(@size, 0)
  end

  def take(count) = __part(0, Core.to_take(count))
  def drop(count) = __part(Core.least(Core.to_drop(count), @size), @size)

  intrinsic def <<(element)
    size = @size
    __grow(Prim.plus(size, 1)) if @frozen || Prim.eq(size, Prim.words(@slots))
    Prim.set_slot(@slots, size, element)
    @size = Prim.plus(size, 1)
    self
  end
  alias __push <<

  intrinsic def push(element = Prim.undefined, *more)
    return __concat(more) if Prim.undefined?(element)

    self << element
    Prim.eq(Prim.get(more, Array, :size), 0) ? self : __concat(more)
  end
  alias append push

  def pop(count = Prim.undefined)
    Core.frozen(self) if Prim.frozen?
    return slice!(Core.most(@size - Core.amount(count), 0), @size) unless Prim.undefined?(count)
    return nil if Prim.eq(@size, 0)

    @size = Prim.minus(@size, 1)
    __take_out(@size)
  end

  def shift(count = Prim.undefined)
    Core.frozen(self) if Prim.frozen?
    return slice!(0, Core.amount(count)) unless Prim.undefined?(count)
    return nil if Prim.eq(@size, 0)

    element = __take_out(0)
    __skip(1)
    element
  end

  def unshift(element = Prim.undefined, *more)
    Core.frozen(self) if Prim.frozen?
    __splice(0, 0, more) if Prim.gt(Prim.get(more, Array, :size), 0)
    return self if Prim.undefined?(element)

    __grow_front(1) if @frozen || Prim.eq(__front_room, 0)
    __skip(-1)
    Prim.set_slot(@slots, 0, element)
    self
  end
  alias prepend unshift

  def each
    return __enumerator(:each) { |block| each(&block) } unless block_given?

    i = 0
    while Prim.lt(i, @size)
      yield Prim.slot(@slots, i)
      i = Prim.plus(i, 1)
    end
    self
  end
  alias __each each

  def each_index
    return __enumerator(:each_index) { |block| each_index(&block) } unless block_given?

    i = 0
    while Prim.lt(i, @size)
      yield i
      i = Prim.plus(i, 1)
    end
    self
  end

  def each_with_index
    return __enumerator(:each_with_index) { |block| each_with_index(&block) } unless block_given?

    i = 0
    while Prim.lt(i, @size)
      yield Prim.slot(@slots, i), i
      i = Prim.plus(i, 1)
    end
    self
  end

  def reverse_each
    return __enumerator(:reverse_each) { |block| reverse_each(&block) } unless block_given?

    i = @size
    while Prim.gt(i, 0)
      i = Prim.minus(i, 1)
      yield Prim.slot(@slots, i) if Prim.lt(i, @size)
    end
    self
  end

  def map
    return __enumerator(:map) { |block| map(&block) } unless block_given?

    result = Prim.new(Array, 0, Prim.new_slots(@size, nil))
    i = 0
    while Prim.lt(i, @size)
      result << yield(Prim.slot(@slots, i))
      i = Prim.plus(i, 1)
    end
    result
  end
  alias collect map

  def include?(wanted)
    i = 0
    while Prim.lt(i, @size)
      return true if Core.equals?(Prim.slot(@slots, i), wanted)

      i = Prim.plus(i, 1)
    end
    false
  end

  def count(wanted = Prim.undefined, &block)
    return super(wanted, &block) unless Prim.undefined?(wanted)

    block_given? ? super(&block) : @size
  end

  # Unlike Enumerable's, it sees the changes that the block makes.
  def cycle(count = nil, &block)
    return __enumerator(:cycle, count) { |given| cycle(count, &given) } unless block_given?

    (count.nil? ? Core::INT_MAX : Core.int(count)).times { empty? ? break : __each(&block) }
    nil
  end

  # With no loop for two or three elements, the Array in `[a, b].min` need not be made.
  intrinsic def min(count = Prim.undefined, &block)
    return __min(Prim.undefined?(count) ? nil : count, &block) if block_given? || !Prim.undefined?(count)
    return __min unless Prim.below(Prim.minus(@size, 2), 2)

    a = Prim.slot(@slots, 0)
    b = Prim.slot(@slots, 1)
    c = Prim.eq(@size, 3) ? Prim.slot(@slots, 2) : Prim.undefined
    a = b if Core.before?(b, a)
    !Prim.undefined?(c) && Core.before?(c, a) ? c : a
  end

  intrinsic def max(count = Prim.undefined, &block)
    return __max(Prim.undefined?(count) ? nil : count, &block) if block_given? || !Prim.undefined?(count)
    return __max unless Prim.below(Prim.minus(@size, 2), 2)

    a = Prim.slot(@slots, 0)
    b = Prim.slot(@slots, 1)
    c = Prim.eq(@size, 3) ? Prim.slot(@slots, 2) : Prim.undefined
    a = b if Core.after?(b, a)
    !Prim.undefined?(c) && Core.after?(c, a) ? c : a
  end

  # The values of one `yield`, as a single element.
  intrinsic def __pack
    return Prim.slot(@slots, 0) if Prim.eq(@size, 1)

    self if Prim.gt(@size, 1)
  end

  # Yields the values of one `yield` again.
  intrinsic def __pass_on
    return yield(Prim.slot(@slots, 0)) if Prim.eq(@size, 1)

    Prim.eq(@size, 2) ? yield(Prim.slot(@slots, 0), Prim.slot(@slots, 1)) : yield(*self)
  end
end
